// What all chains share: the model in a basis that puts the most telling combinations of the data first.
// With the data in units of a reference noise, A becomes basisᵀ · rotated.
#pragma once

#include "runtime/kernels/collapsed/mixtures.hpp"

namespace bip::collapsed {

struct Problem : Mixtures {
    static constexpr std::size_t neighbour_count = 64;

    LinearModelRef model;
    std::vector<double> noise_units; // the noise scales at a typical θ
    Matrix basis;                    // orthonormal rows, as long as the data
    Matrix rotated;                  // a row for each of those, a column for each latent
    Matrix columns;                  // its transpose, with padded rows
    std::vector<IndexRange> zero_sums;
    bool noise_is_normal = true;
    bool scales_vary = false;

    // For each site, those of its law whose columns are most nearly parallel to its own, nearest first.
    std::vector<std::vector<std::size_t>> neighbours;
    std::vector<double> closeness; // |cosine| with the nearest of them

    std::size_t latent_count() const { return mixture_of.size(); }
    std::size_t full_rank() const { return basis.rows; }
};

std::expected<Problem, std::string> prepare(const LinearModelRef& model);

} // namespace bip::collapsed
