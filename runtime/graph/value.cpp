#include "runtime/graph/value.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace bip {
namespace {

Value make(Vertex vertex) {
    return std::make_shared<const Vertex>(std::move(vertex));
}

void visit_below(const Value& value, std::unordered_set<const Vertex*>& seen, std::vector<Value>& order) {
    if (!value || !seen.insert(value.get()).second)
        return;
    for (const Value& input : value->inputs)
        visit_below(input, seen, order);
    order.push_back(value);
}

// Sums and products are made again by their own functions, which simplify.
Value rebuilt(const Vertex& vertex, std::vector<Value> inputs) {
    if (vertex.map)
        return mapped(vertex.map, inputs.front());
    if (vertex.step->role == Step::Role::sum)
        return add(inputs[0], inputs[1]);
    if (vertex.step->role == Step::Role::product)
        return multiply(inputs[0], inputs[1]);
    // A step that is linear in one input alone vanishes with it.
    for (const std::vector<std::size_t>& group : vertex.step->linearity.groups)
        if (group.size() == 1 && is_all(inputs[group.front()], 0))
            return filled(0, vertex.size);
    return stepped(vertex.step, std::move(inputs), vertex.size);
}

} // namespace

Value new_input(std::size_t size) {
    return make({.size = size});
}

Value constant(Buffer entries) {
    return make({.size = entries.size(), .is_constant = true, .entries = std::move(entries)});
}

Value constant(std::span<const double> entries) {
    return constant(Buffer(entries.begin(), entries.end()));
}

Value filled(double entry, std::size_t size) {
    return constant(Buffer(size, entry));
}

Value mapped(const OperatorRef& map, const Value& value) {
    if (!value->is_constant)
        return make({.size = map->rows(), .map = map, .inputs = {value}});
    Buffer out(map->rows());
    map->apply(value->entries, out);
    return constant(std::move(out));
}

Value stepped(const StepRef& step, std::vector<Value> inputs, std::size_t size) {
    if (!std::ranges::all_of(inputs, &Vertex::is_constant))
        return make({.size = size, .step = step, .inputs = std::move(inputs)});
    std::vector<std::span<const double>> entries;
    entries.reserve(inputs.size());
    for (const Value& input : inputs)
        entries.emplace_back(input->entries);
    Buffer out(size);
    step->forward(entries, out);
    return constant(std::move(out));
}

bool is_all(const Value& value, double entry) {
    return value->is_constant &&
           std::ranges::all_of(value->entries, [entry](double own) { return own == entry; });
}

std::vector<Value> vertices_below(std::span<const Value> roots) {
    std::unordered_set<const Vertex*> seen;
    std::vector<Value> order;
    for (const Value& root : roots)
        visit_below(root, seen, order);
    return order;
}

Value with_replaced(const Value& value, Replacements& replacements) {
    if (const auto found = replacements.find(value.get()); found != replacements.end())
        return found->second;
    std::vector<Value> inputs;
    inputs.reserve(value->inputs.size());
    for (const Value& input : value->inputs)
        inputs.push_back(with_replaced(input, replacements));
    Value result = inputs == value->inputs ? value : rebuilt(*value, std::move(inputs));
    // The entry owns its key too, or a later vertex at the same address would be taken for this one.
    replacements[value.get()] =
        Value(std::make_shared<std::array<Value, 2>>(std::array{value, result}), result.get());
    return result;
}

} // namespace bip
