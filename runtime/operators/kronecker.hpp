// Linear maps of matrices that act along each axis in turn. Matrices are flat, row by row.
#pragma once

#include "runtime/operators/operator.hpp"

#include <array>

namespace bip {

// X ↦ first · X · secondᵀ
OperatorRef kronecker(const OperatorRef& first, const OperatorRef& second);

// None unless `kronecker` made it.
std::optional<std::array<OperatorRef, 2>> kronecker_factors(const Operator& map);

// Only these entries (i, j) of first · X · secondᵀ.
using IndexPair = std::array<std::size_t, 2>;
OperatorRef kronecker_entries(const OperatorRef& first, const OperatorRef& second,
                              std::span<const IndexPair> pairs);

// The same map as it is, sparse or dense, whichever is cheapest along an axis.
OperatorRef cheapest_form(const OperatorRef& map);

} // namespace bip
