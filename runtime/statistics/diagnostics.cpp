#include "runtime/statistics/diagnostics.hpp"

#include <cmath>

namespace bip {
namespace {

constexpr std::size_t fewest_draws = 4;

// Sums are taken about the median and in units of the range, so they neither lose digits nor overflow.
void add_moments(std::span<const double> sorted, EntrySummary& summary) {
    if (std::isinf(sorted.front()) || std::isinf(sorted.back())) {
        summary.mean = sorted.front() + sorted.back();
        return;
    }
    const double reach = std::max(sorted.back() / 2 - sorted.front() / 2, std::numeric_limits<double>::min());
    const double scale = std::ldexp(1.0, -std::ilogb(reach));
    const double centre = summary.q50 * scale;
    const std::size_t size = sorted.size();
    double sum = 0;
    double squares = 0;
#pragma omp simd simdlen(8) reduction(+ : sum, squares)
    for (std::size_t i = 0; i < size; ++i) {
        const double offset = sorted[i] * scale - centre;
        sum += offset;
        squares += offset * offset;
    }
    const auto count = static_cast<double>(size);
    summary.mean = summary.q50 + sum / count / scale;
    summary.sd = std::sqrt((squares - sum * sum / count) / (count - 1)) / scale;
}

bool is_constant(std::span<const double> sorted) {
    const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::abs(sorted.front());
    return sorted.front() == sorted.back() || sorted.back() - sorted.front() < rounding;
}

// A chain that has yet to see a rare event is not frozen: the others mostly share its value.
bool has_frozen_chain(std::span<const double> draws, std::span<const double> sorted, std::size_t length) {
    for (std::size_t start = 0; start < draws.size(); start += length) {
        const auto chain = draws.subspan(start, length);
        if (std::ranges::adjacent_find(chain, std::not_equal_to{}) != chain.end())
            continue;
        const std::size_t elsewhere = std::ranges::equal_range(sorted, chain.front()).size() - length;
        if (2 * elsewhere < draws.size() - length)
            return true;
    }
    return false;
}

} // namespace

double quantile(std::span<const double> sorted, double level) {
    const double place = level * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    const double share = place - static_cast<double>(below);
    if (share == 0 || sorted[below] == sorted[below + 1])
        return sorted[below];
    const double gap = sorted[below + 1] - sorted[below];
    return std::isinf(gap) ? (1 - share) * sorted[below] + share * sorted[below + 1]
                           : sorted[below] + share * gap;
}

EntrySummary summarise(std::span<const double> draws, std::size_t chains) {
    return Summariser(chains, draws.size() / chains)(draws);
}

Summariser::Summariser(std::size_t chains, std::size_t draws_per_chain)
    : chains_(chains), length_(draws_per_chain), ranks_(2 * chains * (length_ / 2)),
      split_(2 * chains, length_ / 2), series_(2 * chains * (length_ / 2)) {}

EntrySummary Summariser::operator()(std::span<const double> draws) {
    EntrySummary summary;
    std::size_t undefined = 0;
    for (const double draw : draws)
        undefined += static_cast<std::size_t>(std::isnan(draw));
    if (undefined > 0 || draws.empty()) {
        summary.movement = Movement::undefined;
        return summary;
    }

    // The middle draw of a chain of odd length belongs to neither half, but counts in the quantiles.
    std::span<const double> halves = draws;
    const bool odd = length_ % 2 == 1;
    if (odd) {
        halves_.clear();
        sorted_.clear();
        for (std::size_t chain = 0; chain < chains_; ++chain) {
            const auto values = draws.subspan(chain * length_, length_);
            halves_.append_range(values.first(length_ / 2));
            halves_.append_range(values.last(length_ / 2));
            sorted_.push_back(values[length_ / 2]);
        }
        halves = halves_;
    }
    std::span<const double> sorted = ranks_.sort(halves);
    if (odd) {
        std::ranges::sort(sorted_);
        std::ranges::inplace_merge(sorted_, sorted_.insert(sorted_.end(), sorted.begin(), sorted.end()));
        sorted = sorted_;
    }

    summary.q05 = quantile(sorted, 0.05);
    summary.q25 = quantile(sorted, 0.25);
    summary.q50 = quantile(sorted, 0.5);
    summary.q75 = quantile(sorted, 0.75);
    summary.q95 = quantile(sorted, 0.95);
    add_moments(sorted, summary);
    if (length_ < fewest_draws)
        return summary;
    if (is_constant(sorted)) {
        summary.movement = Movement::constant;
        return summary;
    }
    if (has_frozen_chain(draws, sorted, length_))
        summary.movement = Movement::frozen;
    add_diagnostics(halves, summary);
    return summary;
}

// fmin and fmax pass over the NaN that a constant series gives.
void Summariser::add_diagnostics(std::span<const double> halves, EntrySummary& summary) {
    ranks_.normal_scores(series_);
    split_.centre(series_);
    summary.r_hat = split_.r_hat();
    summary.ess_bulk = split_.ess(series_);

    ranks_.folded_normal_scores(series_);
    split_.centre(series_);
    summary.r_hat = std::fmax(summary.r_hat, split_.r_hat());

    summary.ess_tail = std::fmin(ess_below(halves, summary.q05), ess_below(halves, summary.q95));
}

double Summariser::ess_below(std::span<const double> halves, double threshold) {
    std::ranges::transform(halves, series_.begin(),
                           [=](double draw) { return draw <= threshold ? 1.0 : 0.0; });
    split_.centre(series_);
    return split_.ess(series_);
}

} // namespace bip
