// Decides whether the Gaussian kernel applies, and which solver costs less.
#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/linear_facts.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace gaussian {
namespace {

constexpr double most_entries = 0x1p27; // of the matrix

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

    return gaussian::marginal_kernel(model, gaussian::cheaper_solver(std::move(*structure)));
}

} // namespace bip
