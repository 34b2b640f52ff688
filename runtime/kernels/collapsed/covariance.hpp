// K, the covariance of the zero sums and the kept data. Moves of θ ask for it many times at the same
// variances, so each group of latents keeps its term for as long as its scales change only by a factor.
#pragma once

#include "runtime/kernels/collapsed/likelihood.hpp"
#include "runtime/kernels/collapsed/strip_matrix.hpp"

namespace bip::collapsed {

class Covariance {
public:
    explicit Covariance(const Problem& problem);

    // The lower triangle.
    Matrix at(const Likelihood& likelihood, std::span<const double> variances);

private:
    struct Group {
        std::vector<std::size_t> latents;
        std::vector<double> weights; // scale² · variance, for each of them
        Matrix term;                 // Σ weight · column · columnᵀ
    };

    // The factor by which the group's term must be multiplied.
    double update(Group& group, const Likelihood& likelihood, std::span<const double> variances);

    const Problem* problem_;
    std::vector<Group> groups_;
    StripMatrix sum_;
};

} // namespace bip::collapsed
