#include "runtime/kernels/hamiltonian/climb.hpp"
#include "runtime/kernels/hamiltonian/curvature.hpp"
#include "runtime/kernels/hamiltonian/hamiltonian.hpp"
#include "runtime/kernels/hamiltonian/paths.hpp"
#include "runtime/kernels/hamiltonian/survey.hpp"
#include "runtime/kernels/hamiltonian/tuning.hpp"

#include <mutex>
#include <utility>

namespace bip {
namespace hamiltonian {
namespace {

enum class Length : std::uint8_t { until_turning, fixed };

// It is found when it is first needed, which it is not by tempered particles.
class BaseMetric {
public:
    explicit BaseMetric(const BlockGraph& graph) : graph_(&graph) {}

    const std::optional<Curvature>& get(const ChartRef& of_noise, const Tuning& tuning) const {
        const std::scoped_lock lock(mutex_);
        if (!is_sought_)
            curvature_ = curvature_of(*graph_, of_noise, tuning.most_directions());
        is_sought_ = true;
        return curvature_;
    }

private:
    const BlockGraph* graph_;
    mutable std::mutex mutex_;
    mutable bool is_sought_ = false;
    mutable std::optional<Curvature> curvature_;
};

// What warm-up and sampling have in common.
class PathMover : public Mover {
public:
    PathMover(const BlockGraph& graph, const ChartRef& chart, const BaseMetric& base, const Tuning& tuning,
              bool is_plain)
        : density(graph, chart, tuning.bends), integrator(density, tuning.ellipsoid(), is_plain),
          paths(integrator, graph.size), here(graph.size) {
        if (tuning.dials->has_base != 0)
            integrator.metric().set_base(base.get(chart, tuning).value().metric);
    }

protected:
    // False if rounding has put the walk where there is no density; then it stays.
    bool arrive(const Walk& walk) {
        if (walk.power == power_ && std::ranges::equal(walk.position, position_))
            return true;
        density.enter(walk.position, walk.power, here.place);
        position_.clear();
        if (!integrator.settle(here))
            return false;
        position_.assign_range(walk.position);
        power_ = walk.power;
        return true;
    }

    // Moves the walk to the point chosen, which then changes places with the start.
    bool follow(const Path& path, Walk& walk) {
        walk.counts->not_finite += std::exchange(integrator.undefined_places, 0);
        if (path.reach == 0 || !density.leave(paths.chosen().place, walk.position))
            return false;
        std::swap(here, paths.chosen());
        walk.height = here.level.height;
        std::ranges::copy(walk.position, position_.begin());
        return true;
    }

    // No one length can then fall in step with a period of the motion.
    static double jittered(double step, Random& random) { return step * (0.85 + 0.3 * random.uniform()); }

    Density density;
    Integrator integrator;
    Paths paths;
    Point here;

private:
    Buffer position_; // that `here` stands for
    double power_ = 0;
};

class Sampler final : public PathMover {
public:
    Sampler(const BlockGraph& graph, const ChartRef& chart, const BaseMetric& base, const Tuning& tuning,
            Length length)
        : PathMover(graph, chart, base, tuning, false), dials_(*tuning.dials), length_(length),
          most_doublings_(graph.most_doublings), angle_(angle_of(dials_.step)) {}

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
                           static_cast<std::size_t>(steps), random);
    }

    Dials dials_;
    Length length_;
    int most_doublings_;
    double angle_; // of a step
};

// Warm-up runs NUTS, whose paths also show how long a static one should be.
class Tuner final : public PathMover {
public:
    Tuner(const BlockGraph& graph, ChartRef chart, const BaseMetric& base, const ProgramRef& setting,
          const Tuning& tuning, const Stage& stage)
        : PathMover(graph, chart, base, tuning, stage.is_fresh), graph_(&graph), chart_(std::move(chart)),
          base_(&base), tuning_(tuning), stage_(stage), step_(tuning.dials->step) {
        if (stage.surveys)
            survey_.emplace(graph, setting, tuning.survey);
    }

