// The site kernel, as a run sees it.
#include "runtime/kernels/costed.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/kernels/sites/contest.hpp"
#include "runtime/kernels/sites/walk.hpp"

#include <fmt/core.h>

namespace bip::sites {
namespace {

constexpr double aimed_correlation = 0.5; // between one iteration and the next
constexpr std::size_t most_watched = 1024;
constexpr double most_iteration_cost = 2e8;
constexpr std::size_t most_steps = 45;

class SiteKernel final : public CostedKernel {
public:
    explicit SiteKernel(Problem problem)
        : problem_(std::move(problem)), watched_(scattered_places(problem_.size(), most_watched)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        const std::size_t rounds = problem_.model->hyper_count == 0 ? 5 : 10;
        const std::size_t iterations = total.value_or(20 * (rounds + 1));
        std::vector<std::size_t> lengths(rounds, iterations / (rounds + 1));
        lengths.front() = iterations - (rounds - 1) * lengths.back();
        return lengths;
    }

    Chain start(Random& random) const override {
        Chain chain;
        first_state(problem_, random).save(chain);
        return chain;
    }

    std::size_t widest_group() const override { return lanes; }

    void advance(std::span<Lane> group, const Round& round) const override {
        walk(problem_, group, round, watched_);
    }

    // An iteration is made long enough to be worth keeping.
    void pool(std::span<Chain> chains, const Round& finished) const override {
        std::vector<Carried> states;
        for (const Chain& chain : chains)
            states.push_back(Carried::of(chain));
        auto steps = static_cast<double>(states.front().steps);
        if (const std::vector<double> all = watched_correlations(states);
            !all.empty() && finished.number > 0) {
            const double slow = std::clamp(all[all.size() * 9 / 10], 0.01, 0.99);
            steps *= std::clamp(std::log(aimed_correlation) / std::log(slow), 0.5, 3.0);
        }
        // A few of such sites are far slower than the rest, and a step costs less than keeping a draw does.
        if (!problem_.is_convex())
            steps = std::max(steps, 3.0);
        const double affordable = most_iteration_cost / (sweeps_in_a_step * problem_.sweep_cost());
        const std::size_t odd =
            std::min(static_cast<std::size_t>(std::min(steps, affordable)) | 1U, most_steps);
        for (std::size_t i = 0; i < chains.size(); ++i) {
            states[i].steps = odd;
            states[i].watch = {};
            states[i].save(chains[i]);
        }
    }

    double iteration_cost(const Chain& chain) const override {
        return static_cast<double>(Carried::of(chain).steps * sweeps_in_a_step) * problem_.sweep_cost() /
               lanes;
    }

    std::string description() const override {
        return fmt::format("sweeps that reflect each of {} sites in turn, on {} runs of a sparse matrix{}",
                           problem_.size(), problem_.columns.runs(),
                           other_unknowns("; slice steps on", *problem_.model));
    }

private:
    Problem problem_;
    std::vector<std::size_t> watched_;
};

} // namespace
} // namespace bip::sites

namespace bip {

KernelOrReason site_kernel(SiteModel model, SiteStanding standing) {
    const bool is_wanted = standing == SiteStanding::asked_for || !model.lattices.empty();
    auto problem = sites::prepare(std::move(model), is_wanted ? HUGE_VAL : 0.25);
    if (!problem)
        return std::unexpected(std::move(problem.error()));
    if (!is_wanted && !(standing == SiteStanding::rivalled ? sites::beats_collapsed(*problem)
                                                           : sites::beats_general(*problem)))
        return std::unexpected("the forward map's columns are too much alike");
    return std::make_shared<const sites::SiteKernel>(*std::move(problem));
}

} // namespace bip
