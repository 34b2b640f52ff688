// The ladders of a model's laws, and the step that corrects their error.
#pragma once

#include "runtime/kernels/collapsed/fit_error.hpp"
#include "runtime/kernels/collapsed/rung_sampler.hpp"
#include "runtime/kernels/linear_model.hpp"

#include <cmath>

namespace bip::collapsed {

// A law that is not normal, and the latents that have it.
struct Mixture {
    LawRef law;
    RungSampler rungs;
    FitError error;
    std::vector<std::size_t> sites;

    // Evidence for a variance of about 1 cuts off the heaviest tails, whose draws would swamp all digits.
    std::size_t first_rung(Random& random) const { return rungs.draw({.slope = 1e-4}, random); }
};

// The logarithm of the exact posterior's density over the approximate one's, in two parts.
struct Weight {
    double correction = 0;
    Bounded fit_error;

    bool is_finite() const { return std::isfinite(correction + fit_error.value); }
};

struct Mixtures {
    struct Point {
        std::span<const double> latents;
        Weight weight;
    };

    std::vector<std::unique_ptr<Mixture>> mixtures;
    std::vector<const Mixture*> mixture_of; // each latent's; null where its variance stays 1
    std::vector<std::size_t> sites;         // the latents that have one
    bool has_means = false;                 // some ladder's rungs do

    // Returns the reason, if a law has no ladder.
    std::optional<std::string> fit(std::span<const LawRef> laws, const std::vector<bool>& is_left_out);

    Bounded fit_error(std::span<const double> latents) const;
    // Metropolis's test, after moves that are reversible under the approximate posterior.
    bool accepts(const Point& from, const Point& to, Random& random) const;
};

// Metropolis's test for a swap of variances that multiplies the likelihood by exp(better_fit / 2) / √growth.
// 1 − 1/g ≤ log g ≤ g − 1, which mostly spares the logarithm.
inline bool accepts_swap(double better_fit, double growth, Random& random) {
    const double room = better_fit + 2 * random.exponential();
    return growth > 0 && room * growth > growth - 1 && (room > growth - 1 || room > std::log(growth));
}

} // namespace bip::collapsed
