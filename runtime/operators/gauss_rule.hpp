#pragma once

#include <span>
#include <vector>

namespace bip {

inline constexpr std::size_t most_gauss_nodes = 32;

// Gauss–Legendre nodes and weights on [0, 1].
struct GaussRule {
    std::vector<double> nodes;
    std::vector<double> weights;
    std::vector<double> scales; // 1 / Π (node − other nodes)

    // The value at t of each polynomial that is 1 at one node and 0 at the others.
    void lagrange(double t, std::span<double> values) const;
};

// With up to most_gauss_nodes nodes.
const GaussRule& gauss_rule(std::size_t count);

} // namespace bip
