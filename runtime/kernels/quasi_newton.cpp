#include "runtime/kernels/quasi_newton.hpp"

#include <cmath>
#include <ranges>

namespace bip {
namespace {

struct Point {
    Buffer place;
    Buffer gradient;
    double value = 0;
};

// Brackets a step that meets Wolfe's conditions. Failing that, `best` is the best that lowers the value, or
// the start. `trial` is workspace.
void line_search(const Point& start, const Buffer& direction, const Objective& objective, Point& best,
                 Point& trial) {
    constexpr int most_trials = 40;
    const double slope = dot(start.gradient, direction);
    best = start;
    double too_short = 0;
    double too_long = 0;
    double length = 1;
    for (int tried = 0; tried < most_trials && slope < 0; ++tried) {
        trial.place = start.place;
        add_scaled(trial.place, length, direction);
        trial.value = objective(trial.place, trial.gradient);
        const double slope_there = dot(trial.gradient, direction);
        if (std::isfinite(trial.value + slope_there) && trial.value <= start.value + 1e-4 * length * slope) {
            std::swap(best, trial);
            if (slope_there >= 0.9 * slope || too_long > 0)
                break;
            too_short = length;
        } else {
            too_long = length;
        }
        length = too_long > 0 ? too_short + 0.3 * (too_long - too_short) : 4 * length;
    }
}

} // namespace

void Secants::add(std::span<const double> step, std::span<const double> change) {
    constexpr std::size_t memory = 12;
    if (all_.size() < memory)
        all_.emplace_back();
    else
        std::ranges::rotate(all_, all_.begin() + 1);
    Secant& secant = all_.back();
    secant.step.assign_range(step);
    secant.change.assign_range(change);
    secant.curvature = dot(secant.step, secant.change);
    if (!(secant.curvature > 0) || !std::isfinite(dot(secant.change, secant.change)))
        all_.clear();
}

// The two-loop recursion.
void Secants::find_direction(const Buffer& gradient, Buffer& direction) {
    direction = gradient;
    for (Secant& secant : all_ | std::views::reverse) {
        secant.weight = dot(secant.step, direction) / secant.curvature;
        add_scaled(direction, -secant.weight, secant.change);
    }
    const double scale = all_.empty() ? 1 / std::max(std::sqrt(dot(gradient, gradient)), 1.0)
                                      : all_.back().curvature / dot(all_.back().change, all_.back().change);
    for (double& entry : direction)
        entry *= -scale;
    for (const Secant& secant : all_)
        add_scaled(direction, -secant.weight - dot(secant.change, direction) / secant.curvature, secant.step);
}

Objective objective_of(std::vector<Value> inputs, Value value) {
    return [evaluator = evaluator_of({.varying = std::move(inputs), .wanted = {std::move(value)}})](
               std::span<const double> point, std::span<double> gradient) mutable {
        evaluator.run(point);
        evaluator.pull_back(0, std::array{1.0}, gradient);
        return evaluator.output(0).front();
    };
}

double descend(std::span<double> point, const Objective& objective, std::size_t most_steps,
               double least_gain) {
    Point here{Buffer(std::from_range, point), Buffer(point.size())};
    here.value = objective(here.place, here.gradient);
    Point next = here;
    Point trial = here;
    Buffer direction;
    Secants secants;
    int stalls = 0;
    for (std::size_t step = 0; step < most_steps && stalls < 2 && std::isfinite(here.value); ++step) {
        secants.find_direction(here.gradient, direction);
        line_search(here, direction, objective, next, trial);
        stalls = here.value - next.value <= least_gain ? stalls + 1 : 0;
        std::ranges::transform(next.place, here.place, trial.place.begin(), std::minus());
        std::ranges::transform(next.gradient, here.gradient, trial.gradient.begin(), std::minus());
        secants.add(trial.place, trial.gradient);
        std::swap(here, next);
    }
    std::ranges::copy(here.place, point.begin());
    return here.value;
}

} // namespace bip
