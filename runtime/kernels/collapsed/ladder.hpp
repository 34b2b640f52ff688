// A finite mixture of centred normals that imitates a law's density f, from its pole to its far tail:
//
//     f(t) ≈ fit(t) = Σ weight[k] · N(t; 0, variance[k])
//
// The k are its rungs, in order of rising variance.
#pragma once

#include "runtime/laws/law.hpp"

#include <expected>
#include <string>

namespace bip::collapsed {

struct Ladder {
    std::vector<double> variances;
    std::vector<double> log_weights; // their exponentials sum to 1
    std::vector<double> log_heights; // of each term of the fit, at t = 0

    double log_density(double value) const;
};

struct Exponentials {
    double log_unit = 0;
    std::span<double> terms;
};

// Replaces logarithms by their exponentials, in units of the greatest. Negligible terms at either end are
// left out of the result.
Exponentials exponentiate(std::span<double> terms);

// The law must be a scale mixture of normals. It is refused, with the reason, if one of `count` latents
// is likely to lie beyond the range of doubles.
std::expected<Ladder, std::string> fit_ladder(const StandardLaw& law, std::size_t count);

} // namespace bip::collapsed
