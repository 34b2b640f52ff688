// A Markov model in the order of its path. With standard normal N, and a variance for each step and each
// datum,
//
//     x[t] = x[t − 1] + step_scales[t] · ξ[t],        ξ[t] = √V[t] · N
//     values[k] = x[t] + noise_scales[k] · ε[k],      ε[k] = √W[k] · N,   for the data k that see step t.
//
// Two things may tie the whole path together. If `first_is_mean`, x[0] has a flat prior and
// mean(x) = step_scales[0] · ξ[0]. If the path `returns`, Σ ξ = 0 over its steps from `return_from` on.
#pragma once

#include "runtime/kernels/linear_model.hpp"
#include "runtime/kernels/markov/belief.hpp"

namespace bip::markov {

// A law for each of many variables.
class LawList {
public:
    void push_back(const StandardLaw& law);

    const StandardLaw& law(std::size_t i) const { return *laws_[i]; }
    const MixingLaw& mixing(std::size_t i) const { return *mixings_[i]; }
    bool is_normal(std::size_t i) const { return mixings_[i] == nullptr; }
    bool all_normal() const;

    // These act on the variables from `first` on. A normal variable's variance is always 1.
    double log_density(std::size_t first, std::span<const double> values) const;
    void draw_variances(std::size_t first, std::span<double> variances, Random& random) const;
    void draw_variances_given(std::size_t first, std::span<const double> values, std::span<double> variances,
                              Random& random) const;

private:
    // Calls use(i, offset, count) for each stretch of one law, where i = first + offset.
    void for_each_stretch(std::size_t first, std::size_t count, auto use) const;

    std::vector<const StandardLaw*> laws_;
    std::vector<const MixingLaw*> mixings_;
    std::vector<std::size_t> stretch_of_;
    std::vector<std::size_t> stretch_ends_;
};

// What θ fixes.
struct Terms {
    std::vector<double> step_scales; // any may be 0 or negative
    std::vector<double> values;
    std::vector<double> noise_scales;
};

struct Variances {
    std::vector<double> steps; // V
    std::vector<double> data;  // W
};

struct Path {
    Path(LinearModelRef linear_model, const MarkovPath& path);

    std::size_t size() const { return latents.size(); }
    bool returns() const { return return_from < size(); }
    IndexRange data_of(std::size_t begin, std::size_t end) const {
        return {first_datum[begin], first_datum[end] - first_datum[begin]};
    }

    void read(const Conditions& conditions, Terms& terms) const;
    Variances unit_variances() const;
    std::vector<double> positions(const Terms& terms, std::span<const double> steps) const;
    // ε, where `positions` is x.
    void noises(const Terms& terms, std::span<const double> positions, std::span<double> out) const;
    void to_model_order(std::span<const double> steps, std::span<double> model_latents) const;

    LinearModelRef model;
    std::vector<std::size_t> latents;
    std::vector<double> gains;
    LawList step_laws;
    LawList untied_step_laws; // the same, but the flat step to x[0] is a very wide normal one
    bool first_is_mean = false;
    std::size_t return_from = 0;

    // The data in order of their steps. Those from first_datum[size()] on see nothing: their x is 0.
    std::vector<std::size_t> data;
    std::vector<std::size_t> first_datum;
    std::vector<double> inverse_weights;
    LawList noise_laws;

private:
    LawRef normal_;
};

} // namespace bip::markov
