#include "runtime/equations/ode.hpp"

#include "runtime/equations/mass_action.hpp"
#include "runtime/equations/per_thread.hpp"
#include "runtime/equations/roughness.hpp"
#include "runtime/equations/step_control.hpp"

#include <numeric>

namespace bip {
namespace {

struct OdeProblem {
    RateProgram rate;
    OdeAccuracy accuracy;
    std::size_t times;
    bool has_fixed_times; // and a fixed start
    bool is_known;        // so it needs no adjoint

    std::size_t size() const { return rate.results.size(); }
};

// The step's numbers, or their gradient.
template <typename Number>
struct Parts {
    Parts(const OdeProblem& problem, std::span<Number> all)
        : initial(all.first(problem.size())), start(all.subspan(problem.size(), 1)),
          times(all.subspan(problem.size() + 1, problem.times)),
          parameters(all.subspan(problem.size() + 1 + problem.times)) {}

    std::span<Number> initial;
    std::span<Number> start;
    std::span<Number> times;
    std::span<Number> parameters;
};

// One solve, with the record of its steps. It has two legs: from the start forwards, and backwards.
class Solution {
public:
    explicit Solution(const OdeProblem& problem)
        : problem_(&problem), stepper_(problem.rate, problem.accuracy.tolerance),
          states_(problem.times, problem.size()), slope_gradients_(problem.size()), adjoint_(problem.size()) {
        for (Leg& leg : legs_)
            leg.quick = mass_action_leg(stepper_.machine, problem.accuracy.tolerance);
    }

    std::span<const double> solve(std::span<const double> numbers) {
        if (!last_.changes_to(numbers))
            return states_.values;
        const Parts parts(*problem_, numbers);
        stepper_.machine.set_parameters(parts.parameters);
        std::ranges::fill(states_.values, std::numeric_limits<double>::quiet_NaN());
        for (std::size_t row = 0; row < parts.times.size(); ++row)
            if (parts.times[row] == parts.start[0])
                std::ranges::copy(parts.initial, states_.row(row).begin());
        for (Leg& leg : legs_) {
            plan(leg, parts.start[0], parts.times);
            if (!leg.rows.empty())
                travel(leg, parts);
        }
        return states_.values;
    }

    void add_gradient(std::span<const double> numbers, std::span<const double> weights,
                      std::span<double> gradient) {
        solve(numbers);
        const Parts given(*problem_, numbers);
        const Parts wanted(*problem_, gradient);
        const std::size_t size = problem_->size();
        Buffer& at_start = initial_gradient_;
        at_start.assign(size, 0);
        stepper_.machine.clear_gradients();
        for (const Leg& leg : legs_)
            if (leg.is_quick)
                leg.quick->pull_back(leg.rows, weights, at_start);
            else if (!leg.steps.empty())
                add_scaled(at_start, 1, pull_back(leg, weights));
        for (std::size_t row = 0; row < given.times.size(); ++row)
            if (given.times[row] == given.start[0])
                add_scaled(at_start, 1, weights.subspan(row * size, size));
        add_scaled(wanted.initial, 1, at_start);
        stepper_.machine.add_parameter_gradient(wanted.parameters);
        if (problem_->has_fixed_times)
            return;
        wanted.start[0] -= weighted_rate(given.start[0], given.initial, at_start);
        for (std::size_t row = 0; row < given.times.size(); ++row)
            if (!std::isnan(states_(row, 0)))
                wanted.times[row] +=
                    weighted_rate(given.times[row], states_.row(row), weights.subspan(row * size, size));
    }

private:
    struct Reading {
        std::size_t step;
        StageValues weights; // of the slopes; unused after an implicit step, which ends at the reading
    };

    struct Leg {
        double direction;
        std::vector<std::size_t> rows; // in the order that their times are met
        std::vector<double> stops;     // that no step may pass; the last is the end
        LastInput planned_for;
        std::vector<TimeStep> steps;
        std::vector<StageValues> stages;      // of each step
        std::vector<Reading> readings;        // of the rows that were reached
        std::unique_ptr<MassActionLeg> quick; // null unless the rate is of that kind
        bool is_quick = false;                // it has taken all the steps, and keeps their record
    };

