// The banded kernel, as a run sees it.
#include "runtime/kernels/banded/banded.hpp"
#include "runtime/kernels/banded/factor.hpp"
#include "runtime/kernels/banded/walk.hpp"
#include "runtime/kernels/collapsed/tuning.hpp"
#include "runtime/kernels/costed.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/laws/special.hpp"

#include <fmt/core.h>

namespace bip::banded {
namespace {

class BandedKernel final : public CostedKernel {
public:
    explicit BandedKernel(Problem problem) : problem_(std::move(problem)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return collapsed::warm_up_lengths(total.value_or(problem_.model->hyper_count == 0 ? 50 : 200));
    }

    Chain start(Random& random) const override { return starting_chain(problem_, random); }

    std::size_t widest_group() const override { return lanes; }

    void advance(std::span<Lane> group, const Round& round) const override { walk(problem_, group, round); }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        HyperMoves::pool(chains, problem_.model->hyper_count, 0);
        if (finished.number == 0)
            return;
        std::vector<double> scatters(problem_.band.columns);
        for (Chain& chain : chains)
            add_scaled(scatters, 1 / static_cast<double>(chains.size()), Carried(problem_, chain).scatters);
        // A log weight of variance s is accepted with a chance of about 2 Φ(−√(s / 2)).
        const auto merit = [&](std::size_t width) {
            return std::pow(normal_cdf(-std::sqrt(std::abs(scatters[width]) / 2)), 3) / step_cost(width);
        };
        std::size_t best = problem_.full_width();
        for (std::size_t width = best; width > 0 && scatters[width] < 0.2; --width)
            best = merit(width) > merit(best) ? width : best;
        for (Chain& chain : chains)
            *Carried(problem_, chain).width = static_cast<double>(best);
    }

    double iteration_cost(const Chain& chain) const override {
        Chain copy = chain;
        return static_cast<double>(problem_.nodes() * (1 + problem_.model->hyper_count)) *
               step_cost(static_cast<std::size_t>(*Carried(problem_, copy).width)) / 15;
    }

    std::string description() const override {
        return fmt::format(
            "Gibbs moves of {} prior variances{}, in sweeps along a path that is integrated out, "
            "and an exact correction.",
            problem_.sites.size(), other_unknowns(" and", *problem_.model));
    }

private:
    Problem problem_;
};

} // namespace
} // namespace bip::banded

namespace bip {

KernelOrReason banded_kernel(const LinearModelRef& model, const MarkovPath& path, const Sparse& sight,
                             bool is_wanted) {
    auto problem = banded::prepare(model, path, sight, is_wanted);
    if (!problem)
        return std::unexpected(std::move(problem.error()));
    return std::make_shared<const banded::BandedKernel>(*std::move(problem));
}

} // namespace bip
