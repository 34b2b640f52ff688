// Decides whether the Gaussian kernel applies, and which solver costs less.
#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/linear_facts.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace gaussian {
namespace {

constexpr double most_entries = 0x1p27; // of the matrix

// The solvers keep about 14 digits of the widest column, in units of the noise, and would lose the others
// beside a prior that is meant as flat. Where the noise is unknown, only the data's size can show that.
bool has_flat_prior(const Structure& structure) {
    const LinearModel& model = *structure.model;
    const auto conditioner = model.conditioner();
    Random random(0);
    const Conditions at = conditioner->conditions(possible_hyper(model, *conditioner, random).hyper);
    double widest = 0;
    double greatest_datum = 0;
    for (std::size_t i = 0; i < model.data.size(); ++i) {
        greatest_datum = std::max(greatest_datum, std::abs(structure.residuals[i]) / at.noise_scales[i]);
        for (std::size_t j = 0; j < model.laws.size(); ++j)
            if (model.scale_groups[j] == LinearModel::fixed)
                widest =
                    std::max(widest, std::abs(structure.matrix(i, j) * at.scales[j]) / at.noise_scales[i]);
    }
    if (std::ranges::all_of(model.noise_groups, [](int group) { return group == LinearModel::fixed; }))
        return widest > std::max(1e12, 1e4 * greatest_datum);
    return greatest_datum > 0 && widest > 1e8 * greatest_datum;
}

std::unique_ptr<Solver> cheaper_solver(Structure structure) {
    const double evaluations = structure.model->hyper_count == 0 ? 1 : 5000;
    const auto total = [&](const Cost& cost) {
        return cost.set_up + evaluations * cost.evaluation + 2000 * cost.draw;
    };
    const std::optional<Cost> spectral = spectral_cost(structure);
    if (spectral && total(*spectral) <= total(dense_cost(structure)))
        return spectral_solver(std::move(structure));
    return dense_solver(std::move(structure));
}

} // namespace
} // namespace gaussian

KernelOrReason gaussian_kernel(const LinearModelRef& model) {
    if (!are_normal(model->laws))
        return std::unexpected("the prior is not normal");
    if (!are_normal(model->noise_laws))
        return std::unexpected("the noise is not normal");
    if (static_cast<double>(model->data.size()) * static_cast<double>(model->laws.size()) >
        gaussian::most_entries)
        return std::unexpected(fmt::format("{} data by {} latents is over the limit of {} matrix entries",
                                           model->data.size(), model->laws.size(), gaussian::most_entries));

    std::optional<gaussian::Structure> structure = gaussian::find_structure(model);
    if (!structure)
        return std::unexpected("the model is undefined at every draw from the prior that was tried");
    if (!model->matrix_varies &&
        !std::ranges::all_of(structure->matrix.values, [](double entry) { return std::isfinite(entry); }))
        return std::unexpected("the forward map is not finite");
    if (!model->matrix_varies && gaussian::has_flat_prior(*structure))
        return std::unexpected("a prior is too wide beside the data and the noise for double precision");

    return gaussian::marginal_kernel(model, gaussian::cheaper_solver(std::move(*structure)));
}

} // namespace bip
