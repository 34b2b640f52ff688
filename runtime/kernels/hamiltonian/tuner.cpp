// Warm-up runs NUTS, whose paths also show how long a static one should be.
#include "runtime/kernels/hamiltonian/climb.hpp"
#include "runtime/kernels/hamiltonian/path_mover.hpp"
#include "runtime/kernels/hamiltonian/survey.hpp"

namespace bip::hamiltonian {
namespace {

class Tuner final : public PathMover {
public:
    Tuner(const BlockGraph& graph, ChartRef chart, const BaseMetric& base, const ProgramRef& setting,
          const Tuning& tuning, const Stage& stage)
        : PathMover(graph, chart, base, tuning, stage.is_fresh, true), graph_(&graph),
          chart_(std::move(chart)), base_(&base), tuning_(tuning), stage_(stage), step_(tuning.dials->step) {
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

protected:
    // Warm-up follows a stand-in's own density, and notes how often the exact one would object.
    bool passes(double log_ratio, Random&) override {
        ++tuning_.tally->screenings;
        tuning_.tally->refusals -= std::expm1(std::min(log_ratio, 0.0));
        return true;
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

} // namespace

std::unique_ptr<Mover> tuner(const BlockGraph& graph, ChartRef chart, const BaseMetric& base,
                             const ProgramRef& setting, const Tuning& tuning, const Stage& stage) {
    return std::make_unique<Tuner>(graph, std::move(chart), base, setting, tuning, stage);
}

} // namespace bip::hamiltonian
