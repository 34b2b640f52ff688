// Comparing a value's gradient with differences.
#pragma once

#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/slopes.hpp"

#include <cmath>

namespace bip::testing {

// The relative error of the slope along a random direction, at a draw from the prior. Another state is run in
// between, so that a solver cannot rely on what it has kept.
inline double gradient_error(const std::string& model, const std::string& expression, unsigned level = 0) {
    constexpr double step = 1e-5;
    const Problem problem = compiled(model, {}, {expression});
    Discretiser discretiser(level);
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    Random random(1);
    const Buffer state = draw_state(discretiser.latents, random).value();
    Buffer weights(value->size);
    Buffer direction(state.size());
    random.fill_normal(weights);
    random.fill_normal(direction);
    const Slopes slopes = slopes_along(evaluator, state, direction, weights, step);
    return std::abs(slopes.by_adjoint / slopes.by_differences - 1);
}

} // namespace bip::testing
