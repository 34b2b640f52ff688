// Chooses the blocks, and the moves within each.
#include "runtime/kernels/collapsed/sweep.hpp"

#include <cmath>

namespace bip::collapsed {
namespace {

// Several small numbers, as the leading digits of one random fraction.
class Digits {
public:
    explicit Digits(Random& random) : fraction_(random.bits()) {}

    std::size_t below(std::size_t count) {
        const auto product = static_cast<__uint128_t>(fraction_) * count;
        fraction_ = static_cast<std::uint64_t>(product);
        return static_cast<std::size_t>(product >> 64U);
    }

private:
    std::uint64_t fraction_;
};

} // namespace

Sweep::Urn::Urn(const Problem& problem, std::span<const double> rates) {
    for (const std::size_t site : problem.sites)
        total_rate += rates[site];
    if (total_rate == 0)
        return;
    const double copies_per_rate = 8 * static_cast<double>(problem.sites.size()) / total_rate;
    for (const std::size_t site : problem.sites)
        sites.insert(sites.end(), static_cast<std::size_t>(std::ceil(copies_per_rate * rates[site])), site);
}

Sweep::Sweep(const Problem& problem, Rungs& rungs, const Carried& carried)
    : block_(problem, rungs), problem_(&problem), rungs_(&rungs), carried_(&carried),
      scattered_(problem, carried.scattered_rates), centres_(problem, carried.centre_rates) {}

void Sweep::choose_scattered(Random& random) {
    chosen_.clear();
    while (chosen_.size() < std::min(block_size, problem_->sites.size())) {
        const std::size_t site = scattered_.draw(random);
        if (!std::ranges::contains(chosen_, site))
            chosen_.push_back(site);
    }
}

// The more latents there are to each row of the data, the further a variance can move.
void Sweep::choose_neighbours(Random& random) {
    const std::size_t centre = centres_.draw(random);
    const std::vector<std::size_t>& neighbours = problem_->neighbours[centre];
    const double crowding = static_cast<double>(problem_->sites.size()) / (*carried_->rank + 1);
    const auto reach =
        block_size + static_cast<std::size_t>(2 * crowding * random.uniform() * random.uniform());
    chosen_.assign_range(std::span(neighbours).first(std::min(reach, neighbours.size())));
    const std::size_t count = std::min(block_size - 1, chosen_.size());
    Digits digits(random);
    for (std::size_t place = 0; place < count; ++place)
        std::swap(chosen_[place], chosen_[place + digits.below(chosen_.size() - place)]);
    chosen_.resize(count);
    chosen_.push_back(centre);
}

// Large variances are the ones worth moving. The chance of choosing one depends only on its rank among the
// block's variances, which a swap does not change.
void Sweep::swap(Random& random) {
    const std::size_t count = chosen_.size();
    Digits digits(random);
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
void Sweep::move(bool with_swaps, Random& random, bool tally) {
    const std::size_t count = chosen_.size();
    const bool forwards = (random.bits() & 1U) != 0;
    for (std::size_t step = 0; step < count; ++step) {
        if (forwards)
            redraw(step, random, tally);
        if (with_swaps && count > 1)
            swap(random);
        if (!forwards)
            redraw(count - 1 - step, random, tally);
    }
}

void Sweep::redraw(std::size_t place, Random& random, bool tally) {
    const double before = block_.leverage(place);
    block_.redraw(place, random);
    if (!tally)
        return;
    const std::size_t site = chosen_[place];
    const double after = block_.leverage(place);
    carried_->visits[site] += 1;
    carried_->leverages[site] += after;
    carried_->squared_leverages[site] += after * after;
    carried_->squared_steps[site] += (after - before) * (after - before);
}

bool Sweep::run(Marginal& marginal, Random& random, bool tally) {
    const double total_rate = scattered_.total_rate + centres_.total_rate;
    const auto blocks = static_cast<std::size_t>(std::ceil(total_rate / block_size));
    for (std::size_t done = 0; done < blocks; ++done) {
        if (!marginal.invert(*rungs_))
            return false;
        const bool with_swaps = random.uniform() * total_rate < centres_.total_rate;
        if (with_swaps)
            choose_neighbours(random);
        else
            choose_scattered(random);
        block_.open(chosen_, marginal);
        move(with_swaps, random, tally);
        block_.close(marginal);
    }
    return true;
}

} // namespace bip::collapsed
