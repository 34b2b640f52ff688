// Minimising a function from its gradients, by limited-memory BFGS.
#pragma once

#include "runtime/graph/program.hpp"

#include <functional>

namespace bip {

// Gives the value at a point, and writes the gradient. A value that is not finite rules the point out.
using Objective = std::function<double(std::span<const double> point, std::span<double> gradient)>;

// Of a graph's value of one number, in these inputs.
Objective objective_of(std::vector<Value> inputs, Value value);

// Moves the point downhill, until two steps running each gain `least_gain` or less, and returns the value
// there.
double descend(std::span<double> point, const Objective& objective, std::size_t most_steps,
               double least_gain);

} // namespace bip
