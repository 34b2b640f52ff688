#include "runtime/kernels/collapsed/sweep.hpp"

#include <cmath>

namespace bip::collapsed {
namespace {

constexpr double visits_per_site = 1;
constexpr double neighbourly_share = 0.5;
constexpr std::size_t swaps_per_redraw = 3;
constexpr std::size_t passes = 1;

} // namespace

Sweep::Sweep(const Problem& problem, Variances& variances, std::span<const double> weights)
    : block_(problem, variances), problem_(&problem), variances_(&variances) {
    for (const std::size_t site : problem.sites)
        urn_.insert(urn_.end(), static_cast<std::size_t>(std::ceil(8 * weights[site])), site);
}

void Sweep::choose_scattered(Random& random) {
    chosen_.clear();
    while (chosen_.size() < std::min(block_size, problem_->sites.size())) {
        const std::size_t site = urn_[random.below(urn_.size())];
        if (!std::ranges::contains(chosen_, site))
            chosen_.push_back(site);
    }
}

bool Sweep::choose_neighbours(Random& random) {
    const std::size_t centre = urn_[random.below(urn_.size())];
    chosen_.assign_range(problem_->neighbours[centre]);
    while (chosen_.size() >= block_size) {
        chosen_[random.below(chosen_.size())] = chosen_.back();
        chosen_.pop_back();
    }
    chosen_.push_back(centre);
    return chosen_.size() > 1;
}

// A list of moves and its reverse are equally likely.
void Sweep::move(bool with_swaps, Random& random) {
    const std::size_t count = chosen_.size();
    const bool forwards = (random.bits() & 1U) != 0;
    for (std::size_t pass = 0; pass < (with_swaps ? passes : 1); ++pass)
        for (std::size_t step = 0; step < count; ++step) {
            if (forwards)
                block_.redraw(step, random);
            for (std::size_t swap = 0; with_swaps && swap < swaps_per_redraw; ++swap) {
                const std::size_t first = random.below(count);
                const std::size_t second = random.below(count - 1);
                block_.try_swap(first, second + (second >= first ? 1 : 0), random);
            }
            if (!forwards)
                block_.redraw(count - 1 - step, random);
        }
}

bool Sweep::run(Marginal& marginal, Random& random, std::span<double> moments) {
    const auto blocks = static_cast<std::size_t>(
        std::ceil(visits_per_site * static_cast<double>(problem_->sites.size()) / block_size));
    for (std::size_t done = 0; done < blocks; ++done) {
        if (!marginal.invert(variances_->values))
            return false;
        const bool with_swaps = random.uniform() < neighbourly_share && choose_neighbours(random);
        if (!with_swaps)
            choose_scattered(random);
        block_.open(chosen_, marginal);
        move(with_swaps, random);
        for (std::size_t place = 0; !moments.empty() && place < chosen_.size(); ++place) {
            const double leverage = block_.leverage(place);
            add_scaled(moments.subspan(3 * chosen_[place]), 1,
                       std::array{1.0, leverage, leverage * leverage});
        }
        block_.close(marginal);
    }
    return true;
}

} // namespace bip::collapsed
