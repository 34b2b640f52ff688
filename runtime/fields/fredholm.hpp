// Integrals of a field against a formula of two places.
#pragma once

#include "runtime/fields/adaptive.hpp"
#include "runtime/fields/field.hpp"

namespace bip {

// Whether it is known, and a sliver of it was made level to stand for a pole.
bool has_pole(const FieldSource& source);

// Row i has the weight kernel(places[i], s) between from[i] and to[i]; it is negated if they are in falling
// order.
Value fredholm(const Field& field, const Formula& kernel, std::span<const double> places,
               std::span<const double> from, std::span<const double> to, Quadrature& quadrature);

} // namespace bip
