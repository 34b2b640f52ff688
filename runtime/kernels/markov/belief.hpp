// Normal information about one position of the path.
#pragma once

#include <cmath>
#include <span>

namespace bip::markov {

// Variances that stand for no information and for certainty. They are exact to rounding, and need no
// branches.
constexpr double vague = 1e100;
constexpr double certain = 1e-200;

struct Belief {
    double mean = 0;
    double variance = vague;

    Belief widened(double extra) const { return {mean, variance + extra}; }
    bool is_vague() const { return variance > vague * 1e-12; }
    double draw(double standard_normal) const { return mean + std::sqrt(variance) * standard_normal; }
};

// The product of the two densities. At most one variance is 0.
inline Belief combine(Belief first, Belief second) {
    const double gain = first.variance / (first.variance + second.variance);
    return {first.mean + gain * (second.mean - first.mean), gain * second.variance};
}

// What values with normal errors of these scales say together.
inline Belief weighted_mean(std::span<const double> values, std::span<const double> scales) {
    double precision = 0;
    double weighted_sum = 0;
    for (std::size_t k = 0; k < values.size(); ++k) {
        const double weight = 1 / (scales[k] * scales[k]);
        precision += weight;
        weighted_sum += weight * values[k];
    }
    return {weighted_sum / precision, 1 / precision};
}

} // namespace bip::markov
