// A sweep over the variances: blocks of sites drawn at random, so that the whole sweep is reversible.
#pragma once

#include "runtime/kernels/collapsed/block.hpp"

namespace bip::collapsed {

class Sweep {
public:
    // Latents are visited about in proportion to their weights.
    Sweep(const Problem& problem, Variances& variances, std::span<const double> weights);

    // Adds the leverages that it meets to `moments`, unless that is empty. False if P cannot be made.
    bool run(Marginal& marginal, Random& random, std::span<double> moments);

private:
    void choose_scattered(Random& random);
    bool choose_neighbours(Random& random);
    void move(bool with_swaps, Random& random);

    Block block_;
    const Problem* problem_;
    Variances* variances_;
    std::vector<std::size_t> urn_; // each site, as often as its weight says
    std::vector<std::size_t> chosen_;
};

} // namespace bip::collapsed