    void plan(Leg& leg, double start, std::span<const double> times) {
        leg.is_quick = false;
        leg.steps.clear();
        leg.stages.clear();
        leg.readings.clear();
        const bool is_fixed = problem_->has_fixed_times && problem_->rate.has_fixed_switches;
        if (!leg.planned_for.changes_to({&start, 1}) && is_fixed)
            return;
        leg.rows.clear();
        for (std::size_t row = 0; row < times.size(); ++row)
            if (leg.direction * (times[row] - start) > 0 && std::isfinite(times[row] - start))
                leg.rows.push_back(row);
        if (leg.rows.empty())
            return;
        std::ranges::sort(leg.rows, {},
                          [&](std::size_t row) { return std::pair(leg.direction * times[row], row); });
        const double end = times[leg.rows.back()];
        leg.stops = switch_times(stepper_.machine, std::min(start, end), std::max(start, end),
                                 is_fixed ? 4096 : 4 * problem_->accuracy.least_steps);
        if (leg.direction < 0)
            std::ranges::reverse(leg.stops);
        leg.stops.push_back(end);
    }

    StepControl first_control(double span) const {
        double state = 0;
        double slope = 0;
        for (std::size_t i = 0; i < problem_->size(); ++i) {
            state = std::max(state, std::abs(stepper_.states[i][0]));
            slope = std::max(slope, std::abs(stepper_.slopes[i][0]));
        }
        return {state, slope, span, problem_->accuracy};
    }

    // A state of 0 has no size to measure errors by, so it takes a hundredth of how far its rate could carry
    // it.
    double size_to_come(const Leg& leg, double start) {
        constexpr std::array shares{0.13, 0.38, 0.62, 0.87};
        double fastest = 0;
        for (double time = start; const double stop : leg.stops) {
            for (const double share : shares) {
                stepper_.refresh(std::lerp(time, stop, share));
                for (const StageValues& slopes : stepper_.slopes)
                    fastest = std::isfinite(slopes[0]) ? std::max(fastest, std::abs(slopes[0])) : fastest;
            }
            time = stop;
        }
        return fastest * std::abs(leg.stops.back() - start) / 100;
    }

    void travel(Leg& leg, const Parts<const double>& parts) {
        const double start = parts.start[0];
        const double span = std::abs(leg.stops.back() - start);
        stepper_.begin(parts.initial);
        stepper_.refresh(start);
        StepControl controller = first_control(span);
        leg.is_quick =
            leg.quick && leg.quick->travel(controller, parts.initial, start, parts.times, leg.rows, states_);
        if (leg.is_quick)
            return;
        constexpr std::size_t most_recorded = std::size_t{1} << 22U;
        attempts_left_ = 200'000 + 4 * leg.stops.size();
        if (!problem_->is_known)
            attempts_left_ = std::min(attempts_left_, most_recorded / problem_->size());
        if (std::ranges::all_of(parts.initial, [](double entry) { return entry == 0; }))
            stepper_.expect_size(size_to_come(leg, start));
        forced_left_ = 20 + 2 * leg.stops.size();
        double time = start;
        for (const double stop : leg.stops) {
            const auto [low, high] = std::minmax(time, stop);
            const auto margin = [&](double at) {
                return std::min(4 * switch_resolution(at, span), (high - low) / 2);
            };
            TimeStep step{.start = time, .earliest = low + margin(low), .latest = high - margin(high)};
            stepper_.refresh(step.time_at(0));
            if (!advance(leg, parts.times, controller, step, stop))
                return;
            time = stop;
        }
    }

    // False if the solution ends before the stop.
    bool advance(Leg& leg, std::span<const double> times, StepControl& controller, TimeStep step,
                 double stop) {
        while (step.start != stop) {
            step.is_implicit = controller.is_implicit();
            const double next_time = times[leg.rows[std::min(leg.readings.size(), leg.rows.size() - 1)]];
            const double goal = step.is_implicit && leg.direction * (stop - next_time) > 0 ? next_time : stop;
            const double shortest = switch_resolution(step.start, std::abs(goal - step.start));
            const double length = std::max(controller.length(), shortest);
            const double end = StepControl::end_of(step.start, length, goal);
            step.length = end - step.start;
            const double error = stepper_.attempt(step);
            controller.adapt(step, error);
            // A few of the shortest steps may break the tolerance, to cross a jump. Many mean a blow-up.
            const bool is_forced = !(error <= 1) && length == shortest;
            if (attempts_left_-- == 0 || (is_forced && (std::isnan(error) || forced_left_-- == 0)))
                return false;
            if (!(error <= 1) && !is_forced)
                continue;
            record(leg, times, step, end);
            controller.note_stiffness(stepper_.stiffness(step), std::abs(leg.stops.back() - end),
                                      leg.rows.size() - leg.readings.size() + leg.stops.size());
            stepper_.accept(step);
            step.start = end;
            step.is_fresh = false;
        }
        return true;
    }

