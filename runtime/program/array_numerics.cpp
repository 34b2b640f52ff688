// The numerics of the built-ins on vectors and matrices.
#include "compiler/builtins/call.hpp"
#include "runtime/program/numerics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

Value first(Discretiser& discretiser, const Node& node) {
    return discretiser.value(node.inputs.front());
}

Value joined(Discretiser& discretiser, const Node& node) {
    std::vector<Value> parts;
    parts.reserve(node.inputs.size());
    for (const NodeRef& input : node.inputs)
        parts.push_back(discretiser.value(input));
    return concatenate(std::move(parts));
}

Value rearranged(const Value& values, std::size_t size,
                 const std::function<std::size_t(std::size_t)>& source) {
    std::vector<std::size_t> picks(size);
    for (std::size_t i = 0; i < size; ++i)
        picks[i] = source(i);
    return gathered(values, picks);
}

// A missing index gives a missing entry.
Value gather(Discretiser& discretiser, const Node& node) {
    const Value values = first(discretiser, node);
    const Buffer indexes = discretiser.value(node.inputs[1])->entries;
    Buffer gaps(indexes.size());
    Array present;
    for (std::size_t i = 0; i < indexes.size(); ++i) {
        gaps[i] = std::isnan(indexes[i]) ? indexes[i] : 0;
        present.values.push_back(std::isnan(indexes[i]) ? 1 : indexes[i]);
    }
    require_indexes(present, values->size, node.span);
    const auto source = [&](std::size_t i) {
        return static_cast<std::size_t>(std::round(present.values[i])) - 1;
    };
    return add(constant(std::move(gaps)), rearranged(values, indexes.size(), source));
}

Value transpose(Discretiser& discretiser, const Node& node) {
    const Shape shape = node.type.shape;
    return rearranged(first(discretiser, node), shape.size(),
                      [&](std::size_t i) { return i % shape.columns * shape.rows + i / shape.columns; });
}

Value grid(Discretiser& discretiser, const Node& node) {
    const std::size_t xs = node.inputs[0]->type.shape.size();
    const std::size_t ys = node.inputs[1]->type.shape.size();
    return rearranged(joined(discretiser, node), 2 * xs * ys,
                      [&](std::size_t i) { return i % 2 == 0 ? i / 2 / ys : xs + i / 2 % ys; });
}

// The last entry is b itself, not a rounded sum.
Value linspace(Discretiser& discretiser, const Node& node) {
    Value start = first(discretiser, node);
    const Value end = discretiser.value(node.inputs[1]);
    Buffer steps(node.type.shape.size() - 1);
    if (steps.empty())
        return start;
    std::ranges::iota(steps, 0);
    const Value count = filled(static_cast<double>(steps.size()));
    return concatenate(
        {add(start, divide(multiply(constant(std::move(steps)), subtract(end, start)), count)), end});
}

Value negated(const Value& value) {
    return entrywise("negate", {value});
}

} // namespace

extern std::vector<Numerics> array_numerics() {
    return {
        {"stack", joined},
        {"concat", joined},
        {"gather", gather},
        {"reshape", first},
        {"flatten", first},
        {"transpose", transpose},
        {"grid", grid},
        {"linspace", linspace},
        {"midpoints",
         [](Discretiser&, const Node& node) { return constant(midpoints({}, node.type.shape.size())); }},
        {"sum", [](Discretiser& discretiser, const Node& node) { return total(first(discretiser, node)); }},
        {"mean",
         [](Discretiser& discretiser, const Node& node) {
             const Value values = first(discretiser, node);
             return divide(total(values), filled(static_cast<double>(values->size)));
         }},
        {"greatest",
         [](Discretiser& discretiser, const Node& node) { return greatest(first(discretiser, node)); }},
        {"least", [](Discretiser& discretiser,
                     const Node& node) { return negated(greatest(negated(first(discretiser, node)))); }},
        {"cumsum",
         [](Discretiser& discretiser, const Node& node) {
             return mapped(running_sum(node.type.shape.size()), first(discretiser, node));
         }},
        {"dot",
         [](Discretiser& discretiser, const Node& node) {
             return total(multiply(first(discretiser, node), discretiser.value(node.inputs[1])));
         }},
    };
}

} // namespace bip
