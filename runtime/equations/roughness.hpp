// Where the adjoints do not tell how a value changes, so that a sampler cannot rely on gradients.
#pragma once

#include "runtime/graph/cost.hpp"

namespace bip {

// A solver that takes all its numbers as its first input. Any further inputs only name values in which its
// result jumps, or has no known derivative.
class SolverStep : public CostlyStep {
public:
    void adjoint(StepInputs inputs, std::span<const double> out, std::span<const double> out_gradient,
                 std::size_t input, std::span<double> gradient) const final {
        if (input == 0)
            add_gradient(inputs[0], out, out_gradient, gradient);
    }

private:
    virtual void add_gradient(std::span<const double> numbers, std::span<const double> out,
                              std::span<const double> out_gradient, std::span<double> gradient) const = 0;
};

bool is_comparison(const Vertex& vertex);

// Those of its inputs in which the vertex jumps, or has no known derivative.
std::vector<Value> rough_inputs(const Vertex& vertex);

// Whether the value, which may be null, goes through a solver and has a gradient throughout.
bool has_smooth_solver(const Value& value);

} // namespace bip
