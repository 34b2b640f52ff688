// Fields of the plane that are given by their values at any points: formulas, and pointwise maps.
#pragma once

#include "runtime/fields/plane/source.hpp"

namespace bip {

// The formula's tags are the xs, and its points the ys. It shares the lines and grid of the fields that it
// reads. With unknowns, it is integrated on a refinement of `start`.
Field plane_formula(const Domain& domain, const Formula& formula, std::span<const Field> read,
                    Quadrature& quadrature, const Lines& start);

// An operator or scalar function, point by point.
Field plane_pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature);

bool is_known_plane(const Field& field);
// Whether it is known, and a term is a formula or a pointwise map.
bool has_formula(const Field& field);

} // namespace bip