    void record(Leg& leg, std::span<const double> times, const TimeStep& step, double end) {
        for (const std::size_t row : std::span(leg.rows).subspan(leg.readings.size())) {
            if (leg.direction * (times[row] - end) > 0)
                break;
            const StageValues weights = weights_within((times[row] - step.start) / step.length);
            for (std::size_t i = 0; i < problem_->size(); ++i) {
                const StageValues& stages = stepper_.states[i];
                states_(row, i) =
                    step.is_implicit
                        ? stages[implicit_pair.stages - 1]
                        : stages[0] + step.length * std::inner_product(weights.begin(), weights.end(),
                                                                       stepper_.slopes[i].begin(), 0.0);
            }
            leg.readings.push_back({leg.steps.size(), weights});
        }
        leg.steps.push_back(step);
        if (!problem_->is_known)
            leg.stages.append_range(stepper_.states);
    }

    // The gradient of the leg's initial state.
    std::span<const double> pull_back(const Leg& leg, std::span<const double> weights) {
        const std::size_t size = problem_->size();
        const auto weights_of = [&](std::size_t reading) {
            return weights.subspan(leg.rows[reading] * size, size);
        };
        std::ranges::fill(adjoint_, 0);
        std::ranges::fill(slope_gradients_, StageValues{});
        std::size_t unread = leg.readings.size();
        for (std::size_t index = unread == 0 ? 0 : leg.readings.back().step + 1; index-- > 0;) {
            const TimeStep& step = leg.steps[index];
            for (StageValues& gradients : slope_gradients_)
                gradients[step.method().stages - 1] = std::exchange(gradients[0], 0);
            const std::size_t read = unread;
            for (; unread > 0 && leg.readings[unread - 1].step == index; --unread)
                weigh_reading(step, leg.readings[unread - 1], weights_of(unread - 1));
            stepper_.pull_back(step, std::span(leg.stages).subspan(index * size, size), slope_gradients_,
                               adjoint_);
            for (std::size_t reading = unread; reading < read && !step.is_implicit; ++reading)
#pragma GCC novector
                for (std::size_t i = 0; i < size; ++i)
                    adjoint_[i] += weights_of(reading)[i];
        }
        return adjoint_;
    }

    void weigh_reading(const TimeStep& step, const Reading& reading, std::span<const double> weights) {
        for (std::size_t i = 0; i < weights.size(); ++i) {
            if (step.is_implicit) {
                adjoint_[i] += weights[i];
                continue;
            }
            for (std::size_t j = 0; j < most_stages; ++j)
                slope_gradients_[i][j] += step.length * weights[i] * reading.weights[j];
        }
    }

    double weighted_rate(double time, std::span<const double> state, std::span<const double> weights) {
        stepper_.begin(state);
        stepper_.refresh(time);
        double sum = 0;
        for (std::size_t i = 0; i < weights.size(); ++i)
            sum += weights[i] * stepper_.slopes[i][0];
        return sum;
    }

    const OdeProblem* problem_;
    OdeStepper stepper_;
    LastInput last_;
    Matrix states_;
    std::array<Leg, 2> legs_{Leg{1}, Leg{-1}};
    std::size_t attempts_left_ = 0;
    std::size_t forced_left_ = 0;
    std::vector<StageValues> slope_gradients_;
    Buffer adjoint_;
    Buffer initial_gradient_;
};

class OdeStep final : public SolverStep {
public:
    explicit OdeStep(OdeProblem problem) : problem_(std::move(problem)) {}

    void forward(StepInputs inputs, std::span<double> out) const override {
        std::ranges::copy(solutions_.own(problem_).solve(inputs[0]), out.begin());
    }

    // The number of steps is a guess.
    double cost() const override {
        const auto stages = static_cast<double>(4 * most_stages * problem_.accuracy.least_steps);
        return 8 * stages * static_cast<double>(problem_.rate.registers.size());
    }

private:
    void add_gradient(std::span<const double> numbers, std::span<const double>,
                      std::span<const double> out_gradient, std::span<double> gradient) const override {
        solutions_.own(problem_).add_gradient(numbers, out_gradient, gradient);
    }

    OdeProblem problem_;
    PerThread<Solution> solutions_;
};

} // namespace

Value ode_solution(RateProgram rate, const Value& initial, const Value& start, const Value& times,
                   OdeAccuracy accuracy) {
    expand_mass_action(rate);
    std::vector<Value> parts{initial, start, times};
    parts.append_range(rate.parameters);
    std::vector<Value> inputs{concatenate(std::move(parts))};
    inputs.append_range(rate.jumps_with_state ? std::vector{inputs.front()} : rate.rough);
    OdeProblem problem{std::move(rate), accuracy, times->size, start->is_constant && times->is_constant,
                       inputs.front()->is_constant};
    return stepped(std::make_shared<OdeStep>(std::move(problem)), std::move(inputs),
                   times->size * initial->size);
}

} // namespace bip
