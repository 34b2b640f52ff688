// What all chains share: the model in a basis that puts the most telling combinations of the data first.
// With the data in units of a reference noise, A becomes basisᵀ · rotated.
#pragma once

#include "runtime/kernels/collapsed/fit_error.hpp"
#include "runtime/kernels/collapsed/rung_sampler.hpp"
#include "runtime/kernels/linear_model.hpp"

namespace bip::collapsed {

// A law that is not normal, and the latents that have it.
struct Mixture {
    LawRef law;
    RungSampler rungs;
    FitError error;
    std::vector<std::size_t> sites;
};

struct Problem {
    static constexpr std::size_t neighbour_count = 64;

    LinearModelRef model;
    std::vector<double> noise_units; // the noise scales at a typical θ
    Matrix basis;                    // orthonormal rows, as long as the data
    Matrix rotated;                  // a row for each of those, a column for each latent
    Matrix columns;                  // its transpose, with padded rows
    std::vector<IndexRange> zero_sums;
    bool noise_is_normal = true;
    bool scales_vary = false;
    bool has_means = false; // some ladder's rungs do

    std::vector<std::unique_ptr<Mixture>> mixtures;
    std::vector<const Mixture*> mixture_of; // each latent's; null where its variance stays 1
    std::vector<std::size_t> sites;         // the latents that have one
    // For each site, those of its law whose columns are most nearly parallel to its own, nearest first.
    std::vector<std::vector<std::size_t>> neighbours;
    std::vector<double> closeness; // |cosine| with the nearest of them

    std::size_t latent_count() const { return mixture_of.size(); }
    std::size_t full_rank() const { return basis.rows; }
};

std::expected<Problem, std::string> prepare(const LinearModelRef& model);

} // namespace bip::collapsed
