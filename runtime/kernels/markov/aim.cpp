#include "runtime/kernels/markov/aim.hpp"

#include <cmath>

namespace bip::markov {
namespace {

constexpr double wanted_correlation = 0.35; // between one kept draw and the next
constexpr double sharp_misfit = 6;          // a change of so many noise scales is as tense as a jump of one
constexpr double most_effort = 24;
constexpr double most_mean_effort = 4;
constexpr double most_iterations = 16;
constexpr std::size_t effort_reach = 8; // what holds a position back may lie a few steps away

} // namespace

std::size_t Aim::saved_size(const Path& path) {
    return 2 + column_count * (path.size() + path.model->hyper_count);
}

Aim::Aim(const Path& path, std::span<double> saved)
    : path_(path), saved_(saved), width_(path.size() + path.model->hyper_count) {}

void Aim::reset() {
    std::ranges::fill(saved_, 0);
    std::ranges::fill(column(effort_column), 1);
    saved_[1] = 1;
}

void Aim::forget() {
    count() = 0;
    for (const Column records : {tension_sum, mean, scatter, change})
        std::ranges::fill(column(records), 0);
}

void Aim::record(const Terms& terms, std::span<const double> before, std::span<const double> after) {
    ++count();
    for (std::size_t i = 0; i < width_; ++i) {
        const double distance = after[i] - column(mean)[i];
        column(mean)[i] += distance / count();
        column(scatter)[i] += distance * (after[i] - column(mean)[i]);
        column(change)[i] += std::pow(after[i] - before[i], 2);
    }

    // Changes count in units of the noise at the latest step that is seen.
    double precision = 0;
    double residual = 0;
    for (std::size_t t = 0; t < path_.size(); ++t) {
        const double last_residual = residual;
        if (const auto [first, size] = path_.data_of(t, t + 1); size > 0) {
            const Belief data = weighted_mean(std::span(terms.values).subspan(first, size),
                                              std::span(terms.noise_scales).subspan(first));
            precision = 1 / data.variance;
            residual = data.mean - after[t];
        }
        const double jump = t == 0 ? 0 : std::pow(after[t] - after[t - 1], 2) * precision;
        const double misfit = std::pow((residual - last_residual) / sharp_misfit, 2) * precision;
        column(tension_sum)[t] += 1 - 1 / (1 + jump * jump + misfit * misfit);
    }
}

void Aim::merge(const Aim& other) {
    const double share = other.count() / std::max(count() + other.count(), 1.0);
    for (std::size_t i = 0; i < width_; ++i) {
        const double distance = other.column(mean)[i] - column(mean)[i];
        column(mean)[i] += share * distance;
        column(scatter)[i] += count() * share * distance * distance;
    }
    for (const Column sums : {tension_sum, scatter, change})
        add_scaled(column(sums), 1, other.column(sums));
    count() += other.count();
}

void Aim::set_tension() {
    std::ranges::transform(column(tension_sum), column(tension_column).begin(),
                           [&](double sum) { return sum / std::max(count(), 1.0); });
}

// How many times more work would bring the entry's autocorrelation to what is wanted.
double Aim::shortfall(std::size_t entry) const {
    const double correlation = 1 - column(change)[entry] / (2 * column(scatter)[entry]);
    if (!(correlation > 0) || column(change)[entry] == 0)
        return 0.5;
    return std::max(std::log(wanted_correlation) / std::log(std::min(correlation, 0.99)), 0.5);
}

void Aim::set_effort() {
    if (count() < 20)
        return;
    const double old_iterations = saved_[1];
    double slowest_hyper = 0;
    for (std::size_t i = path_.size(); i < width_; ++i)
        slowest_hyper = std::max(slowest_hyper, shortfall(i));
    saved_[1] = std::clamp(std::round(0.6 * old_iterations * slowest_hyper), 1.0, most_iterations);

    const std::span efforts = column(effort_column).first(path_.size());
    std::vector<double> needs(efforts.size());
    for (std::size_t t = 0; t < efforts.size(); ++t)
        needs[t] = std::clamp(efforts[t] * shortfall(t) * old_iterations / saved_[1], 1.0, most_effort);
    double extra = 0;
    for (std::size_t t = 0; t < efforts.size(); ++t) {
        const std::size_t first = t - std::min(t, effort_reach);
        const std::size_t end = std::min(t + effort_reach + 1, efforts.size());
        efforts[t] = std::ranges::max(std::span(needs).subspan(first, end - first));
        extra += (efforts[t] - 1) / static_cast<double>(efforts.size());
    }
    if (extra > most_mean_effort - 1)
        for (double& effort : efforts)
            effort = 1 + (effort - 1) * (most_mean_effort - 1) / extra;
}

} // namespace bip::markov
