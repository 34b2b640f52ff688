#include "runtime/kernels/collapsed/sweep.hpp"

#include "runtime/kernels/collapsed/digits.hpp"

namespace bip::collapsed {

Sweep::Sweep(const Problem& problem, Rungs& rungs, const Carried& carried, Random& random)
    : block_(problem, rungs), rungs_(&rungs), carried_(&carried), itinerary_(problem, carried, random) {}

// Large variances are the ones worth moving. The chance of choosing one depends only on its rank among the
// block's variances, which a swap does not change.
void Sweep::swap(std::size_t count, Random& random) {
    Digits digits(random.bits());
    std::size_t from = digits.below(count);
    for (std::size_t contender = 1; contender < 4; ++contender) {
        const std::size_t other = digits.below(count);
        from = block_.variance(other) > block_.variance(from) ? other : from;
    }
    std::size_t to = digits.below(count - 1);
    to += to >= from ? 1 : 0;
    block_.try_swap(from, to, random);
}

// A list of moves and its reverse are equally likely.
void Sweep::move(const Stop& stop, Random& random, bool tally) {
    const bool forwards = (random.bits() & 1U) != 0;
    for (std::size_t step = 0; step < stop.count; ++step) {
        if (forwards)
            redraw(stop, step, random, tally);
        for (int swaps = stop.are_neighbours && stop.count > 1 ? 2 : 0; swaps > 0; --swaps)
            swap(stop.count, random);
        if (!forwards)
            redraw(stop, stop.count - 1 - step, random, tally);
    }
}

void Sweep::redraw(const Stop& stop, std::size_t place, Random& random, bool tally) {
    const double before = block_.leverage(place);
    block_.redraw(place, random);
    if (!tally)
        return;
    const std::size_t site = stop.places[place];
    const double after = block_.leverage(place);
    carried_->visits[site] += 1;
    carried_->leverages[site] += after;
    carried_->squared_leverages[site] += after * after;
    carried_->squared_steps[site] += (after - before) * (after - before);
}

bool Sweep::run(Marginal& marginal, Random& random, bool tally) {
    for (const Stop& stop : itinerary_.next(random)) {
        if (!marginal.invert(*rungs_))
            return false;
        block_.open(stop.sites(), marginal);
        move(stop, random, tally);
        block_.close(marginal);
    }
    return true;
}

} // namespace bip::collapsed
