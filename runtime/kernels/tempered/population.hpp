// Weighted particles at one power of the likelihood.
#pragma once

#include "runtime/kernels/general/posterior.hpp"

namespace bip::tempered {

// log Σ exp(terms), which is −∞ if there are none.
double log_sum(std::span<const double> terms);

class Population {
public:
    explicit Population(std::size_t size) : size_(size) {}

    std::size_t count() const { return heights_.size(); }
    std::span<double> position(std::size_t i) { return std::span(positions_).subspan(i * size_, size_); }
    const Height& height(std::size_t i) const { return heights_[i]; }

    void clear();
    // `drawn_at` is the logarithm of the density that it was drawn from, beside N(0, I).
    void add(std::span<const double> position, Height height, double drawn_at);
    // Draws from N(0, I). Those that the posterior rules out are counted, but not kept.
    void add_draws(std::size_t count, BlockHeight& height, Random& random, std::uint64_t& not_finite);
    // Replaces the heights by those under another posterior.
    void reassess(BlockHeight& height, std::uint64_t& not_finite);

    // Of all that were drawn, the share that is kept.
    double surviving_share() const { return static_cast<double>(count()) / static_cast<double>(drawn_); }

    // The highest power, up to 1, at which the effective number is still a fixed share of that at `power`.
    double next_power(double power);
    // Weighs the particles for a power, and gives the logarithm of their mean weight.
    double weigh(double power);
    // Systematic resampling by those weights, of which some must be positive.
    std::vector<std::size_t> pick(std::size_t count, Random& random) const;

private:
    double effective_count(double power);

    std::size_t size_; // of a position
    std::size_t drawn_ = 0;
    Buffer positions_;
    std::vector<Height> heights_;
    std::vector<double> drawn_at_;
    std::vector<double> weights_; // the largest is 1
};

} // namespace bip::tempered
