#include "runtime/equations/mass_action.hpp"

namespace bip {
namespace {

using TwoEntries [[gnu::vector_size(2 * sizeof(double))]] = double;
using FourEntries [[gnu::vector_size(4 * sizeof(double))]] = double;

// Unrolled, so that arrays of vectors stay in registers.
template <std::size_t count>
[[gnu::always_inline]] inline void for_each_index(const auto& work) {
    [&]<std::size_t... index>(std::index_sequence<index...>) {
        (work(std::integral_constant<std::size_t, index>()), ...);
    }(std::make_index_sequence<count>());
}

// Vectors are passed by reference, since a portable build may have no registers so wide.
template <typename Vector>
class VectorLeg final : public MassActionLeg {
public:
    VectorLeg(RateMachine& machine, double tolerance)
        : machine_(&machine), size_(machine.program().results.size()), tolerance_(tolerance) {}

    [[gnu::flatten]] bool travel(StepControl control, std::span<const double> initial, double start,
                                 std::span<const double> times, std::span<const std::size_t> rows,
                                 Matrix& states) override {
        const std::vector<Register>& places = machine_->program().coefficients;
        for (std::size_t k = 0; k < places.size(); ++k)
            coefficients_[k / width][k % width] = machine_->values_in({places[k], 1}).front();
        Vector state{};
        add_entries(state, initial);
        if (!take_steps(control, state, start, times[rows.back()], rows.size()))
            return false;
        const double direction = steps_.front().length;
        readings_.resize(rows.size());
        for (std::size_t k = 0, index = 0; k < rows.size(); ++k) {
            while (index + 1 < step_count_ && direction * (times[rows[k]] - steps_[index + 1].start) > 0)
                ++index;
            const Step& step = steps_[index];
            readings_[k] = {index, weights_within((times[rows[k]] - step.start) / step.length)};
            Vector sum{};
            for_each_index<most_stages>([&](auto j) { sum += readings_[k].weights[j] * step.slopes[j]; });
            sum = step.states[0] + step.length * sum;
            for_each_index<width>([&](auto i) {
                if (i < size_)
                    states(rows[k], i) = sum[i()];
            });
        }
        return true;
    }

    [[gnu::flatten]] void pull_back(std::span<const std::size_t> rows, std::span<const double> weights,
                                    std::span<double> initial_gradient) override {
        transpose_coefficients();
        Terms of_coefficients{};
        Vector of_state{};
        Vector of_first_slope{};
        std::size_t unread = readings_.size();
        for (std::size_t index = step_count_; index-- > 0;) {
            const Step& step = steps_[index];
            Stages of_slopes{};
            of_slopes.back() = of_first_slope;
            Vector of_start{};
            for (; unread > 0 && readings_[unread - 1].step == index; --unread) {
                Vector weight{};
                add_entries(weight, weights.subspan(rows[unread - 1] * size_, size_));
                of_start += weight;
                const StageValues& shares = readings_[unread - 1].weights;
                for_each_index<most_stages>(
                    [&](auto j) { of_slopes[j] += step.length * weight * shares[j]; });
            }
            for_each_index<last>([&](auto done) {
                constexpr std::size_t stage = last - done;
                Vector own = stage == last ? of_state : Vector{};
                pull_rate(step.states[stage], of_slopes[stage], own, of_coefficients);
                of_start += own;
                own *= step.length;
                for_each_index<stage>([&](auto j) { of_slopes[j] += explicit_pair.weights[stage][j] * own; });
            });
            of_state = of_start;
            of_first_slope = of_slopes[0];
        }
        pull_rate(steps_.front().states[0], of_first_slope, of_state, of_coefficients);
        hand_over(of_state, of_coefficients, initial_gradient);
    }

private:
    static constexpr std::size_t width = sizeof(Vector) / sizeof(double);
    static constexpr std::size_t last = most_stages - 1;
    using Terms = std::array<Vector, mass_action_term(width, width) + 1>;
    using Stages = std::array<Vector, most_stages>;

    struct Step {
        Stages states;
        Stages slopes;
        double start;
        double length;
    };
    struct Reading {
        std::size_t step;
        StageValues weights; // of its slopes
    };

    static void add_entries(Vector& sum, std::span<const double> entries) {
        [&]<std::size_t... i>(std::index_sequence<i...>) {
            sum += Vector{(i < entries.size() ? entries[i] : 0)...};
        }(std::make_index_sequence<width>());
    }

    void write_rate(const Vector& state, Vector& rate) const {
        Vector sum = coefficients_[0];
        for_each_index<width>([&](auto high) {
            Vector factor = coefficients_[mass_action_term(0, high + 1)];
            for_each_index<high + 1>([&](auto low) {
                factor += coefficients_[mass_action_term(low + 1, high + 1)] * state[low()];
            });
            sum += factor * state[high()];
        });
        rate = sum;
    }

