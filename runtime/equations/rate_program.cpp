#include "runtime/equations/rate_program.hpp"

namespace bip {

RateMachine::RateMachine(const RateProgram& program)
    : program_(&program), values_(program.registers), gradients_(values_.size()),
      spare_gradients_(values_.size()) {
    for (const RateProgram::Call& called : program.calls) {
        arguments_.emplace_back();
        for (const Registers input : called.inputs)
            arguments_.back().push_back(values_in(input));
    }
}

void RateMachine::set_parameters(std::span<const double> entries) {
    for (const Registers place : program_->parameter_places) {
        std::ranges::copy(entries.first(place.size), &values_[place.first]);
        entries = entries.subspan(place.size);
    }
    execute(program_->setup);
}

void RateMachine::add_parameter_gradient(std::span<double> gradient) {
    reverse(program_->setup);
    for (const Registers place : program_->parameter_places) {
        add_scaled(gradient.first(place.size), 1, gradient_in(place));
        gradient = gradient.subspan(place.size);
    }
}

void RateMachine::write_transposed_jacobian(Matrix& jacobian) {
    std::swap(gradients_, spare_gradients_);
    for (std::size_t result = 0; result < jacobian.columns; ++result) {
        weigh(result, 1);
        pull_back();
        for (std::size_t entry = 0; entry < jacobian.rows; ++entry)
            jacobian(entry, result) = take_gradient(entry);
    }
    std::swap(gradients_, spare_gradients_);
}

void RateMachine::call_forward(std::size_t index) {
    const RateProgram::Call& called = program_->calls[index];
    const std::span<double> out(&values_[called.out.first], called.out.size);
    if (called.vertex->map)
        called.vertex->map->apply(arguments_[index].front(), out);
    else
        called.vertex->step->forward(arguments_[index], out);
}

void RateMachine::call_adjoint(std::size_t index) {
    const RateProgram::Call& called = program_->calls[index];
    const std::span<double> weights = gradient_in(called.out);
    if (std::ranges::all_of(weights, [](double weight) { return weight == 0; }))
        return;
    for (const std::size_t input : called.pulled) {
        const std::span<double> gradient = gradient_in(called.inputs[input]);
        if (called.vertex->map) {
            scratch_.resize(gradient.size());
            called.vertex->map->adjoint(weights, scratch_);
            add_scaled(gradient, 1, scratch_);
        } else {
            called.vertex->step->adjoint(arguments_[index], values_in(called.out), weights, input, gradient);
        }
    }
    std::ranges::fill(weights, 0);
}

} // namespace bip
