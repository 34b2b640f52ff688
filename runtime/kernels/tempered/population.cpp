#include "runtime/kernels/tempered/population.hpp"

#include <cmath>
#include <numeric>

namespace bip::tempered {
namespace {

constexpr double kept_share = 0.6; // of the effective number, in one step of the power

std::size_t batch_length(std::size_t size) {
    return std::clamp(16'384 / std::max(size, 1UZ), 1UZ, 32UZ);
}

// A height that is NaN or +∞ is counted, and taken for a density of 0.
bool is_possible(Height& height, std::uint64_t& not_finite) {
    if (std::isfinite(height.at(1)))
        return true;
    not_finite += height.at(1) < 0 ? 0 : 1;
    height.log_weight = -HUGE_VAL;
    return false;
}

} // namespace

double log_sum(std::span<const double> terms) {
    const double largest = terms.empty() ? -HUGE_VAL : std::ranges::max(terms);
    if (largest == -HUGE_VAL)
        return largest;
    return largest + std::log(std::transform_reduce(terms.begin(), terms.end(), 0.0, std::plus{},
                                                    [&](double term) { return std::exp(term - largest); }));
}

void Population::clear() {
    drawn_ = 0;
    positions_.clear();
    heights_.clear();
    drawn_at_.clear();
}

void Population::add(std::span<const double> position, Height height, double drawn_at) {
    ++drawn_;
    positions_.append_range(position);
    heights_.push_back(height);
    drawn_at_.push_back(drawn_at);
}

void Population::add_draws(std::size_t count, BlockHeight& height, Random& random,
                           std::uint64_t& not_finite) {
    Buffer draws;
    std::vector<Height> heights;
    for (std::size_t done = 0; done < count; done += heights.size()) {
        heights.resize(std::min(batch_length(size_), count - done));
        draws.resize(heights.size() * size_);
        random.fill_normal(draws);
        height(draws, heights);
        for (std::size_t i = 0; i < heights.size(); ++i) {
            if (is_possible(heights[i], not_finite))
                add(std::span(draws).subspan(i * size_, size_), heights[i], 0);
            else
                ++drawn_;
        }
    }
}

void Population::reassess(BlockHeight& height, std::uint64_t& not_finite) {
    for (std::size_t first = 0; first < count(); first += batch_length(size_)) {
        const std::size_t length = std::min(batch_length(size_), count() - first);
        height(std::span(positions_).subspan(first * size_, length * size_),
               std::span(heights_).subspan(first, length));
    }
    for (Height& each : heights_)
        is_possible(each, not_finite);
}

double Population::weigh(double power) {
    weights_.resize(count());
    double largest = -HUGE_VAL;
    for (std::size_t i = 0; i < count(); ++i) {
        weights_[i] = heights_[i].at(power) - drawn_at_[i];
        largest = std::max(largest, weights_[i]);
    }
    if (largest == -HUGE_VAL)
        return largest;
    for (double& weight : weights_)
        weight = std::exp(weight - largest);
    return largest + std::log(std::reduce(weights_.begin(), weights_.end()) / static_cast<double>(drawn_));
}

double Population::effective_count(double power) {
    weigh(power);
    return std::pow(std::reduce(weights_.begin(), weights_.end()), 2) /
           std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0);
}

// The step is bisected on a log scale, since a heavy-tailed prior makes the first one tiny.
double Population::next_power(double power) {
    const double target = kept_share * effective_count(power);
    if (effective_count(1) >= target)
        return 1;
    double low = std::log(std::max(1e-300, 1e-3 * power));
    double high = std::log1p(-power);
    while (high - low > 0.02)
        (effective_count(power + std::exp((low + high) / 2)) >= target ? low : high) = (low + high) / 2;
    return std::min(power + std::exp(low), 1.0);
}

std::vector<std::size_t> Population::pick(std::size_t count, Random& random) const {
    std::vector<double> totals(weights_.size());
    std::partial_sum(weights_.begin(), weights_.end(), totals.begin());
    const double shift = random.uniform();
    std::vector<std::size_t> picks(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double level = (static_cast<double>(i) + shift) / static_cast<double>(count) * totals.back();
        picks[i] = static_cast<std::size_t>(std::ranges::lower_bound(totals, level) - totals.begin());
    }
    return picks;
}

} // namespace bip::tempered