    void step(Walk& walk) override {
        if (stage_.paths_an_iteration > 0 && tuning_.tally->paths == 0 && arrive(walk)) {
            if (stage_.is_first && walk.power == 1)
                adopt_base(walk);
            if (is_far())
                go_to(climbed(*graph_, density, integrator.metric(), here.place, *walk.random), walk);
            find_step(*walk.random);
        }
        for (std::size_t made = 0; made < stage_.paths_an_iteration && arrive(walk); ++made)
            make_path(walk);
    }

private:
    // In a typical place, each entry of the force is about 1.
    bool is_far() const { return dot(here.force, here.force) > 100 + 20 * static_cast<double>(graph_->size); }

    void go_to(std::optional<Buffer> place, Walk& walk) {
        if (!place)
            return;
        paths.chosen().place = *std::move(place);
        if (integrator.settle(paths.chosen()))
            follow({.reach = 1}, walk);
    }

    void adopt_base(Walk& walk) {
        const std::optional<Curvature>& base = base_->get(chart_, tuning_);
        if (!base)
            return;
        tuning_.dials->has_base = 1;
        integrator.metric().set_base(base->metric);
        if (integrator.settle(here) && is_far())
            go_to(base->typical_place(density, here.place, *walk.random), walk);
    }

    // Corrects a step that a new metric or power has left far off.
    void find_step(Random& random) {
        constexpr int most_trials = 100;
        Integrator::launch(here, random);
        const double allowed = 1 - tuning_.dials->acceptance;
        int trials = 0;
        while (++trials < most_trials && 2 * step_ < longest_step &&
               integrator.error_of(here, 2 * step_) < allowed)
            step_ *= 2;
        while (++trials < most_trials && integrator.error_of(here, step_) > 10)
            step_ /= 2;
    }

    void make_path(Walk& walk) {
        if (survey_ && integrator.settle(here))
            survey_->start(density, walk.position);
        Integrator::launch(here, *walk.random);
        const double step = jittered(step_, *walk.random);
        const Dials& dials = *tuning_.dials;
        const bool is_longer =
            stage_.watches_mixing && dials.trial_duration > 0 && walk.random->below(2) == 0;
        const Path path =
            paths.until_turning(here, step, is_longer ? dials.trial_duration : dials.least_duration,
                                stage_.most_doublings, *walk.random);
        count(path, step);
        const bool has_moved = follow(path, walk);
        if (stage_.watches_mixing)
            tuning_.mixing.add((has_moved ? paths.chosen() : here).place, here.place, path.steps, is_longer);
        if (!has_moved)
            return;
        const double stride = keep_secant(paths.chosen());
        if (survey_ && integrator.settle(here))
            survey_->finish(density, walk.position, stride);
    }

    void count(const Path& path, double step) {
        Tally& tally = *tuning_.tally;
        const auto steps = static_cast<double>(path.steps);
        ++tally.paths;
        tally.steps += steps;
        tally.durations += static_cast<double>(path.reach) * angle_of(step);
        tally.divergences += path.last == Link::diverged ? 1 : 0;
        tally.walls += path.last == Link::wall ? 1 : 0;
        const double surplus = path.acceptances / steps - tuning_.dials->acceptance;
        step_ = std::min(step_ * std::exp(1.5 * surplus / std::sqrt(tally.paths + 3)), longest_step);
        tally.log_steps += std::log(step_);
    }

    // Turns the path's start into the differences from it. Returns their product, for each entry.
    double keep_secant(Point& start) {
        for (std::size_t i = 0; i < graph_->size; ++i)
            start.place[i] = here.place[i] - start.place[i];
        add_scaled(start.gradient, -1, here.gradient);
        add_scaled(start.force, -1, here.force);
        const double length = std::sqrt(dot(start.force, start.force) * dot(here.travelled, here.travelled));
        integrator.metric().to_base(here.travelled, start.place, start.gradient);
        if (std::isnormal(length))
            tuning_.add_secant(start, here, length);
        return std::abs(dot(start.place, start.gradient)) / static_cast<double>(graph_->size);
    }

    const BlockGraph* graph_;
    ChartRef chart_;
    const BaseMetric* base_;
    Tuning tuning_;
    Stage stage_;
    double step_;
    std::optional<Survey> survey_;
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
            return std::make_unique<Tuner>(graph_, chart_of(tuning.choices), base_, setting_, tuning,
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
