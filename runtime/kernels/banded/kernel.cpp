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

// A log weight of variance s is accepted with a chance of about 2 Φ(−√(s / 2)).
std::size_t best_width(std::span<const double> scatters) {
    const auto merit = [&](std::size_t width) {
        return std::pow(normal_cdf(-std::sqrt(std::abs(scatters[width]) / 2)), 3) / step_cost(width);
    };
    std::size_t best = scatters.size() - 1;
    for (std::size_t width = best; width > 0 && scatters[width] < 0.2; --width)
        best = merit(width) > merit(best) ? width : best;
    return best;
}

// A step whose leverage swings lies between explanations of the data.
double passes_for(double leverage, double squared_leverage) {
    const double swing = squared_leverage - leverage * leverage;
    if (swing > 0.1)
        return 4;
    return swing > 0.05 ? 2 : 1;
}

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
        Chain all = chains.front();
        const Carried pooled(problem_, all);
        std::ranges::fill(pooled.tallies, 0);
        for (Chain& chain : chains)
            add_scaled(pooled.tallies, 1 / static_cast<double>(chains.size()),
                       Carried(problem_, chain).tallies);
        for (Chain& chain : chains) {
            const Carried own(problem_, chain);
            *own.width = static_cast<double>(best_width(pooled.scatters));
            std::ranges::transform(pooled.leverages, pooled.squared_leverages, own.passes.begin(),
                                   passes_for);
        }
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
