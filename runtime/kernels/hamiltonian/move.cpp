// The move, and its paths once warm-up is over.
#include "runtime/kernels/hamiltonian/hamiltonian.hpp"
#include "runtime/kernels/hamiltonian/path_mover.hpp"
#include "runtime/kernels/hamiltonian/survey.hpp"

namespace bip {
namespace hamiltonian {
namespace {

enum class Length : std::uint8_t { until_turning, fixed };

class Sampler final : public PathMover {
public:
    Sampler(const BlockGraph& graph, const ChartRef& chart, const BaseMetric& base, const Tuning& tuning,
            Length length)
        : PathMover(graph, chart, base, tuning, false, tuning.dials->is_stand_in_proved != 0),
          dials_(*tuning.dials), length_(length), most_doublings_(graph.most_doublings),
          angle_(angle_of(dials_.step)) {}

    void step(Walk& walk) override {
        if (!arrive(walk))
            return;
        Integrator::launch(here, *walk.random);
        const Path path = next_path(*walk.random);
        ++walk.counts->proposals;
        walk.counts->accepted += follow(path, walk) ? 1 : 0;
        walk.counts->divergences += path.last == Link::diverged ? 1 : 0;
    }

private:
    // Among walls and cliffs, one path in eight has far shorter steps, so that no corner holds a chain. A
    // static path of few steps is nearly a rotation, and its angle is kept near the best, a right one.
    Path next_path(Random& random) {
        const bool is_careful = dials_.meets_walls != 0 && random.below(8) == 0;
        if (length_ == Length::until_turning && !is_careful)
            return paths.until_turning(here, jittered(dials_.step, random), dials_.least_duration,
                                       most_doublings_, random);
        const double spread = dials_.duration < 4 * angle_ ? 0.5 : 1;
        const double duration = dials_.duration * (1 + spread * (random.uniform() - 0.5));
        const double steps = std::max(std::floor(duration / angle_ + 0.85), 1.0);
        const double step = 2 * std::tan(std::min(duration / steps, 1.15 * angle_) / 2);
        return paths.fixed(here, is_careful ? step * std::pow(100, -random.uniform()) : step,
                           static_cast<std::size_t>(steps));
    }

    Dials dials_;
    Length length_;
    int most_doublings_;
    double angle_; // of a step
};

class HamiltonianMove final : public Move {
public:
    HamiltonianMove(PosteriorRef posterior, Block block, Length length)
        : graph_(std::move(posterior), std::move(block)), base_(graph_), setting_(setting_program(graph_)),
          length_(length) {}

    std::vector<double> first_tuning() const override { return Tuning::first(graph_); }
    std::vector<std::size_t> warm_up_rounds() const override { return warm_up_lengths(); }

    std::unique_ptr<Mover> mover(std::span<double> numbers, const Round& round) const override {
        const Tuning tuning(graph_, numbers);
        if (round.warm_up)
            return tuner(graph_, chart_of(tuning.choices), base_, setting_, tuning,
                         Stage(graph_, *tuning.dials, round));
        return std::make_unique<Sampler>(graph_, chart_of(tuning.choices), base_, tuning, length_);
    }

    void pool(std::span<const std::span<double>> numbers, const Round& finished) const override {
        std::vector<Tuning> tunings;
        for (const std::span<double> own : numbers)
            tunings.emplace_back(graph_, own);
        pool_tunings(graph_, tunings, finished);
    }

    std::string description() const override {
        return (length_ == Length::fixed ? "static Hamiltonian paths in " : "no-U-turn paths in ") +
               unknowns_in(*graph_.posterior, graph_.block);
    }

private:
    // The choices seldom change, so the last chart is kept.
    ChartRef chart_of(const Choices& choices) const {
        const std::scoped_lock lock(mutex_);
        if (!chart_ || !std::ranges::equal(chart_->chosen, choices.all))
            chart_ = std::make_shared<const Chart>(graph_, choices);
        return chart_;
    }

    BlockGraph graph_;
    BaseMetric base_;
    ProgramRef setting_;
    Length length_;
    mutable std::mutex mutex_;
    mutable ChartRef chart_;
};

} // namespace
} // namespace hamiltonian

MoveRef nuts_move(PosteriorRef posterior, Block block) {
    using namespace hamiltonian;
    return std::make_shared<HamiltonianMove>(std::move(posterior), std::move(block), Length::until_turning);
}

MoveRef hmc_move(PosteriorRef posterior, Block block) {
    using namespace hamiltonian;
    return std::make_shared<HamiltonianMove>(std::move(posterior), std::move(block), Length::fixed);
}

} // namespace bip
