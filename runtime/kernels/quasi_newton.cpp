#include "runtime/kernels/quasi_newton.hpp"

#include <cmath>
#include <deque>
#include <ranges>

namespace bip {
namespace {

// A step, and the change of the gradient over it.
struct Secant {
    Buffer step;
    Buffer change;
    double curvature = 0; // step · change
    double weight = 0;
};

// The two-loop recursion: −H⁻¹ · gradient. With no secants, it is at most 1 long.
Buffer direction_from(std::deque<Secant>& secants, const Buffer& gradient) {
    Buffer direction = gradient;
    for (Secant& secant : secants | std::views::reverse) {
        secant.weight = dot(secant.step, direction) / secant.curvature;
        add_scaled(direction, -secant.weight, secant.change);
    }
    const double scale = secants.empty()
                             ? 1 / std::max(std::sqrt(dot(gradient, gradient)), 1.0)
                             : secants.back().curvature / dot(secants.back().change, secants.back().change);
    for (double& entry : direction)
        entry *= -scale;
    for (const Secant& secant : secants)
        add_scaled(direction, -secant.weight - dot(secant.change, direction) / secant.curvature, secant.step);
    return direction;
}

struct Point {
    Buffer place;
    Buffer gradient;
    double value = 0;
};

// Brackets a step that meets Wolfe's conditions. Failing that, the best that lowers the value, or the start.
Point line_search(const Point& start, const Buffer& direction, const Objective& objective) {
    constexpr int most_trials = 40;
    const double slope = dot(start.gradient, direction);
    Point best = start;
    Point trial = start;
    double too_short = 0;
    double too_long = 0;
    double length = 1;
    for (int tried = 0; tried < most_trials && slope < 0; ++tried) {
        trial.place = start.place;
        add_scaled(trial.place, length, direction);
        trial.value = objective(trial.place, trial.gradient);
        const double slope_there = dot(trial.gradient, direction);
        if (std::isfinite(trial.value + slope_there) && trial.value <= start.value + 1e-4 * length * slope) {
            best = trial;
            if (slope_there >= 0.9 * slope || too_long > 0)
                break;
            too_short = length;
        } else {
            too_long = length;
        }
        length = too_long > 0 ? too_short + 0.3 * (too_long - too_short) : 4 * length;
    }
    return best;
}

} // namespace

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
    constexpr std::size_t memory = 12;
    Point here{Buffer(std::from_range, point), Buffer(point.size())};
    here.value = objective(here.place, here.gradient);
    std::deque<Secant> secants;
    int stalls = 0;
    for (std::size_t step = 0; step < most_steps && stalls < 2 && std::isfinite(here.value); ++step) {
        Point next = line_search(here, direction_from(secants, here.gradient), objective);
        stalls = here.value - next.value <= least_gain ? stalls + 1 : 0;
        Secant secant{next.place, next.gradient};
        add_scaled(secant.step, -1, here.place);
        add_scaled(secant.change, -1, here.gradient);
        secant.curvature = dot(secant.step, secant.change);
        if (secant.curvature > 0 && std::isfinite(dot(secant.change, secant.change)))
            secants.push_back(std::move(secant));
        else
            secants.clear();
        if (secants.size() > memory)
            secants.pop_front();
        here = std::move(next);
    }
    std::ranges::copy(here.place, point.begin());
    return here.value;
}

} // namespace bip
