// Distances between two posteriors that share a prior, and their power law.
#pragma once

#include "runtime/studies/jackknife.hpp"

#include <optional>
#include <vector>

namespace bip::studies {

// Below this, a distance is rounding error.
inline constexpr double least_distance = 1e-10;

struct Distance {
    Jackknifed hellinger; // its square is ½∫(√p − √q)²
    Jackknifed total_variation;
    Jackknifed log_evidence_ratio; // of the second to the first
    double carriers = 0;           // the effective number of draws that make up the Hellinger distance

    bool is_zero() const { return hellinger.value() < least_distance; }
    // If so, the error is no guide either.
    bool rests_on_few_draws() const { return !is_zero() && carriers < 10; }
};

// From the second log likelihood less the first, at draws from each posterior (Bennett's bridge). Without
// draws from the second, those of the first are reweighted.
Distance distance_from(std::span<const double> at_first, std::span<const double> at_second = {});

// The weights that turn the first's draws into the second's. The greatest is 1.
std::vector<double> weights_from(std::span<const double> at_first);

// (Σ w)² / Σ w²
double effective_count(std::span<const double> weights);

// √(−log(1 − d²)), for a Hellinger distance d. It is d while that is small, but does not level off at 1: for
// a shift of a normal law it is exactly proportional to the shift.
double unsaturated(double hellinger);
double saturated(double distance);

// unsaturated(d) = factor · size^exponent
struct PowerLaw {
    double exponent = 0;
    double error = 0; // Monte Carlo error and scatter about the line
    double factor = 0;

    double at(double size) const { return factor * std::pow(size, exponent); }
};

struct SizedDistance {
    double size = 0;
    Jackknifed hellinger;
};

// The distances were measured from this size, not from the limit, so their `order`-th powers fall short by
// that of its own distance.
struct FiniteReference {
    double size = 0;
    double order = 2;

    double share_seen(double at, double exponent) const;
};

// By weighted least squares on logarithms. It needs two sizes.
PowerLaw fit_power_law(std::span<const SizedDistance> points, std::optional<FiniteReference> reference = {});

} // namespace bip::studies
