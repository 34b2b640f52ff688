// The test of Säilynoja, Bürkner and Vehtari (2022) that ranks are uniform: their ECDF must stay inside a
// band. The chance of leaving the band is computed exactly.
#pragma once

#include <span>
#include <vector>

namespace bip::studies {

// For each rank, bounds on how many of the ranks are at most that one.
struct RankBand {
    std::vector<std::size_t> least;
    std::vector<std::size_t> most;
};

// How many of the ranks are at most 0, 1, …, bins − 1.
std::vector<std::size_t> cumulative_counts(std::span<const std::size_t> ranks, std::size_t bins);

class UniformityTest {
public:
    // Of so many independent ranks, each from 0 to bins − 1.
    UniformityTest(std::size_t count, std::size_t bins);

    // The chance that uniform ranks stray as far as these counts, at any rank.
    double p_value(std::span<const std::size_t> cumulative) const;

    // The counts whose p-value is above this.
    RankBand band(double false_alarm_rate) const;

private:
    RankBand band_above(double tail) const;
    double chance_of_leaving(const RankBand& band) const;
    double log_binomial(std::size_t successes, std::size_t trials, double chance) const;

    std::size_t count_;
    std::size_t bins_;
    std::vector<double> log_factorials_;
    std::vector<std::vector<double>> tails_; // for each rank and count: the lesser of its two binomial tails
};

} // namespace bip::studies
