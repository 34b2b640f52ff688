// Minimising a function from its gradients, by limited-memory BFGS.
#pragma once

#include "runtime/graph/program.hpp"

#include <functional>

namespace bip {

// Gives the value at a point, and writes the gradient. A value that is not finite rules the point out.
using Objective = std::function<double(std::span<const double> point, std::span<double> gradient)>;

// Of a graph's value of one number, in these inputs.
Objective objective_of(std::vector<Value> inputs, Value value);

// The last few steps, and the change of the gradient over each: an estimate H of the Hessian.
class Secants {
public:
    bool empty() const { return all_.empty(); }
    // One that shows no positive curvature makes it forget them all.
    void add(std::span<const double> step, std::span<const double> change);
    // −H⁻¹ · gradient. With no secants, it is at most 1 long.
    void find_direction(const Buffer& gradient, Buffer& direction);

private:
    struct Secant {
        Buffer step;
        Buffer change;
        double curvature = 0; // step · change
        double weight = 0;
    };

    std::vector<Secant> all_; // the newest last; the oldest gives it its storage
};

// Moves the point downhill, until two steps running each gain `least_gain` or less, and returns the value
// there.
double descend(std::span<double> point, const Objective& objective, std::size_t most_steps,
               double least_gain);

} // namespace bip
