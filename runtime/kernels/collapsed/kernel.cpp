// The collapsed kernel, as a run sees it.
#include "runtime/kernels/collapsed/tuning.hpp"
#include "runtime/kernels/collapsed/walker.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/kernels/tuned.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

class CollapsedKernel final : public Kernel {
public:
    explicit CollapsedKernel(collapsed::Problem problem) : problem_(std::move(problem)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        return collapsed::warm_up_lengths(total.value_or(problem_.model->hyper_count == 0 ? 100 : 200));
    }

    Chain start(Random& random) const override { return collapsed::starting_chain(problem_, random); }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group) {
            collapsed::Walker walker(problem_, *lane.chain, lane.random);
            if (!round.warm_up)
                walker.sample(round, lane.states);
            else if (round.number == 0)
                walker.settle(round.draws);
            else
                walker.warm_up(round.draws);
        }
    }

    void pool(std::span<Chain> chains, const Round&) const override {
        collapsed::pool_tuning(problem_, chains);
        HyperMoves::pool(chains, problem_.model->hyper_count, 0);
    }

    std::string description() const override {
        return fmt::format("Gibbs moves of {} prior variances{}, with {} coefficients integrated out under a "
                           "map of rank {}, and an exact correction.",
                           problem_.sites.size(), other_unknowns(" and", *problem_.model),
                           problem_.latent_count(), problem_.full_rank());
    }

private:
    collapsed::Problem problem_;
};

} // namespace

KernelOrReason collapsed_kernel(const LinearModelRef& model) {
    return collapsed::prepare(model).transform([](collapsed::Problem problem) -> KernelRef {
        return std::make_shared<CollapsedKernel>(std::move(problem));
    });
}

} // namespace bip
