#include "runtime/equations/ode_stepper.hpp"

#include "runtime/equations/step_control.hpp"
#include "runtime/operators/not_finite.hpp"

namespace bip {
namespace {

[[gnu::always_inline]] inline double weighted(const StageValues& weights, const StageValues& slopes,
                                              std::size_t count) {
    double sum = weights[0] * slopes[0];
#pragma GCC unroll 8
    for (std::size_t j = 1; j < count; ++j)
        sum += weights[j] * slopes[j];
    return sum;
}

} // namespace

// Zeros are skipped, so a banded system costs little.
void NewtonMatrix::factorise(MatrixView jacobian, double factor) {
    const std::size_t size = pivots_.size();
    for (std::size_t i = 0; i < size; ++i)
        for (std::size_t j = 0; j < size; ++j)
            factors_(i, j) = (i == j ? 1 : 0) - factor * jacobian(i, j);
    for (std::size_t k = 0; k < size; ++k) {
        pivots_[k] = *std::ranges::max_element(std::views::iota(k, size), {},
                                               [&](std::size_t i) { return std::abs(factors_(i, k)); });
        if (pivots_[k] != k)
            std::ranges::swap_ranges(factors_.row(k), factors_.row(pivots_[k]));
        const double inverse = factors_(k, k) = 1 / factors_(k, k);
        for (std::size_t i = k + 1; i < size; ++i) {
            const double multiple = factors_(i, k) *= inverse;
            for (std::size_t j = k + 1; multiple != 0 && j < size; ++j)
                factors_(i, j) -= multiple * factors_(k, j);
        }
    }
}

void NewtonMatrix::solve(std::span<double> right) const {
    const std::size_t size = pivots_.size();
    const auto row_sum = [&](std::size_t row, std::size_t from, std::size_t to) {
        constexpr std::size_t shortest_vector = 16;
        if (to - from >= shortest_vector)
            return dot(factors_.row(row).subspan(from, to - from), right.subspan(from, to - from));
        double sum = 0;
#pragma GCC novector
        for (std::size_t j = from; j < to; ++j)
            sum += factors_(row, j) * right[j];
        return sum;
    };
    for (std::size_t i = 0; i < size; ++i) {
        std::swap(right[i], right[pivots_[i]]);
        right[i] -= row_sum(i, 0, i);
    }
    for (std::size_t i = size; i-- > 0;)
        right[i] = (right[i] - row_sum(i, i + 1, size)) * factors_(i, i);
}

OdeStepper::OdeStepper(const RateProgram& program, double tolerance)
    : machine(program), states(program.results.size()), slopes(states.size()), tolerance_(tolerance),
      peaks_(states.size()), base_(states.size()), change_(states.size()) {}

void OdeStepper::begin(std::span<const double> state) {
    for (std::size_t i = 0; i < states.size(); ++i) {
        states[i][0] = state[i];
        peaks_[i] = std::abs(state[i]);
    }
    highest_peak_ = std::ranges::max(peaks_);
}

void OdeStepper::refresh(double time) {
    for (std::size_t i = 0; i < states.size(); ++i)
        machine.state(i) = states[i][0];
    machine.run(time);
    for (std::size_t i = 0; i < states.size(); ++i)
        slopes[i][0] = machine.rate(i);
}

double OdeStepper::allowed_error(std::size_t entry, double state) const {
    return bip::allowed_error(tolerance_, states[entry][0], state, peaks_[entry], highest_peak_);
}

double OdeStepper::attempt(const TimeStep& step) {
    return step.is_implicit ? implicit_attempt(step) : explicit_attempt(step);
}

double OdeStepper::explicit_attempt(const TimeStep& step) {
    const std::size_t size = states.size();
    const double length = step.length;
#pragma GCC unroll 8
    for (std::size_t stage = 1; stage < most_stages; ++stage) {
#pragma GCC novector
        for (std::size_t i = 0; i < size; ++i)
            machine.state(i) = states[i][stage] =
                states[i][0] + length * weighted(explicit_pair.weights[stage], slopes[i], stage);
        machine.run(step.time_at(explicit_pair.nodes[stage]));
#pragma GCC novector
        for (std::size_t i = 0; i < size; ++i)
            slopes[i][stage] = machine.rate(i);
    }
    double error = 0;
    for (std::size_t i = 0; i < size; ++i)
        error =
            larger_error(error, std::abs(length * weighted(explicit_pair.errors, slopes[i], most_stages)) /
                                    allowed_error(i, states[i].back()));
    return error;
}

// By Newton's method, with the Jacobian of the step's start.
bool OdeStepper::solve_stage(const TimeStep& step, std::size_t stage) {
    constexpr int most_iterations = 10;
    const std::size_t size = states.size();
    const double own = step.length * implicit_pair.diagonal;
    for (std::size_t i = 0; i < size; ++i) {
        base_[i] = states[i][0] + step.length * weighted(implicit_pair.weights[stage], slopes[i], stage);
        machine.state(i) = base_[i] + own * slopes[i][stage - 1];
    }
    double last = std::numeric_limits<double>::infinity();
    for (int iteration = 0; last > 0.01; ++iteration) {
        machine.run(step.time_at(implicit_pair.nodes[stage]));
        for (std::size_t i = 0; i < size; ++i)
            change_[i] = base_[i] + own * machine.rate(i) - machine.state(i);
        newton_->solve(change_);
        double change = 0;
        for (std::size_t i = 0; i < size; ++i)
            change =
                larger_error(change, std::abs(change_[i]) / allowed_error(i, machine.state(i) += change_[i]));
        if (!(change < 2 * std::exchange(last, change)) || iteration == most_iterations)
            return false;
    }
    for (std::size_t i = 0; i < size; ++i) {
        states[i][stage] = machine.state(i);
        slopes[i][stage] = (machine.state(i) - base_[i]) / own;
    }
    return true;
}

double OdeStepper::implicit_attempt(const TimeStep& step) {
    const std::size_t size = states.size();
    if (!newton_) {
        newton_.emplace(size);
        jacobian_ = Matrix(size, size);
    }
    for (std::size_t i = 0; i < size; ++i)
        machine.state(i) = states[i][0];
    machine.run(step.time_at(0));
    machine.write_transposed_jacobian(jacobian_);
    // Newton's method needs only a rough matrix, and a root has no slope at 0.
    std::ranges::replace_if(jacobian_.values, [](double slope) { return !std::isfinite(slope); }, 0);
    newton_->factorise(jacobian_.transposed(), step.length * implicit_pair.diagonal);
    for (std::size_t stage = 1; stage < implicit_pair.stages; ++stage)
        if (!solve_stage(step, stage))
            return not_a_number;
    // The estimate is damped as the stiff entries are.
    for (std::size_t i = 0; i < size; ++i)
        change_[i] = step.length * weighted(implicit_pair.errors, slopes[i], implicit_pair.stages);
    newton_->solve(change_);
    double error = 0;
    for (std::size_t i = 0; i < size; ++i)
        error =
            larger_error(error, std::abs(change_[i]) / allowed_error(i, states[i][implicit_pair.stages - 1]));
    return error;
}

void OdeStepper::accept(const TimeStep& step) {
    const std::size_t last = step.method().stages - 1;
#pragma GCC novector
    for (std::size_t i = 0; i < states.size(); ++i) {
        states[i][0] = states[i][last];
        slopes[i][0] = slopes[i][last];
        peaks_[i] = std::max(peaks_[i], std::abs(states[i][0]));
        highest_peak_ = std::max(highest_peak_, peaks_[i]);
    }
}

// The explicit pair's last two stages are at one time, and differ mostly in the stiffest direction.
double OdeStepper::stiffness(const TimeStep& step) const {
    double rise = 0;
    double run = 0;
    if (step.is_implicit) {
        for (const double slope : jacobian_.values)
            rise = std::max(rise, std::abs(slope));
        return std::abs(step.length) * rise;
    }
#pragma GCC novector
    for (std::size_t i = 0; i < states.size(); ++i) {
        rise = std::max(rise, std::abs(slopes[i][6] - slopes[i][5]));
        run = std::max(run, std::abs(states[i][6] - states[i][5]));
    }
    return std::abs(step.length) * rise / run;
}

template <const Tableau& method>
void OdeStepper::pull_stages(const TimeStep& step, std::span<const StageValues> stages,
                             std::span<StageValues> slope_gradients, std::span<double> gradient) {
    constexpr std::size_t last = method.stages - 1;
    const std::size_t size = states.size();
    const double length = step.length;
#pragma GCC unroll 8
    for (std::size_t done = 0; done <= last; ++done) {
        const std::size_t stage = last - done;
        if (stage == 0 && !step.is_fresh)
            return;
#pragma GCC novector
        for (std::size_t i = 0; i < size; ++i)
            machine.state(i) = stages[i][stage];
        machine.run(step.time_at(method.nodes[stage]));
        if (method.diagonal != 0 && stage > 0) {
            // The slope feeds its own stage, so its gradient μ solves (I − h·γ·Jᵀ) μ = the rest.
            const double own = length * method.diagonal;
            machine.write_transposed_jacobian(jacobian_);
            newton_->factorise(jacobian_.view(), own);
            for (std::size_t i = 0; i < size; ++i)
                change_[i] = slope_gradients[i][stage] + (stage == last ? own * gradient[i] : 0);
            newton_->solve(change_);
            for (std::size_t i = 0; i < size; ++i)
                slope_gradients[i][stage] = change_[i];
        }
#pragma GCC novector
        for (std::size_t i = 0; i < size; ++i)
            machine.weigh(i, std::exchange(slope_gradients[i][stage], 0));
        machine.pull_back();
#pragma GCC novector
        for (std::size_t i = 0; i < size; ++i) {
            const double own = machine.take_gradient(i);
            gradient[i] += own;
            const double of_stage = length * (stage == last ? gradient[i] : own);
#pragma GCC unroll 8
            for (std::size_t j = 0; j < stage; ++j)
                slope_gradients[i][j] += method.weights[stage][j] * of_stage;
        }
    }
}

void OdeStepper::pull_back(const TimeStep& step, std::span<const StageValues> stages,
                           std::span<StageValues> slope_gradients, std::span<double> gradient) {
    if (step.is_implicit)
        pull_stages<implicit_pair>(step, stages, slope_gradients, gradient);
    else
        pull_stages<explicit_pair>(step, stages, slope_gradients, gradient);
}

} // namespace bip
