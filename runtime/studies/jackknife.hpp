// Monte Carlo errors of any function of draws, by leaving out each block of consecutive draws in turn.
#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace bip::studies {

inline constexpr std::size_t blocks = 20;
inline constexpr std::size_t no_block = blocks;

inline std::size_t block_of(std::size_t draw, std::size_t count) {
    return draw * blocks / count;
}

// A function of several of these gets its error from the same blocks, so shared draws are accounted for.
struct Jackknifed {
    std::array<double, blocks + 1> without{}; // each block, and last with all the draws

    static Jackknifed of(auto estimate_without) {
        Jackknifed result;
        for (std::size_t block = 0; block <= blocks; ++block)
            result.without[block] = estimate_without(block);
        return result;
    }

    double value() const { return without[no_block]; }
    double error() const {
        const auto parts = std::span(without).first<blocks>();
        const double mean = std::reduce(parts.begin(), parts.end()) / blocks;
        double sum = 0;
        for (const double part : parts)
            sum += (part - mean) * (part - mean);
        return std::sqrt(sum * (blocks - 1) / blocks);
    }
};

} // namespace bip::studies
