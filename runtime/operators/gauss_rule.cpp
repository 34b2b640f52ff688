#include "runtime/operators/gauss_rule.hpp"

#include <cmath>
#include <numbers>

namespace bip {
namespace {

// Newton's method on the Legendre polynomial, from Chebyshev's nodes.
GaussRule make_rule(std::size_t count) {
    const auto order = static_cast<double>(count);
    GaussRule rule;
    for (std::size_t i = 0; i < count; ++i) {
        double x = -std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (order + 0.5));
        double slope = 1;
        for (int iteration = 0; iteration < 5; ++iteration) {
            const double value = std::legendre(static_cast<unsigned>(count), x);
            slope = order * (x * value - std::legendre(static_cast<unsigned>(count - 1), x)) / (x * x - 1);
            x -= value / slope;
        }
        rule.nodes.push_back((1 + x) / 2);
        rule.weights.push_back(1 / ((1 - x * x) * slope * slope));
    }
    for (const double node : rule.nodes) {
        double product = 1;
        for (const double other : rule.nodes)
            product *= other == node ? 1 : node - other;
        rule.scales.push_back(1 / product);
    }
    return rule;
}

} // namespace

void GaussRule::lagrange(double t, std::span<double> values) const {
    double before = 1;
    double after = 1;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        values[i] = scales[i] * before;
        before *= t - nodes[i];
    }
    for (std::size_t i = nodes.size(); i-- > 0;) {
        values[i] *= after;
        after *= t - nodes[i];
    }
}

const GaussRule& gauss_rule(std::size_t count) {
    static const std::vector<GaussRule> rules = [] {
        std::vector<GaussRule> all;
        for (std::size_t nodes = 1; nodes <= most_gauss_nodes; ++nodes)
            all.push_back(make_rule(nodes));
        return all;
    }();
    return rules.at(count - 1);
}

} // namespace bip
