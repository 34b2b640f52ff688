// Maps of piecewise polynomials: neighbouring rows read the same piece, so they make small dense blocks.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// As `sparse_operator`, but in such blocks where they are large enough for vector instructions.
OperatorRef pieces_operator(Sparse matrix);

} // namespace bip
