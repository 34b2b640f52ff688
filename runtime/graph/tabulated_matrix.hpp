// A matrix that is dear to compute, and depends smoothly on one unknown number.
#pragma once

#include "runtime/graph/value.hpp"

#include <functional>

namespace bip {

inline constexpr std::size_t tabulated_terms = 12; // multiply-adds for each entry

// The one number through which the value depends on unknowns, by smooth steps alone. Null if there is none.
Value sole_parameter(const Value& value);

// `exact(parameter)` as polynomials on pieces, to about 1e-7 of its greatest entry. A piece is made when it
// is first needed, by any thread. Where none fits, `exact` itself serves.
Value tabulated_matrix(const Value& parameter, std::size_t size, std::function<Buffer(double)> exact);

} // namespace bip
