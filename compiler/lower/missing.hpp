// Missing entries of data files. One that is observed drops its observation; any other use is an error.
#pragma once

#include "compiler/builtins/call.hpp"
#include "compiler/ir/model.hpp"

namespace bip {

// Leaves out the missing observations, with whatever only they use: their places, their scales.
void drop_missing(Builder& builder, Likelihood& likelihood, Span data_span);

// Raises a Fault that names the first missing entry that is used below these nodes.
void require_nothing_missing(Builder& builder, std::span<const NodeRef> roots);

} // namespace bip
