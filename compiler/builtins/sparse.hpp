// Sparse matrices. Their type is that of any matrix, but a product with a vector never writes them out.
#pragma once

#include "compiler/builtins/call.hpp"

namespace bip {

// For data that have a `sparse_shape`.
NodeRef sparse_node(const Data& data, const std::string& origin, Span span);

// The transpose or a known multiple of a sparse matrix, as another; null for any other call. Raises a Fault
// if the call would write out one that is too large.
NodeRef kept_sparse(Call& call);

} // namespace bip
