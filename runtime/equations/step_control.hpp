// The error control of an ODE's steps.
#pragma once

#include "runtime/equations/ode.hpp"
#include "runtime/equations/ode_stepper.hpp"

#include <bit>
#include <cmath>

namespace bip {

// The error is relative, so units do not matter, until an entry is tiny beside its own past or the others.
inline double allowed_error(double tolerance, double before, double after, double peak, double highest_peak) {
    return tolerance * (std::max(std::abs(before), std::abs(after)) + 1e-6 * peak + 1e-9 * highest_peak) +
           1e-300;
}

// NaN wins.
inline double larger_error(double so_far, double next) {
    return next > so_far || std::isnan(next) ? next : so_far;
}

// To within a few percent, which is enough to choose a step. The bits of a number are nearly its logarithm.
inline double rough_power(double base, double exponent) {
    constexpr auto of_one = static_cast<double>(std::bit_cast<std::int64_t>(0.975));
    const auto bits = static_cast<double>(std::bit_cast<std::int64_t>(std::abs(base)));
    return std::bit_cast<double>(static_cast<std::int64_t>(of_one + exponent * (bits - of_one)));
}

// Chooses each step's length and method.
class StepControl {
public:
    // The first is a tenth of the time in which the state would change by its own size.
    StepControl(double largest_state, double largest_slope, double span, const OdeAccuracy& accuracy)
        : longest_(span / static_cast<double>(accuracy.least_steps)) {
        const double time = largest_state / largest_slope;
        length_ = std::min(std::isnormal(time) ? 0.1 * time : 1e-3 * span, longest_);
    }

    double length() const { return length_; }
    bool is_implicit() const { return is_implicit_; }

    // Where a step of this length towards the goal ends. It leaves no sliver.
    static double end_of(double start, double length, double goal) {
        return 1.05 * length < std::abs(goal - start) ? start + std::copysign(length, goal - start) : goal;
    }

    // A step that was cut short by a stop says nothing against the length that was planned.
    void adapt(const TimeStep& step, double error) {
        const double factor = 0.87 * rough_power(error, -1 / step.method().error_order);
        const double taken = std::abs(step.length);
        const double next = taken * (factor > 0.2 ? std::min(factor, was_refused_ ? 1.0 : 6.0) : 0.2);
        was_refused_ = !(error <= 1);
        length_ = std::min(factor > 1 ? std::max(next, length_) : next, longest_);
    }

    // Implicit steps pay where stability, not accuracy, would set the length of many more explicit ones.
    // `stops`: how many times they would have to stop at.
    void note_stiffness(double stiffness, double time_left, std::size_t stops) {
        constexpr int enough_votes = 12;
        const bool is_far_from_end = time_left > (60 + 4 * static_cast<double>(stops)) * length_;
        const bool wants_change = is_implicit_ ? stiffness < 0.5 : stiffness > 1.5 && is_far_from_end;
        votes_ = wants_change ? votes_ + 2 : std::max(votes_ - 1, 0);
        if (votes_ >= enough_votes) {
            is_implicit_ = !is_implicit_;
            votes_ = 0;
        }
    }

private:
    double length_;
    double longest_;
    bool is_implicit_ = false;
    bool was_refused_ = false;
    int votes_ = 0;
};

} // namespace bip
