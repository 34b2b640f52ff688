// The layout of the numbers that a chain carries from one round to the next.
#pragma once

#include "runtime/kernels/collapsed/problem.hpp"
#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/kernels/packing.hpp"

namespace bip::collapsed {

struct Carried {
    // Gives an empty chain its size.
    Carried(const Problem& problem, Chain& chain) {
        const std::size_t dimension = problem.model->hyper_count;
        const std::size_t count = problem.latent_count();
        const std::size_t ranks = problem.full_rank() + 1;
        chain.carried.resize(HyperMoves::saved_size(dimension) + dimension + 9 * count + 2 + 2 * ranks);
        std::span<double> left = chain.carried;
        const auto take = [&](std::size_t size) { return take_front(left, size); };
        hyper_moves = take(HyperMoves::saved_size(dimension));
        hyper = take(dimension);
        latents = take(count);
        rungs = take(count);
        normals = take(count + ranks);
        scattered_rates = take(count);
        centre_rates = take(count);
        rank = take(1).data();
        least_rank = take(1).data();
        tallies = left;
        for (auto* tally : {&visits, &leverages, &squared_leverages, &squared_steps})
            *tally = take(count);
        acceptances = take(ranks);
    }

    std::span<double> hyper_moves; // first, at offset 0

    // The position.
    std::span<double> hyper;
    std::span<double> latents;
    std::span<double> rungs;
    std::span<double> normals; // from which Marginal::latents_from made the latents

    // The tuning. A rate is a number of visits in an iteration: to a latent in a scattered block, or to the
    // latents in the blocks of neighbours round it.
    std::span<double> scattered_rates;
    std::span<double> centre_rates;
    double* rank = nullptr;

    // What the last round of warm-up saw.
    double* least_rank = nullptr;
    std::span<double> tallies; // all of the sums below
    std::span<double> visits;
    std::span<double> leverages;
    std::span<double> squared_leverages;
    std::span<double> squared_steps; // of the leverage, in redraws
    std::span<double> acceptances;   // for each rank
};

} // namespace bip::collapsed
