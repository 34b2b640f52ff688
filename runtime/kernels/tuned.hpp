// The kernels for linear forward maps. Each is made for one model, or says why it does not apply.
#pragma once

#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/linear_model.hpp"

#include <expected>

namespace bip {

using KernelOrReason = std::expected<KernelRef, std::string>;

// Exact draws of normal latents under normal noise, with θ sampled on the marginal likelihood.
KernelOrReason gaussian_kernel(const LinearModelRef& model);

// Gibbs sampling of the latents' variances, with the latents integrated out.
KernelOrReason collapsed_kernel(const LinearModelRef& model);

// Sweeps along a path, in time linear in its length.
KernelOrReason markov_kernel(const LinearModelRef& model, const MarkovPath& path);

} // namespace bip
