// Summaries of one entry's draws, with the rank-normalised split R-hat and effective sample sizes of
// Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
#pragma once

#include "runtime/statistics/ranks.hpp"
#include "runtime/statistics/split_chains.hpp"

#include <limits>

namespace bip {

enum class Movement {
    varies,
    constant,  // to within rounding, in all chains: it has no ESS or R-hat
    frozen,    // a chain never leaves a value that the others mostly avoid, whatever R-hat says
    undefined, // some draw is NaN, and so is every figure
};

// A row of summary.csv. NaN stands for an empty cell.
struct EntrySummary {
    static constexpr double none = std::numeric_limits<double>::quiet_NaN();

    double mean = none;
    double sd = none;
    double q05 = none;
    double q25 = none;
    double q50 = none;
    double q75 = none;
    double q95 = none;
    double ess_bulk = none;
    double ess_tail = none; // the lesser of those of the 5% and 95% quantiles
    double r_hat = none;
    Movement movement = Movement::varies;
};

// `draws` holds chains of equal length, one after another. ESS and R-hat need 4 draws a chain.
EntrySummary summarise(std::span<const double> draws, std::size_t chains);

// Linear interpolation between order statistics, as in R and NumPy.
double quantile(std::span<const double> sorted, double level);

// For many entries of one shape. Each thread needs its own copy; copies share their tables.
class Summariser {
public:
    Summariser(std::size_t chains, std::size_t draws_per_chain);

    EntrySummary operator()(std::span<const double> draws);

private:
    void add_diagnostics(std::span<const double> halves, EntrySummary& summary);
    double ess_below(std::span<const double> halves, double threshold);

    std::size_t chains_;
    std::size_t length_;
    Ranks ranks_;
    SplitChains split_;
    Buffer halves_;
    Buffer sorted_;
    Buffer series_;
};

} // namespace bip
