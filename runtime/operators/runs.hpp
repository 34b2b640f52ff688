// Large sparse matrices whose columns have their entries in runs of consecutive rows, as a scanner's do.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// Null unless the matrix is large, and its runs of four rows are at least half full.
OperatorRef run_operator(const Sparse& matrix);

} // namespace bip
