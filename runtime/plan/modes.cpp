#include "runtime/plan/modes.hpp"

#include "runtime/kernels/general/flips.hpp"
#include "runtime/kernels/general/slices.hpp"
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/mode_survey.hpp"
#include "runtime/kernels/tempered/tempered.hpp"
#include "runtime/plan/split.hpp"

namespace bip {
namespace {

// Particles meet modes of all widths under one tuning. In a few dimensions slices take that in their stride,
// where Hamiltonian paths would crawl at the pace of the narrowest.
MoveRef particle_move(const PosteriorRef& posterior) {
    constexpr std::size_t most_for_slices = 4;
    return posterior->size() <= most_for_slices ? slice_move(posterior, posterior->all())
                                                : best_sweep(posterior).move;
}

KernelRef smc_of(const PosteriorRef& posterior) {
    return smc_kernel(posterior, particle_move, blocks_of(*posterior).rough.empty());
}

// Its log density is convex far out, so it prefers one large residual to two that share it.
bool forgives_outliers(const LawRef& law) {
    return law->log_density(10) + law->log_density(30) > 2 * law->log_density(20) + 1e-6;
}

} // namespace

KernelOrReason tempered_kernel(const PosteriorRef& posterior) {
    if (!posterior->model->start.position.empty())
        return std::unexpected("its populations start from the prior, so it has no use for --init");
    return smc_of(posterior);
}

KernelRef exploring_sweep(const PosteriorRef& posterior, const Sweep& sweep) {
    if (posterior->model->observations.empty())
        return sweep_kernel(posterior, sweep.move);
    if (sweep.crosses_modes)
        return restarting_kernel(posterior, sweep.move);
    return with_tempering(mode_kernel(posterior, sweep.move, blocks_of(*posterior).rough.empty()),
                          [posterior] { return smc_of(posterior); });
}

KernelRef guarded(KernelRef kernel, const std::shared_ptr<const DiscreteModel>& model) {
    return with_tempering(std::move(kernel), [model] { return smc_of(posterior_of(model)); });
}

bool has_unordered_entries(const std::shared_ptr<const DiscreteModel>& model, const LinearModel& linear) {
    return (linear.offsets_vary || linear.matrix_varies) && linear.hyper_count > 2 &&
           linear.state_size <= most_hyperparameters && Flips(posterior_of(model)).has_exchanges();
}

bool is_better_explored(const LinearModel& model) {
    return (model.offsets_vary && model.state_size <= most_hyperparameters) ||
           (model.state_size <= few_dimensions && std::ranges::any_of(model.noise_laws, forgives_outliers));
}

} // namespace bip
