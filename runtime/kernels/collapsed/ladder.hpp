// A finite mixture of normals that imitates a law's density f, from its pole to its far tail:
//
//     f(t) ≈ fit(t) = Σ weight[k] · N(t; mean[k], variance[k])
//
// The k are its rungs, in order of rising variance if f is a scale mixture. The means are then 0, and a
// first variance of 0 stands for an atom.
#pragma once

#include "runtime/laws/law.hpp"

#include <expected>
#include <string>

namespace bip::collapsed {

struct Ladder {
    std::vector<double> variances;
    std::vector<double> means; // none if f is a scale mixture
    std::vector<double> log_weights;
    std::vector<double> log_heights; // of each term of the fit, at its mean
    double centre = 0;               // where f has its finest detail

    double mean(std::size_t rung) const { return means.empty() ? 0 : means[rung]; }
    double log_density(double value) const; // apart from the atom
};

struct Exponentials {
    double log_unit = 0;
    std::span<double> terms;
};

// Replaces logarithms by their exponentials, in units of the greatest. Negligible terms at either end are
// left out of the result.
Exponentials exponentiate(std::span<double> terms);

// Whether it is a scale mixture of normals, or has a density on the whole line.
bool may_have_ladder(const StandardLaw& law);

// Such a law is refused, with the reason, if no ladder imitates it well enough for `count` latents, or if one
// of them is likely to lie beyond the range of doubles.
std::expected<Ladder, std::string> fit_ladder(const StandardLaw& law, std::size_t count);

} // namespace bip::collapsed
