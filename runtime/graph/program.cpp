#include "runtime/graph/program.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <unordered_set>
#include <utility>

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
    lay_out();
}

void Program::lay_out() {
    constexpr std::size_t cache_line = 8;
    std::vector<int> uses(slots_.size());
    for (const std::size_t root : wanted_)
        ++uses[root];
    std::size_t arguments = 0;
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        Slot& slot = slots_[i];
        slot.size = slot.vertex->size;
        slot.first_argument = std::exchange(arguments, arguments + slot.inputs.size());
        for (const std::size_t input : slot.inputs)
            ++uses[input];
        if (slot.vertex->is_constant)
            continue;
        std::size_t& room = slot.varies ? varying_room_ : held_room_;
        slot.place = slot.gradient_place = room;
        room += (slot.size + cache_line - 1) / cache_line * cache_line;
        if (slot.varies && i >= input_count_)
            varying_steps_.push_back(i);
    }
    for (const std::size_t i : varying_steps_ | std::views::reverse) {
        const Slot& slot = slots_[i];
        if (slot.map || slot.vertex->step->role != Step::Role::sum)
            continue;
        for (const std::size_t term : slot.inputs)
            if (uses[term] == 1 && slots_[term].size == slot.size)
                slots_[term].gradient_place = slot.gradient_place;
    }
}

} // namespace bip
