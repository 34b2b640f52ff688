// An ODE's rate as a register program. Small arithmetic is written out number by number; any other vertex of
// the graph is called as it is, on a range of registers.
#pragma once

#include "runtime/graph/value.hpp"

#include <ranges>
#include <utility>

namespace bip {

using Register = std::uint32_t;

struct Registers {
    Register first = 0;
    Register size = 0;
};

struct RateProgram {
    static constexpr Register time = 0;
    static constexpr Register first_state = 1;

    // a·b + c, a·b, 1/a, or calls[a].
    enum class Operation : std::uint32_t { multiply_add, multiply, invert, call };
    struct Instruction {
        Operation operation;
        Register out;
        Register a;
        Register b;
        Register c;
    };
    struct Call {
        Value vertex;
        std::vector<Registers> inputs;
        Registers out;
        std::vector<std::size_t> pulled; // the inputs that depend on the state or on a parameter
    };
    // The rate may jump, bend or peak when this function of time passes one of the rising thresholds,
    // or else a multiple of the period.
    struct Switch {
        Register subject;
        Registers thresholds;
        double period = 0;
    };

    Buffer registers;               // with the constants in place
    std::vector<Instruction> setup; // what depends on neither time nor state
    std::vector<Instruction> body;
    std::vector<Call> calls;
    std::vector<Register> results; // one for each entry of the state
    std::vector<Value> parameters; // what the rate takes from the rest of the graph
    std::vector<Registers> parameter_places;
    std::vector<Switch> switches; // each may use those before it
    bool has_fixed_switches = true;
    std::vector<Value> rough; // the parameters that move a jump of the rate
    bool jumps_with_state = false;
    std::vector<Register> coefficients; // empty unless `expand_mass_action` finds them
};

// rate_compiler.cpp: `time` and `state` are inputs of the graph.
RateProgram compile_rate(const Value& rate, const Value& time, const Value& state);

// Runs a program forwards and backwards. Each thread has its own.
class RateMachine {
public:
    explicit RateMachine(const RateProgram& program);
    // The arguments of its calls point into it.
    RateMachine(const RateMachine&) = delete;
    RateMachine& operator=(const RateMachine&) = delete;

    const RateProgram& program() const { return *program_; }
    void set_parameters(std::span<const double> entries);

    double& state(std::size_t entry) { return values_[RateProgram::first_state + entry]; }
    void run(double time) {
        values_[RateProgram::time] = time;
        execute(program_->body);
    }
    double rate(std::size_t entry) const { return values_[program_->results[entry]]; }
    std::span<const double> values_in(Registers range) const { return {&values_[range.first], range.size}; }

    // After a run: weigh the rate's entries, pull back, and take each entry of the state's gradient. That of
    // the parameters builds up.
    void weigh(std::size_t entry, double weight) { gradients_[program_->results[entry]] += weight; }
    void weigh_register(Register place, double weight) { gradients_[place] += weight; }
    void pull_back() { reverse(program_->body); }
    double take_gradient(std::size_t entry) {
        return std::exchange(gradients_[RateProgram::first_state + entry], 0);
    }
    // The transpose of ∂rate/∂state, at the last run. It leaves the parameters' gradient as it was.
    void write_transposed_jacobian(Matrix& jacobian);

    void clear_gradients() { std::ranges::fill(gradients_, 0); }
    void add_parameter_gradient(std::span<double> gradient);

private:
    using Instructions = std::span<const RateProgram::Instruction>;
    using enum RateProgram::Operation;

    [[gnu::always_inline]] void execute(Instructions instructions) {
        double* value = values_.data();
        for (const auto& [operation, out, a, b, c] : instructions) {
            if (operation == multiply_add)
                value[out] = value[a] * value[b] + value[c];
            else if (operation == multiply)
                value[out] = value[a] * value[b];
            else if (operation == invert)
                value[out] = 1 / value[a];
            else
                call_forward(a);
        }
    }

    // Each result's gradient is cleared as it is passed on.
    [[gnu::always_inline]] void reverse(Instructions instructions) {
        const double* value = values_.data();
        double* gradient = gradients_.data();
        for (const auto& [operation, out, a, b, c] : instructions | std::views::reverse) {
            if (operation == call) {
                call_adjoint(a);
                continue;
            }
            const double weight = std::exchange(gradient[out], 0);
            if (operation == invert) {
                gradient[a] -= weight * value[out] * value[out];
                continue;
            }
            gradient[a] += weight * value[b];
            gradient[b] += weight * value[a];
            if (operation == multiply_add)
                gradient[c] += weight;
        }
    }

    void call_forward(std::size_t index);
    void call_adjoint(std::size_t index);
    std::span<double> gradient_in(Registers range) { return {&gradients_[range.first], range.size}; }

    const RateProgram* program_;
    Buffer values_;
    Buffer gradients_;
    Buffer spare_gradients_;
    Buffer scratch_;
    std::vector<std::vector<std::span<const double>>> arguments_; // of each call
};

// switch_times.cpp: the rising times between these two at which a switch changes. They are sought on `grid`
// equal steps, and between those already found.
std::vector<double> switch_times(RateMachine& machine, double low, double high, std::size_t grid);
// They are found to within this.
double switch_resolution(double time, double span);

} // namespace bip
