// Decides whether the Markov kernel applies, and runs its rounds.
#include "runtime/kernels/markov/kalman_solver.hpp"
#include "runtime/kernels/markov/walker.hpp"

#include <fmt/core.h>

#include <utility>

namespace bip {
namespace markov {
namespace {

// Warm-up has five rounds. In the first two the chains settle, so they say little about mixing or about θ.
constexpr std::size_t settling_rounds = 2;

class MarkovKernel final : public Kernel {
public:
    explicit MarkovKernel(Path path) : path_(std::move(path)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        const std::size_t size = path_.size() + path_.data.size();
        const std::size_t draws = total.value_or(std::clamp(800'000 / size, 100UZ, 400UZ));
        const std::size_t eighth = draws / 8;
        return {eighth, eighth, 2 * eighth, 2 * eighth, draws - 6 * eighth};
    }

    Chain start(Random& random) const override { return Walker::start(path_, random); }

    void advance(std::span<Lane> group, const Round& round) const override {
        const std::size_t size = path_.model->state_size;
        for (Lane& lane : group) {
            Walker walker(path_, *lane.chain, lane.random);
            if (round.warm_up) {
                if (round.number <= settling_rounds)
                    walker.search();
                walker.learn(round.draws);
            } else {
                for (std::size_t draw = 0; draw < round.draws; ++draw) {
                    for (std::size_t skipped = 0; skipped < round.thinning; ++skipped)
                        walker.advance();
                    walker.write_state(lane.states.subspan(draw * size, size));
                }
            }
            walker.save();
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        const CarriedLayout layout(path_);
        // Chains that carry two readings take each in turn, so that R-hat shows the doubt.
        bool takes_second = false;
        for (Chain& chain : chains) {
            if (chain.carried.size() > layout.size && !std::exchange(takes_second, !takes_second))
                std::ranges::copy(std::span(chain.carried).subspan(layout.size), chain.carried.begin());
            chain.carried.resize(layout.size);
        }
        HyperMoves::pool(chains, path_.model->hyper_count, layout.moves_given_positions);
        HyperMoves::pool(chains, path_.model->hyper_count, layout.moves_given_variances);

        const auto saved_aim = [&](Chain& chain) { return std::span(chain.carried).subspan(layout.aim); };
        Aim aim(path_, saved_aim(chains.front()));
        for (Chain& chain : chains.subspan(1))
            aim.merge(Aim(path_, saved_aim(chain)));
        aim.set_tension();
        if (finished.number >= settling_rounds)
            aim.set_effort();
        aim.forget();
        for (Chain& chain : chains.subspan(1))
            std::ranges::copy(saved_aim(chains.front()), saved_aim(chain).begin());
    }

    std::string description() const override {
        return fmt::format(
            "sweeps along a path of {} steps that update its variances with the path integrated "
            "out, shifts of runs of steps, and exact draws of the path by Kalman's filter",
            path_.size());
    }

private:
    Path path_;
};

std::optional<std::string> obstacle(const LinearModel& model, const MarkovPath& path) {
    const auto is_mixture = [](const LawRef& law) { return law->is_normal() || law->mixing() != nullptr; };
    if (path.latents.empty())
        return "the path has no steps";
    if (model.matrix_varies)
        return "the forward map depends on a hyperparameter";
    if (!std::ranges::all_of(model.laws, is_mixture))
        return "the law of the steps is not a mixture of normals in closed form";
    if (std::ranges::any_of(model.laws, [](const LawRef& law) { return law->mass_at_zero() > 0; }))
        return "the law of the steps has an atom";
    if (!std::ranges::all_of(model.noise_laws, is_mixture))
        return "the law of the noise is not a mixture of normals in closed form";
    if (model.zero_sums.size() + (path.first_is_mean ? 1 : 0) > 1)
        return "more than one condition ties the path together";
    return std::nullopt;
}

} // namespace
} // namespace markov

KernelOrReason markov_kernel(const LinearModelRef& model, const MarkovPath& path) {
    if (const auto reason = markov::obstacle(*model, path))
        return std::unexpected(*reason);
    markov::Path ordered(model, path);
    if (ordered.first_is_mean && ordered.data_of(0, ordered.size()).size == 0)
        return std::unexpected("the path's prior is on its mean, and no datum sees it");
    if (ordered.step_laws.all_normal() && ordered.noise_laws.all_normal())
        return gaussian::marginal_kernel(model, markov::kalman_solver(std::move(ordered)));
    return std::make_shared<const markov::MarkovKernel>(std::move(ordered));
}

} // namespace bip
