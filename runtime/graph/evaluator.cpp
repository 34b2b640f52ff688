// Runs a program forwards and backwards. Once it has made room for a batch, it allocates nothing.
#include "runtime/graph/program.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace bip {

Evaluator::Evaluator(ProgramRef program) : program_(std::move(program)) {}

void Evaluator::make_room(std::size_t count) {
    if (count <= capacity_ && bound_ == values_.data())
        return;
    capacity_ = std::max(capacity_, count);
    values_.resize(program_->held_room_ + capacity_ * program_->varying_room_);
    bound_ = values_.data();
    arguments_.clear();
    for (const Slot& slot : program_->slots_)
        for (const std::size_t input : slot.inputs)
            arguments_.push_back(entries(program_->slots_[input], 0));
}

std::size_t Evaluator::place_of(const Slot& slot) const {
    return slot.varies ? program_->held_room_ + capacity_ * slot.place : slot.place;
}

std::span<const double> Evaluator::entries(const Slot& slot, std::size_t state) const {
    if (!slot.varies && slot.vertex->is_constant)
        return slot.vertex->entries;
    return std::span(values_).subspan(place_of(slot) + (slot.varies ? state * slot.size : 0), slot.size);
}

StepInputs Evaluator::arguments(const Slot& slot) const {
    return std::span(arguments_).subspan(slot.first_argument, slot.inputs.size());
}

std::span<const double> Evaluator::output(std::size_t wanted, std::size_t state) const {
    return entries(program_->slots_[program_->wanted_[wanted]], state);
}

[[gnu::always_inline]] inline void Evaluator::compute(const Slot& slot, std::size_t count) {
    const std::span<double> out = std::span(values_).subspan(place_of(slot), count * slot.size);
    const StepInputs first = arguments(slot);
    if (slot.map) {
        slot.map->apply({first[0].data(), count * first[0].size()}, out);
        return;
    }
    slot.vertex->step->forward(first, out.first(slot.size));
    for (std::size_t state = 1; state < count; ++state) {
        later_arguments_.clear();
        for (const std::size_t input : slot.inputs)
            later_arguments_.push_back(entries(program_->slots_[input], state));
        slot.vertex->step->forward(later_arguments_, out.subspan(state * slot.size, slot.size));
    }
}

void Evaluator::hold(std::span<const double> entries) {
    make_room(1);
    for (std::size_t i = program_->varying_count_; i < program_->slots_.size(); ++i) {
        const Slot& slot = program_->slots_[i];
        if (i < program_->input_count_) {
            std::ranges::copy(entries.first(slot.size), values_.data() + slot.place);
            entries = entries.subspan(slot.size);
        } else if (!slot.varies && !slot.vertex->is_constant) {
            compute(slot, 1);
        }
    }
}

void Evaluator::run(std::span<const double> states, std::size_t count) {
    if (count == 0)
        return;
    make_room(count);
    std::size_t offset = 0;
    for (const Slot& slot : std::span(program_->slots_).first(program_->varying_count_)) {
        for (std::size_t state = 0; state < count; ++state)
            std::ranges::copy(states.subspan(state * program_->state_size_ + offset, slot.size),
                              values_.data() + place_of(slot) + state * slot.size);
        offset += slot.size;
    }
    for (const std::size_t step : program_->varying_steps_)
        compute(program_->slots_[step], count);
}

std::span<double> Evaluator::gradient_of(const Slot& slot) {
    return std::span(gradients_).subspan(slot.gradient_place, slot.size);
}

std::span<double> Evaluator::gradient_to_add_to(std::size_t slot) {
    const std::span<double> gradient = gradient_of(program_->slots_[slot]);
    if (std::exchange(is_reached_[slot], 1) == 0)
        std::ranges::fill(gradient, 0);
    return gradient;
}

[[gnu::always_inline]] inline void Evaluator::pull_through(const Slot& slot) {
    const std::span<const double> own = gradient_of(slot);
    // A step that the output does not use may be undefined, so one with no gradient is skipped.
    if (std::ranges::all_of(own, [](double entry) { return entry == 0; }))
        return;
    for (std::size_t i = 0; i < slot.inputs.size(); ++i) {
        const std::size_t input = slot.inputs[i];
        const Slot& source = program_->slots_[input];
        if (!source.varies)
            continue;
        if (source.gradient_place == slot.gradient_place) {
            is_reached_[input] = 1;
        } else if (!slot.map) {
            slot.vertex->step->adjoint(arguments(slot), entries(slot, 0), own, i, gradient_to_add_to(input));
        } else if (std::exchange(is_reached_[input], 1) == 0) {
            slot.map->adjoint(own, gradient_of(source));
        } else {
            scratch_.resize(std::max(scratch_.size(), source.size));
            slot.map->adjoint(own, std::span(scratch_).first(source.size));
            add_scaled(gradient_of(source), 1, std::span(scratch_).first(source.size));
        }
    }
}

void Evaluator::pull_back(std::size_t wanted, std::span<const double> weights, std::span<double> gradient) {
    pull_back(std::array{Seed{wanted, weights}}, gradient);
}

void Evaluator::pull_back(std::span<const Seed> seeds, std::span<double> gradient) {
    const std::vector<Slot>& slots = program_->slots_;
    make_room(1);
    gradients_.resize(program_->varying_room_);
    is_reached_.assign(slots.size(), 0);
    for (const Seed& seed : seeds) {
        const std::size_t root = program_->wanted_[seed.wanted];
        if (!slots[root].varies)
            continue;
        if (std::exchange(is_reached_[root], 1) == 0)
            std::ranges::copy(seed.weights, gradient_of(slots[root]).begin());
        else
            add_scaled(gradient_of(slots[root]), 1, seed.weights);
    }
    for (const std::size_t step : program_->varying_steps_ | std::views::reverse)
        if (is_reached_[step] != 0)
            pull_through(slots[step]);
    for (std::size_t input = 0; input < program_->varying_count_; ++input) {
        const std::span<double> part = gradient.first(slots[input].size);
        if (is_reached_[input] != 0)
            std::ranges::copy(gradient_of(slots[input]), part.begin());
        else
            std::ranges::fill(part, 0);
        gradient = gradient.subspan(part.size());
    }
}

} // namespace bip
