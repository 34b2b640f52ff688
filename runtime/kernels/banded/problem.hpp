// What all chains share: the likelihood as a quadratic in the path's nodes x,
//
//     log likelihood = level · (pulls · x − xᵀ H x / 2 − data_squares / 2) + data count · log(level) / 2,
//
// where H is banded and `level` is the precision of the first datum's noise.
#pragma once

#include "runtime/kernels/banded/lottery.hpp"
#include "runtime/kernels/collapsed/mixtures.hpp"
#include "runtime/operators/operator.hpp"

#include <map>

namespace bip::banded {

// Step t leads from node t to node t + 1, and is gain · scale · ξ for its latent.
struct Step {
    std::size_t latent = 0;
    double gain = 0;
    const collapsed::Mixture* mixture = nullptr; // null if the latent is normal
    const Lottery* lottery = nullptr;
};

struct Problem : collapsed::Mixtures {
    LinearModelRef model;
    std::vector<Step> steps;
    std::optional<Step> mean; // gives the mean of the nodes; without it, node 0 is 0
    bool is_tied = false;     // the last node is 0 too

    std::map<const collapsed::Mixture*, Lottery> lotteries;

    Matrix band; // (i, d) holds H(i, i + d)
    std::vector<double> pulls;
    std::vector<double> row_sums;  // of H
    std::vector<double> strengths; // about the same, of its entries' sizes
    double data_squares = 0;
    double greatest_datum = 0;

    std::size_t nodes() const { return steps.size() + 1; }
    bool is_noise_known() const { return model->noise_groups.front() == LinearModel::fixed; }
    std::size_t full_width() const { return band.columns - 1; }
    // The least width, from 1 up, that leaves out no more than this share of H.
    std::size_t width_leaving(double share) const;
    // Whether sums of the data's squares keep enough digits under such noise.
    bool keeps_digits(double level) const { return level * greatest_datum * greatest_datum < 1e11; }
};

inline double level_of(const Conditions& conditions) {
    return 1 / (conditions.noise_scales.front() * conditions.noise_scales.front());
}

// The work of an effective draw for each step, in the units of collapsed::draw_cost.
double step_cost(std::size_t width);

std::expected<Problem, std::string> prepare(const LinearModelRef& model, const MarkovPath& path,
                                            const Sparse& sight, bool is_wanted);

} // namespace bip::banded
