// The structure that the tuned kernels work on. Given a few hyperparameters θ, the model is linear:
//
//     data = offsets(θ) + A · (scales(θ) ∘ ξ) + noise_scales(θ) ∘ ε
//
// The latents ξ and the noises ε are independent, and each has a standard scale mixture of normals as its
// law. Any of the three counts may be 0.
#pragma once

#include "runtime/laws/law.hpp"
#include "runtime/operators/matrix.hpp"

#include <functional>

namespace bip {

// What θ fixes. The spans last until the next call of the Conditioner that made them.
struct Conditions {
    double log_prior = 0;                 // of θ, Jacobian included; −∞ where the model is undefined
    std::span<const double> scales;       // finite; any may be 0 or negative
    std::span<const double> offsets;      // finite
    std::span<const double> noise_scales; // finite and positive
};

// One thread's means of evaluating the model. Each coordinate of θ ranges over the whole line.
class Conditioner {
public:
    virtual ~Conditioner() = default;

    // The spans mean nothing if log_prior is −∞.
    virtual Conditions conditions(std::span<const double> hyper) = 0;
    // A, a row for each datum, at the θ last given to `conditions` (at any θ, unless `matrix_varies`).
    virtual Matrix matrix() = 0;
    virtual void draw_from_prior(Random& random, std::span<double> hyper) = 0;
    // Writes the model's state, which is what a chain logs.
    virtual void write_state(std::span<const double> hyper, std::span<const double> latents,
                             std::span<double> state) = 0;

    // The θ so far that were ruled out by a NaN. A kernel moves this to its chain's count.
    std::uint64_t not_finite = 0;
};

struct IndexRange {
    std::size_t begin = 0;
    std::size_t size = 0;
};

struct LinearModel {
    // Entries of one group are fixed numbers times one function of θ, known from the model's structure.
    // The groups of the scales and of the noise scales are numbered alike, from 1.
    static constexpr int fixed = 0;
    static constexpr int ungrouped = -1;

    std::size_t hyper_count = 0;
    std::size_t state_size = 0;
    std::vector<double> data;
    std::vector<LawRef> laws;       // one for each latent; equal laws are one object
    std::vector<LawRef> noise_laws; // one for each datum; likewise
    std::vector<int> scale_groups;  // one for each latent
    std::vector<int> noise_groups;  // one for each datum
    bool offsets_vary = false;
    bool matrix_varies = false;

    // The prior is conditioned on Σ ξ = 0 over each of these: the differences round a loop, or between
    // two zeros. Within a range, all laws and all scales are equal.
    std::vector<IndexRange> zero_sums;

    Buffer start; // of the latents, as the user gives it: empty, or NaN for those left to the sampler

    std::function<std::unique_ptr<Conditioner>()> conditioner;
};

using LinearModelRef = std::shared_ptr<const LinearModel>;

// A of a model whose prior is a path seen point by point. The path starts at 0 and adds one latent a step:
//
//     x[t] = x[t − 1] + gains[t] · scales[latents[t]] · ξ[latents[t]]
//
// and row i of A · (scales ∘ ξ) is weights[i] · x[seen[i]], or 0 if seen[i] is `nowhere`.
// A range of `zero_sums`, if there is one, makes the last steps of the path, with equal gains.
struct MarkovPath {
    static constexpr std::size_t nowhere = -1;

    std::vector<std::size_t> latents; // every latent of the model, once
    std::vector<double> gains;
    std::vector<std::size_t> seen; // in any order; a step may be seen often or never
    std::vector<double> weights;

    // If set, the first latent gives the mean of x over all steps, not x[0]; the others are its differences.
    bool first_is_mean = false;
};

} // namespace bip
