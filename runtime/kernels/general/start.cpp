// Finding a position at which the density is positive.
#include "runtime/kernels/general/clearances.hpp"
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

Value trespass_of(const Posterior& posterior) {
    Value sum = filled(0);
    for (const Value& clearances : clearances_of(posterior))
        sum = add(sum, shortfall(clearances));
    return sum;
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
