// Questions that several kernels ask of a linear model.
#pragma once

#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/operators/vector_math.hpp"

#include <fmt/core.h>

namespace bip {

inline bool are_normal(std::span<const LawRef> laws) {
    return std::ranges::all_of(laws, &StandardLaw::is_normal);
}

// Whether the entries are fixed numbers times one function of θ.
inline bool is_one_group(std::span<const int> groups) {
    return std::ranges::all_of(
        groups, [&](int group) { return group == groups.front() && group != LinearModel::ungrouped; });
}

// A vague prior can make an unknown noise scale absurd. So the largest of each group is brought between
// `least_share` of its largest datum and that datum.
std::vector<double> noise_units(const LinearModel& model, std::span<const double> noise_scales,
                                double least_share);

// The size of θ, for a kernel's description; nothing if there is no θ.
inline std::string other_unknowns(std::string_view lead_in, const LinearModel& model) {
    const std::size_t count = model.hyper_count;
    return count == 0 ? "" : fmt::format("{} {} other unknown{}", lead_in, count, count == 1 ? "" : "s");
}

// Of the factors' sizes.
inline double log_product(std::span<const double> factors) {
    const std::size_t count = factors.size();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < count; ++i)
        sum += std::log(std::abs(factors[i]));
    return sum;
}

// A draw from the prior at which the model is defined. Throws std::runtime_error if none is found.
inline HyperPoint possible_hyper(const LinearModel& model, Conditioner& conditioner, Random& random) {
    const auto log_prior = [&](std::span<const double> hyper) {
        return conditioner.conditions(hyper).log_prior;
    };
    return draw_possible_hyper(conditioner, model.hyper_count, log_prior, random);
}

} // namespace bip
