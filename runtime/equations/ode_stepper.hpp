// Single Runge–Kutta steps of an ODE, and their exact adjoints.
#pragma once

#include "runtime/equations/rate_program.hpp"
#include "runtime/equations/runge_kutta.hpp"

namespace bip {

struct TimeStep {
    double start = 0;
    double length = 0; // negative backwards in time
    // The rate is read only between these times, so that it is on one side of any jump.
    double earliest = 0;
    double latest = 0;
    bool is_implicit = false;
    bool is_fresh = true; // or else its first slope is the last one of the step before

    const Tableau& method() const { return is_implicit ? implicit_pair : explicit_pair; }
    double time_at(double node) const { return std::max(earliest, std::min(start + node * length, latest)); }
};

// I − factor · J, factorised with row exchanges.
class NewtonMatrix {
public:
    explicit NewtonMatrix(std::size_t size) : factors_(size, size), pivots_(size) {}
    void factorise(MatrixView jacobian, double factor);
    void solve(std::span<double> right) const;

private:
    Matrix factors_;
    std::vector<std::size_t> pivots_;
};

// Arrays of StageValues have one for each entry of the state.
class OdeStepper {
public:
    OdeStepper(const RateProgram& program, double tolerance);

    void begin(std::span<const double> state);
    // After `begin`: errors count as if an entry had already been so large.
    void expect_size(double size) { highest_peak_ = size; }
    // Computes the first slope, for a step that is fresh.
    void refresh(double time);
    // Fills in the stages, and gives the error as a share of what is allowed. NaN if the step fails.
    double attempt(const TimeStep& step);
    // Makes the step's end the next start.
    void accept(const TimeStep& step);
    // The step's length times the fastest rate of change that it met.
    double stiffness(const TimeStep& step) const;

    // Given the gradients of a step's slopes, and `gradient`, that of its end, makes the latter the gradient
    // of its start. The first slope's is left where it is unless the step is fresh.
    void pull_back(const TimeStep& step, std::span<const StageValues> stages,
                   std::span<StageValues> slope_gradients, std::span<double> gradient);

    RateMachine machine;
    std::vector<StageValues> states;
    std::vector<StageValues> slopes;

private:
    double allowed_error(std::size_t entry, double state) const;
    double explicit_attempt(const TimeStep& step);
    double implicit_attempt(const TimeStep& step);
    bool solve_stage(const TimeStep& step, std::size_t stage);
    template <const Tableau& method>
    void pull_stages(const TimeStep& step, std::span<const StageValues> stages,
                     std::span<StageValues> slope_gradients, std::span<double> gradient);

    double tolerance_;
    Buffer peaks_; // of each entry's size so far
    double highest_peak_ = 0;
    Matrix jacobian_; // transposed
    std::optional<NewtonMatrix> newton_;
    Buffer base_;
    Buffer change_;
};

} // namespace bip
