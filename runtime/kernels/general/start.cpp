// Finding a position at which the density is positive.
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/quasi_newton.hpp"

#include <cmath>
#include <stdexcept>

namespace bip {
namespace {

// Σ (how far each entry falls short of a small margin)².
Value shortfall(const Value& clearances) {
    return total(power(entrywise("min", {subtract(clearances, filled(1e-3)), filled(0)}), 2));
}

// It is 0 only where every guard holds, and every residual is inside the support of its noise.
Value trespass_of(const Posterior& posterior) {
    Value sum = filled(0);
    for (const Value& guard : posterior.model->guards)
        sum = add(sum, shortfall(guard));
    for (const Observation& observation : posterior.model->observations) {
        if (!observation.has_noise_form() || observation.laws.fixed.empty())
            continue;
        const auto& [data, location, scale] = observation.independent;
        const Value residuals = divide(subtract(data, location), scale);
        Buffer lower(data->size);
        Buffer upper(data->size);
        for (std::size_t i = 0; i < data->size; ++i) {
            lower[i] = law_of_entry(observation.laws.fixed, i)->support().lower;
            upper[i] = law_of_entry(observation.laws.fixed, i)->support().upper;
        }
        sum = add(sum, add(shortfall(subtract(residuals, constant(lower))),
                           shortfall(subtract(constant(upper), residuals))));
    }
    Replacements from_noise = posterior.from_noise;
    return with_replaced(sum, from_noise);
}

// Later draws are shrunk towards the prior's medians, where less overflows.
void draw_position(const Posterior& posterior, int attempt, Random& random, Buffer& position) {
    random.fill_normal(position);
    const double shrinkage = attempt % 2 == 0 || attempt < 10 ? 1 : std::exp(-3 * random.uniform());
    for (double& entry : position)
        entry *= shrinkage;
    overlay(posterior.model->start.position, position);
}

} // namespace

Buffer possible_position(const Posterior& posterior, BlockHeight& height, Random& random) {
    constexpr int most_draws = 1000;
    constexpr int most_searches = 20;
    Buffer position(posterior.size());
    const auto is_possible = [&] { return std::isfinite(height(position).at(1)); };
    for (int attempt = 0; attempt < most_draws; ++attempt) {
        draw_position(posterior, attempt, random, position);
        if (is_possible())
            return position;
    }
    const Objective trespass = objective_of(posterior.noise, trespass_of(posterior));
    for (int attempt = 0; attempt < most_searches; ++attempt) {
        draw_position(posterior, attempt, random, position);
        descend(position, trespass, 2000, 1e-14);
        if (is_possible())
            return position;
    }
    throw std::runtime_error(
        posterior.model->start.position.empty()
            ? "no start was found at which the data have a positive, finite density; give one with --init"
            : "the data have no positive, finite density at the start that --init gives");
}

} // namespace bip
