// What a chain or a sum of operators is made of, and operators made of blocks.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// combine.cpp
// The first is applied first. An operator that is no chain is its own only factor.
std::vector<OperatorRef> factors_of(const OperatorRef& map);

// Likewise for a sum.
std::vector<OperatorRef> terms_of(const OperatorRef& map);

// blocks.cpp
// [first, second, …], of blocks with the same rows.
OperatorRef side_by_side(std::span<const OperatorRef> blocks);
OperatorRef block_diagonal(std::span<const OperatorRef> blocks);
OperatorRef adjoint_of(OperatorRef map);

// The same map, with neighbouring Kronecker products multiplied out along each axis where that is cheaper.
OperatorRef merged(const OperatorRef& map);

} // namespace bip
