#include "runtime/graph/program.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

namespace bip {
namespace {

// The linear maps whose only use is as the input of another: each joins that one's chain.
std::unordered_set<const Vertex*> inner_links(std::span<const Value> order, std::span<const Value> wanted) {
    std::unordered_map<const Vertex*, int> uses;
    for (const Value& root : wanted)
        ++uses[root.get()];
    for (const Value& vertex : order)
        for (const Value& input : vertex->inputs)
            ++uses[input.get()];
    std::unordered_set<const Vertex*> links;
    for (const Value& vertex : order)
        if (vertex->map && vertex->inputs.front()->map && uses[vertex->inputs.front().get()] == 1)
            links.insert(vertex->inputs.front().get());
    return links;
}

} // namespace

Program::Program(const Schedule& schedule)
    : varying_count_(schedule.varying.size()), input_count_(varying_count_ + schedule.held.size()) {
    std::unordered_map<const Vertex*, std::size_t> slot_of;
    const auto place = [&](Slot slot) {
        slot_of[slot.vertex.get()] = slots_.size();
        slots_.push_back(std::move(slot));
    };
    for (const Value& input : schedule.varying) {
        place({.vertex = input, .varies = true});
        state_size_ += input->size;
    }
    for (const Value& input : schedule.held)
        place({.vertex = input});

    const std::vector<Value> order = vertices_below(schedule.wanted);
    const auto links =
        schedule.fuse ? inner_links(order, schedule.wanted) : std::unordered_set<const Vertex*>{};
    for (const Value& vertex : order) {
        if (slot_of.contains(vertex.get()) || links.contains(vertex.get()))
            continue;
        if (!vertex->is_constant && vertex->inputs.empty())
            throw std::logic_error("a schedule leaves out one of the graph's inputs");
        Slot slot{.vertex = vertex, .map = vertex->map};
        const Vertex* first = vertex.get();
        while (first->map && links.contains(first->inputs.front().get())) {
            first = first->inputs.front().get();
            slot.map = chain({first->map, slot.map});
        }
        if (slot.map && schedule.fuse)
            slot.map = fused(slot.map);
        for (const Value& input : first->inputs) {
            slot.inputs.push_back(slot_of.at(input.get()));
            slot.varies = slot.varies || slots_[slot.inputs.back()].varies;
        }
        place(std::move(slot));
    }
    for (const Value& root : schedule.wanted)
        wanted_.push_back(slot_of.at(root.get()));
}

Evaluator::Evaluator(ProgramRef program)
    : program_(std::move(program)), values_(program_->slots_.size()), gradients_(values_.size()) {}

std::span<const double> Evaluator::entries(std::size_t slot, std::size_t state) const {
    const Program::Slot& own = program_->slots_[slot];
    if (own.vertex->is_constant)
        return own.vertex->entries;
    return std::span(values_[slot]).subspan(own.varies ? state * own.vertex->size : 0, own.vertex->size);
}

std::span<const double> Evaluator::output(std::size_t wanted, std::size_t state) const {
    return entries(program_->wanted_[wanted], state);
}

void Evaluator::gather_arguments(std::size_t slot, std::size_t state) {
    arguments_.clear();
    for (const std::size_t input : program_->slots_[slot].inputs)
        arguments_.push_back(entries(input, state));
}

void Evaluator::compute(std::size_t slot, std::size_t count) {
    const Program::Slot& own = program_->slots_[slot];
    const std::size_t size = own.vertex->size;
    values_[slot].resize(count * size);
    if (own.map) {
        own.map->apply(values_[own.inputs.front()], values_[slot]);
        return;
    }
    for (std::size_t state = 0; state < count; ++state) {
        gather_arguments(slot, state);
        own.vertex->step->forward(arguments_, std::span(values_[slot]).subspan(state * size, size));
    }
}

void Evaluator::hold(std::span<const double> entries) {
    for (std::size_t slot = program_->varying_count_; slot < values_.size(); ++slot) {
        const Program::Slot& own = program_->slots_[slot];
        if (slot < program_->input_count_) {
            values_[slot].assign_range(entries.first(own.vertex->size));
            entries = entries.subspan(own.vertex->size);
        } else if (!own.varies && !own.vertex->is_constant) {
            compute(slot, 1);
        }
    }
}

void Evaluator::run(std::span<const double> states, std::size_t count) {
    std::size_t offset = 0;
    for (std::size_t slot = 0; slot < program_->varying_count_; ++slot) {
        const std::size_t size = program_->slots_[slot].vertex->size;
        values_[slot].resize(count * size);
        for (std::size_t state = 0; state < count; ++state)
            std::ranges::copy(states.subspan(state * program_->state_size_ + offset, size),
                              values_[slot].data() + state * size);
        offset += size;
    }
    for (std::size_t slot = program_->input_count_; slot < values_.size(); ++slot)
        if (program_->slots_[slot].varies)
            compute(slot, count);
}

void Evaluator::pull_through(std::size_t slot) {
    const Program::Slot& own = program_->slots_[slot];
    if (own.map) {
        scratch_.resize(own.map->columns());
        own.map->adjoint(gradients_[slot], scratch_);
        add_scaled(gradients_[own.inputs.front()], 1, scratch_);
        return;
    }
    gather_arguments(slot, 0);
    for (std::size_t i = 0; i < own.inputs.size(); ++i)
        if (program_->slots_[own.inputs[i]].varies)
            own.vertex->step->adjoint(arguments_, entries(slot, 0), gradients_[slot], i,
                                      gradients_[own.inputs[i]]);
}

void Evaluator::pull_back(std::size_t wanted, std::span<const double> weights, std::span<double> gradient) {
    const std::vector<Program::Slot>& slots = program_->slots_;
    for (std::size_t slot = 0; slot < slots.size(); ++slot)
        gradients_[slot].assign(slots[slot].varies ? slots[slot].vertex->size : 0, 0);
    const std::size_t last = program_->wanted_[wanted];
    gradients_[last].assign_range(weights);
    // A step that the output does not use may be undefined, so one with no gradient is skipped.
    const auto has_gradient = [&](std::size_t slot) {
        return std::ranges::any_of(gradients_[slot], [](double entry) { return entry != 0; });
    };
    for (std::size_t slot = last + 1; slot-- > program_->input_count_;)
        if (slots[slot].varies && has_gradient(slot))
            pull_through(slot);
    auto next = gradient.begin();
    for (std::size_t slot = 0; slot < program_->varying_count_; ++slot)
        next = std::ranges::copy(gradients_[slot], next).out;
}

} // namespace bip