    void fill_stages(Step& step, const Vector& state, const Vector& slope, Vector& error) const {
        const double length = step.length;
        Stages slopes{slope};
        step.states[0] = state;
        step.slopes[0] = slope;
        for_each_index<last>([&](auto before) {
            Vector own = state;
            for_each_index<before + 1>(
                [&](auto j) { own += length * explicit_pair.weights[before + 1][j] * slopes[j]; });
            write_rate(own, slopes[before + 1]);
            step.states[before + 1] = own;
            step.slopes[before + 1] = slopes[before + 1];
        });
        for_each_index<most_stages>([&](auto j) { error += length * explicit_pair.errors[j] * slopes[j]; });
    }

    static double largest_entry(const Vector& vector) {
        double largest = 0;
        for_each_index<width>([&](auto i) { largest = std::max(largest, std::abs(vector[i()])); });
        return largest;
    }

    // Stiffness is watched only once the steps are many, when it could have cost something.
    bool take_steps(StepControl& control, Vector& state, double time, double goal, std::size_t readings) {
        constexpr std::size_t most_attempts = 20'000;
        constexpr std::size_t few_steps = 48;
        Vector slope;
        write_rate(state, slope);
        Vector peaks{};
        step_count_ = 0;
        for (std::size_t attempts = 0; time != goal; ++attempts) {
            const double end = StepControl::end_of(time, control.length(), goal);
            if (attempts == most_attempts || end == time || control.is_implicit())
                return false;
            if (step_count_ == steps_.size())
                steps_.resize(2 * step_count_ + few_steps);
            Step& step = steps_[step_count_];
            step.start = time;
            step.length = end - time;
            Vector errors{};
            fill_stages(step, state, slope, errors);
            for_each_index<width>([&](auto i) { peaks[i()] = std::max(peaks[i()], std::abs(state[i()])); });
            double error = 0;
            for_each_index<width>([&](auto i) {
                const double allowed = allowed_error(tolerance_, state[i()], step.states[last][i()],
                                                     peaks[i()], largest_entry(peaks));
                error = larger_error(error, std::abs(errors[i()]) * (1 / allowed));
            });
            control.adapt({.length = step.length}, error);
            if (!(error <= 1))
                continue;
            if (++step_count_ > few_steps)
                control.note_stiffness(std::abs(step.length) *
                                           largest_entry(step.slopes[last] - step.slopes[last - 1]) /
                                           largest_entry(step.states[last] - step.states[last - 1]),
                                       std::abs(goal - end), readings + 1);
            state = step.states[last];
            slope = step.slopes[last];
            time = end;
        }
        return true;
    }

    void transpose_coefficients() {
        for (std::size_t entry = 0; entry < width; ++entry)
            for (std::size_t k = 0; k <= width; ++k)
                for (std::size_t j = 1; j <= width; ++j)
                    jacobian_[entry][k][j - 1] =
                        (j == k ? 2 : 1) *
                        coefficients_[mass_action_term(std::min(j, k), std::max(j, k))][entry];
    }

    // Adds to the gradients of the state and of the coefficients, given that of the rate.
    void pull_rate(const Vector& state, const Vector& weight, Vector& of_state,
                   Terms& of_coefficients) const {
        of_coefficients[0] += weight;
        for_each_index<width>([&](auto i) {
            Vector row = jacobian_[i][0];
            for_each_index<width>([&](auto k) { row += jacobian_[i][k + 1] * state[k()]; });
            of_state += row * weight[i()];
            const Vector scaled = weight * state[i()];
            of_coefficients[mass_action_term(0, i + 1)] += scaled;
            for_each_index<i + 1>([&](auto low) {
                of_coefficients[mass_action_term(low + 1, i + 1)] += scaled * state[low()];
            });
        });
    }

    void hand_over(Vector& of_state, const Terms& of_coefficients, std::span<double> initial_gradient) {
        const std::vector<Register>& places = machine_->program().coefficients;
        for (std::size_t k = 0; k < places.size(); ++k)
            machine_->weigh_register(places[k], of_coefficients[k / width][k % width]);
        for_each_index<width>([&](auto i) {
            if (i < size_)
                initial_gradient[i] += of_state[i()];
        });
    }

    Terms coefficients_{};
    // The gradient of an entry of the rate is Σ jacobian_[entry][k] · z_k.
    std::array<std::array<Vector, width + 1>, width> jacobian_{};
    RateMachine* machine_;
    std::size_t size_;
    double tolerance_;
    std::vector<Step> steps_; // the first `step_count_`
    std::size_t step_count_ = 0;
    std::vector<Reading> readings_;
};

} // namespace

std::unique_ptr<MassActionLeg> mass_action_leg(RateMachine& machine, double tolerance) {
    if (machine.program().coefficients.empty())
        return nullptr;
    if (mass_action_width(machine.program().results.size()) == 2)
        return std::make_unique<VectorLeg<TwoEntries>>(machine, tolerance);
    return std::make_unique<VectorLeg<FourEntries>>(machine, tolerance);
}

} // namespace bip
