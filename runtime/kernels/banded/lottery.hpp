// Rungs drawn nearly as their prior has them, by one look-up. They are proposed where the data say little.
#pragma once

#include "runtime/kernels/collapsed/ladder.hpp"

#include <array>

namespace bip::banded {

struct Lottery {
    static constexpr unsigned ticket_bits = 12;
    static constexpr std::size_t most_rungs = 2048;

    struct Rung {
        double variance = 0;
        double odds = 0; // its prior weight, over its share of the tickets
    };

    // Of a scale mixture.
    explicit Lottery(const collapsed::Ladder& ladder);

    std::array<std::uint16_t, 1U << ticket_bits> tickets{}; // each rung has at least one
    std::vector<Rung> rungs;
    double median_variance = 0;
};

} // namespace bip::banded
