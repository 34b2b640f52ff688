// A sweep over the variances: blocks of sites drawn at random, so that the whole sweep is reversible.
// A block is either scattered sites, which are redrawn, or neighbours, which also swap their variances.
#pragma once

#include "runtime/kernels/collapsed/block.hpp"
#include "runtime/kernels/collapsed/carried.hpp"

namespace bip::collapsed {

class Sweep {
public:
    Sweep(const Problem& problem, Rungs& rungs, const Carried& carried);

    // False if P cannot be made. In warm-up, it adds what it sees to the carried tallies.
    bool run(Marginal& marginal, Random& random, bool tally);

private:
    // Holds each site about in proportion to its rate.
    struct Urn {
        std::vector<std::size_t> sites;
        double total_rate = 0;

        Urn(const Problem& problem, std::span<const double> rates);
        std::size_t draw(Random& random) const { return sites[random.below(sites.size())]; }
    };

    void choose_scattered(Random& random);
    void choose_neighbours(Random& random);
    void redraw(std::size_t place, Random& random, bool tally);
    void swap(Random& random);
    void move(bool with_swaps, Random& random, bool tally);

    Block block_;
    const Problem* problem_;
    Rungs* rungs_;
    const Carried* carried_;
    Urn scattered_;
    Urn centres_;
    std::vector<std::size_t> chosen_;
};

} // namespace bip::collapsed
