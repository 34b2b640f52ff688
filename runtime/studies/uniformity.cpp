#include "runtime/studies/uniformity.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip::studies {

std::vector<std::size_t> cumulative_counts(std::span<const std::size_t> ranks, std::size_t bins) {
    std::vector<std::size_t> counts(bins);
    for (const std::size_t rank : ranks)
        ++counts[rank];
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    return counts;
}

UniformityTest::UniformityTest(std::size_t count, std::size_t bins)
    : count_(count), bins_(bins), log_factorials_(count + 1) {
    for (std::size_t i = 1; i <= count; ++i)
        log_factorials_[i] = log_factorials_[i - 1] + std::log(static_cast<double>(i));
    for (std::size_t rank = 0; rank + 1 < bins; ++rank) {
        std::vector<double> below(count + 1);
        for (std::size_t i = 0; i <= count; ++i)
            below[i] =
                std::exp(log_binomial(i, count, static_cast<double>(rank + 1) / static_cast<double>(bins)));
        std::vector<double> above = below;
        std::partial_sum(below.begin(), below.end(), below.begin());
        std::partial_sum(above.rbegin(), above.rend(), above.rbegin());
        std::ranges::transform(below, above, below.begin(), std::ranges::min);
        tails_.push_back(std::move(below));
    }
}

double UniformityTest::log_binomial(std::size_t successes, std::size_t trials, double chance) const {
    return log_factorials_[trials] - log_factorials_[successes] - log_factorials_[trials - successes] +
           static_cast<double>(successes) * std::log(chance) +
           static_cast<double>(trials - successes) * std::log1p(-chance);
}

// Mirrored counts have equal tails but for rounding, and must be treated alike.
RankBand UniformityTest::band_above(double tail) const {
    RankBand band;
    for (const std::vector<double>& tails : tails_) {
        const auto is_inside = [&](double own) { return own > tail * (1 + 1e-9); };
        const auto first = std::ranges::find_if(tails, is_inside);
        band.least.push_back(static_cast<std::size_t>(first - tails.begin()));
        band.most.push_back(
            static_cast<std::size_t>(std::find_if_not(first, tails.end(), is_inside) - tails.begin()) - 1);
    }
    band.least.push_back(count_);
    band.most.push_back(count_);
    return band;
}

// The counts are a Markov chain: of the ranks not yet counted, a binomial number fall in the next bin.
double UniformityTest::chance_of_leaving(const RankBand& band) const {
    std::vector<double> inside(count_ + 1);
    inside.front() = 1;
    const double typical = static_cast<double>(count_) / static_cast<double>(bins_);
    const auto reach = static_cast<std::size_t>(2 * typical + 10 * std::sqrt(typical) + 30);
    double left = 0;
    for (std::size_t rank = 0; rank + 1 < bins_; ++rank) {
        std::vector<double> next(count_ + 1);
        const double chance = 1 / static_cast<double>(bins_ - rank);
        for (std::size_t before = 0; before <= count_; ++before) {
            for (std::size_t after = before; inside[before] > 0 && after <= std::min(count_, before + reach);
                 ++after) {
                const double mass =
                    inside[before] * std::exp(log_binomial(after - before, count_ - before, chance));
                (band.least[rank] <= after && after <= band.most[rank] ? next[after] : left) += mass;
            }
        }
        inside = std::move(next);
    }
    return std::min(left, 1.0);
}

double UniformityTest::p_value(std::span<const std::size_t> cumulative) const {
    double least = 1;
    for (std::size_t rank = 0; rank < tails_.size(); ++rank)
        least = std::min(least, tails_[rank][cumulative[rank]]);
    return chance_of_leaving(band_above(least));
}

// The chance of leaving is at least the tail, and at most twice that for each rank.
RankBand UniformityTest::band(double false_alarm_rate) const {
    double safe = false_alarm_rate / static_cast<double>(2 * bins_);
    double unsafe = 2 * false_alarm_rate;
    for (int step = 0; step < 20; ++step) {
        const double tail = std::sqrt(safe * unsafe);
        (chance_of_leaving(band_above(tail)) <= false_alarm_rate ? safe : unsafe) = tail;
    }
    return band_above(safe);
}

} // namespace bip::studies
