// The slope of an evaluator's first output along a direction, found in two ways.
#pragma once

#include "runtime/graph/program.hpp"
#include "runtime/laws/random.hpp"

namespace bip::testing {

inline Buffer normals(std::size_t count, Random& random) {
    Buffer values(count);
    random.fill_normal(values);
    return values;
}

struct Slopes {
    double by_adjoint = 0;
    double by_differences = 0;
};

// One batch holds the state, then a step to each side; it stays in the evaluator.
inline Slopes slopes_along(Evaluator& evaluator, const Buffer& state, const Buffer& direction,
                           const Buffer& weights, double step) {
    Buffer states = state;
    for (const double side : {step, -step}) {
        states.append_range(state);
        add_scaled(std::span(states).last(state.size()), side, direction);
    }
    evaluator.run(states, 3);
    const double slope =
        (dot(weights, evaluator.output(0, 1)) - dot(weights, evaluator.output(0, 2))) / (2 * step);
    Buffer gradient(state.size());
    evaluator.pull_back(0, weights, gradient);
    return {dot(gradient, direction), slope};
}

} // namespace bip::testing
