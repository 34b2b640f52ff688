// A sweep over the variances, block by block. Each site of a block is redrawn, and neighbours also swap their
// variances. The whole sweep is reversible.
#pragma once

#include "runtime/kernels/collapsed/block.hpp"
#include "runtime/kernels/collapsed/itinerary.hpp"

namespace bip::collapsed {

class Sweep {
public:
    Sweep(const Problem& problem, Rungs& rungs, const Carried& carried, Random& random);

    // False if P cannot be made. In warm-up, it adds what it sees to the carried tallies.
    bool run(Marginal& marginal, Random& random, bool tally);

private:
    void redraw(const Stop& stop, std::size_t place, Random& random, bool tally);
    void swap(std::size_t count, Random& random);
    void move(const Stop& stop, Random& random, bool tally);

    Block block_;
    Rungs* rungs_;
    const Carried* carried_;
    Itinerary itinerary_;
};

} // namespace bip::collapsed
