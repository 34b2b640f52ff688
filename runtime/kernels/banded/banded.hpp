// The kernel for a path that each datum sees through a short blur.
#pragma once

#include "runtime/kernels/tuned.hpp"
#include "runtime/operators/operator.hpp"

namespace bip {

// Row i of A · (scales ∘ ξ) is row i of `sight` times the path x, whose `seen` and `weights` are not read.
// Unless it `is_wanted`, the kernel declines where the collapsed one would be quicker.
KernelOrReason banded_kernel(const LinearModelRef& model, const MarkovPath& path, const Sparse& sight,
                             bool is_wanted);

} // namespace bip
