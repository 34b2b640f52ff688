// Streams of random numbers. A stream is a function of (seed, chain, round) alone.
#pragma once

#include <pcg_random.hpp>

#include <array>
#include <cstdint>
#include <span>

namespace bip {

class Random {
public:
    explicit Random(std::uint64_t seed, std::uint64_t chain = 0, std::uint64_t round = 0);

    std::uint64_t bits() { return engine_(); }
    double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; } // in (0, 1)
    std::size_t below(std::size_t count);                                             // 0 to count − 1
    double normal();
    double exponential();
    double gamma(double shape);
    double log_gamma(double shape); // the logarithm of such a draw, which underflows for no shape

    // Many at once, on vector instructions.
    void fill_uniform(std::span<double> values);
    void fill_normal(std::span<double> values);
    void fill_gamma(double shape, std::span<double> values);

private:
    static constexpr std::size_t lanes = 8;

    // Writes `count` words, rounded up to a multiple of `lanes`.
    void fill_bits(std::uint64_t* words, std::size_t count);

    pcg64 engine_;
    std::array<std::array<std::uint64_t, lanes>, 4> wide_{}; // a xoshiro256++ generator in each lane
};

} // namespace bip
