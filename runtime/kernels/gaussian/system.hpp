// The normal equations of a large model at one θ, and their solution by conjugate gradients:
//
//     Q ξ = Bᵀ b,   Q = I + Bᵀ B,   B = diag(1 / noise scales) · A · diag(scales),   b = (data − offsets) /
//     noise scales
#pragma once

#include "runtime/kernels/gaussian/large.hpp"

namespace bip::gaussian {

// What the systems at all θ share.
struct Equations {
    LargeModel model;
    Buffer units; // the noise scales at some θ
    // The squared length of each column of `model.map`, with its rows in those units, to about a tenth.
    Buffer diagonal;
    // The rows of the sparse form's two maps, if a Cholesky factor is to precondition.
    std::optional<std::array<Sparse, 2>> sparse;

    Equations(LargeModel large, std::span<const double> noise_scales);
};

class System {
public:
    System(const Equations& equations, const Conditions& conditions);

    Buffer scales;        // the fixed ones included
    Buffer weights;       // 1 / noise scales
    Buffer data;          // b
    double precision = 0; // typical of the data, in the equations' units

    Buffer image(std::span<const double> latents) const;    // B ξ
    Buffer pulled_back(std::span<const double> rows) const; // Bᵀ rows
    // About the diagonal of Bᵀ B.
    double strength(std::size_t latent) const {
        return precision * scales[latent] * scales[latent] * equations_->diagonal[latent];
    }

    // Stacks the sparse form's maps, so that its Gram matrix is Q in the sparse variables.
    Sparse stacked(const Conditions& conditions) const;
    // About Q⁻¹: by the diagonal, or by a sparse factor if the equations have one.
    OperatorRef by_diagonal() const;
    OperatorRef by_factor(const Conditions& conditions) const;

    // Adds about Q⁻¹ · residual to the solution, and leaves what remains of the residual. It stops once
    // residual · preconditioner · residual is under the tolerance. Returns the number of steps.
    std::size_t solve(const Operator& preconditioner, double tolerance, std::size_t most_steps,
                      Buffer& solution, Buffer& residual) const;

private:
    const Equations* equations_;
};

// θ near the mode of a rough marginal likelihood, which treats the columns as orthogonal. It starts from the
// prior.
std::vector<double> rough_hyper(const Equations& equations, Conditioner& conditioner, Random& random);

// iterative_kernel.cpp
KernelRef iterative_kernel(Equations equations, double iteration_cost);

inline constexpr std::size_t most_solver_steps = 5000;

} // namespace bip::gaussian
