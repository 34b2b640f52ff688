// The numerics of a data file's sparse matrix.
#pragma once

#include "runtime/program/discretiser.hpp"

namespace bip {

Value written_out_sparse(Discretiser& discretiser, const Node& matrix);

// Null unless the `@` is of a sparse matrix and a vector.
Value sparse_product(Discretiser& discretiser, const Node& product);

} // namespace bip
