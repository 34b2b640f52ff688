// A rate of up to four entries that is a quadratic in the state and does not depend on the time, as in most
// kinetics, epidemics and ecology. Its explicit steps keep the whole state in one vector register.
#pragma once

#include "runtime/equations/step_control.hpp"

#include <memory>

namespace bip {

// The state is padded with zeros to this many entries; 0 if it has too many.
constexpr std::size_t mass_action_width(std::size_t size) {
    if (size > 4)
        return 0;
    return size <= 2 ? 2 : 4;
}

// With z₀ = 1 and the state from z₁, the place of z_low · z_high among the terms, for low ≤ high.
constexpr std::size_t mass_action_term(std::size_t low, std::size_t high) {
    return high * (high + 1) / 2 + low;
}

// rate_expansion.cpp: if the rate is of this kind, makes its setup compute the `coefficients`: for each term,
// one for each entry of the padded state.
void expand_mass_action(RateProgram& rate);

// The steps from the start to the last time on one side of it. Each thread has its own.
class MassActionLeg {
public:
    virtual ~MassActionLeg() = default;

    // Writes these rows of `states`, whose times are met in this order. False, with none written, if the
    // system is stiff or blows up.
    virtual bool travel(StepControl control, std::span<const double> initial, double start,
                        std::span<const double> times, std::span<const std::size_t> rows, Matrix& states) = 0;
    // Given the gradient of the states, adds to that of the initial one, and weighs the machine's
    // coefficients.
    virtual void pull_back(std::span<const std::size_t> rows, std::span<const double> weights,
                           std::span<double> initial_gradient) = 0;
};

// Null unless the machine's program has coefficients.
std::unique_ptr<MassActionLeg> mass_action_leg(RateMachine& machine, double tolerance);

} // namespace bip
