// The layout of the numbers that a chain carries from one round to the next.
#pragma once

#include "runtime/kernels/collapsed/problem.hpp"
#include "runtime/kernels/hyper_moves.hpp"

namespace bip::collapsed {

class Carried {
    std::vector<double>* numbers_;
    std::size_t used_ = 0;

    std::span<double> take(std::size_t count) {
        used_ += count;
        return std::span(*numbers_).subspan(used_ - count, count);
    }

public:
    // Gives an empty chain its size.
    Carried(const Problem& problem, Chain& chain) : numbers_(&chain.carried) {
        const std::size_t dimension = problem.model->hyper_count;
        const std::size_t count = problem.latent_count();
        const std::size_t ranks = problem.full_rank() + 1;
        chain.carried.resize(HyperMoves::saved_size(dimension) + dimension + 6 * count + 2 + ranks);
        hyper_moves = take(HyperMoves::saved_size(dimension));
        hyper = take(dimension);
        latents = take(count);
        rungs = take(count);
        site_weights = take(count);
        rank = take(1).data();
        least_rank = take(1).data();
        leverage_moments = take(3 * count);
        acceptances = take(ranks);
    }

    std::span<double> hyper_moves; // first, at offset 0

    // The position.
    std::span<double> hyper;
    std::span<double> latents;
    std::span<double> rungs;

    // The tuning.
    std::span<double> site_weights;
    double* rank = nullptr;

    // What the last round of warm-up saw.
    double* least_rank = nullptr;
    std::span<double> leverage_moments; // for each latent, the sums of its powers 0, 1 and 2
    std::span<double> acceptances;      // for each rank, the sum of the estimates
};

} // namespace bip::collapsed
