// Normal linear models whose matrix is too large to write out.
#pragma once

#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/operators/operator.hpp"

namespace bip::gaussian {

// Other variables v, in which the posterior's precision is sparse: A = seen · (v from ξ), and |ξ|² = |rough ·
// v|². Entry k of v has the scale of latent `scaled_as[k]`.
struct SparseForm {
    OperatorRef seen;
    OperatorRef rough;
    OperatorRef to_latents;
    std::vector<std::size_t> scaled_as;
};

struct LargeModel {
    LinearModelRef linear;
    OperatorRef map; // A = map · diag(fixed_scales)
    Buffer fixed_scales;
    std::vector<std::size_t> border;       // the latents of short unknowns, such as an intercept
    std::vector<IndexRange> long_unknowns; // the others' latents
    SparseForm sparse;
};

// Whether its laws are normal, and `gaussian_kernel` would cost enough to be worth a search for better.
bool is_large(const LinearModel& model);

// By whichever way counts the fewest operations: that of `gaussian_kernel`, or one of those below.
KernelOrReason large_kernel(const LargeModel& model);

// Null unless the columns of A are orthogonal, but for the border, and the noise scales are in one group.
// `noise_scales` are those at any θ.
std::unique_ptr<Solver> diagonal_solver(const LargeModel& model, std::span<const double> noise_scales);

} // namespace bip::gaussian
