// What warm-up chooses: the rank of the approximation, and how often each site is visited.
// Neither changes the posterior that the chains keep invariant.
#pragma once

#include "runtime/kernels/collapsed/carried.hpp"
#include "runtime/kernels/collapsed/likelihood.hpp"

namespace bip::collapsed {

// Of the round in which chains settle, and of two in which they are tuned.
std::vector<std::size_t> warm_up_lengths(std::size_t iterations);

// The work of one effective draw without θ, in multiplications.
double draw_cost(std::size_t latents, std::size_t rank);

// As high as costs little, since nothing is yet known of the posterior.
std::size_t starting_rank(const Problem& problem);

// Adds, for each rank, an estimate of how often the correcting step would accept near this fit.
void add_acceptances(const Likelihood::Rows& fit, std::span<double> acceptances);

// Below this rank, the dropped data call for a large value at a site that the kept data hardly see.
// Proposals would then never find it, though the correcting step would accept nearly all of them.
std::size_t least_safe_rank(const Problem& problem, const Likelihood::Rows& fit,
                            std::span<const double> scales);

// The rank, from `least` up, that makes the most progress for its counted cost.
std::size_t best_rank(const Problem& problem, std::span<const double> acceptances, std::size_t least);

// Tunes all the chains alike, from what they saw in the last round.
void pool_tuning(const Problem& problem, std::span<Chain> chains);

} // namespace bip::collapsed
