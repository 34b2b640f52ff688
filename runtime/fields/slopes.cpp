// The derivative of a known function, as a graph of the same kind, so that it can be traced in its turn.
#include "compiler/fault.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/trace.hpp"

#include <numbers>

namespace bip {
namespace {

// Of a function of one number, from its argument and its value. Null if it has no rule.
Value function_slope(const StepRef& step, const Value& x, const Value& y) {
    const auto is = [&](std::string_view name) { return step == scalar_function(name); };
    const Value one = filled(1);
    if (is("exp"))
        return y;
    if (is("log") || is("log1p"))
        return power(is("log") ? x : add(one, x), -1);
    if (is("abs"))
        return subtract(multiply(filled(2), entrywise("step", {x})), one);
    if (is("sin") || is("cos"))
        return is("sin") ? entrywise("cos", {x}) : entrywise("negate", {entrywise("sin", {x})});
    if (is("tan") || is("tanh"))
        return (is("tan") ? add : subtract)(one, power(y, 2));
    if (is("atan"))
        return power(add(one, power(x, 2)), -1);
    if (is("erf"))
        return multiply(filled(2 * std::numbers::inv_sqrtpi),
                        entrywise("exp", {entrywise("negate", {power(x, 2)})}));
    if (is("sigmoid"))
        return multiply(y, entrywise("sigmoid", {entrywise("negate", {x})}));
    return is("softplus") ? entrywise("sigmoid", {x}) : nullptr;
}

// Raises a Fault if there is no rule.
Value partial_slope(const Value& vertex, std::size_t input) {
    const StepRef& step = vertex->step;
    const auto is = [&](std::string_view name) { return step == scalar_function(name); };
    const Value& first = vertex->inputs.front();
    const Value& last = vertex->inputs.back();
    if (step->role == Step::Role::sum || is_wrapping(*vertex))
        return filled(1);
    if (step->role == Step::Role::product || is("times_or_zero"))
        return vertex->inputs[1 - input];
    if (step->role == Step::Role::power)
        return input == 0 ? multiply(last, entrywise("^", {first, subtract(last, filled(1))}))
                          : entrywise("times_or_zero", {vertex, entrywise("log", {first})});
    if (is("min") || is("max"))
        return entrywise((is("min") ? std::array{"<", ">="} : std::array{">", "<="})[input], {first, last});
    if (std::ranges::any_of(std::array{"step", "<", "<=", ">", ">=", "==", "!="}, is))
        return filled(0);
    Value slope =
        points_read_by(*vertex) ? interpolated_slopes(*vertex) : function_slope(step, first, vertex);
    if (!slope)
        fail("this function has no rule for its derivative");
    return slope;
}

using VertexSlopes = std::unordered_map<const Vertex*, Value>;

// A factor of 0 wins over an infinite one, so that the slope of sqrt(max(x, 0)) is 0 on the left.
Value chained_slope(const Value& vertex, const VertexSlopes& slopes) {
    const auto slope = [&](const Value& input) { return slopes.at(input.get()); };
    if (std::ranges::all_of(vertex->inputs, [&](const Value& input) { return is_all(slope(input), 0); }))
        return filled(0, vertex->size);
    if (vertex->map)
        return mapped(vertex->map, slope(vertex->inputs.front()));
    if (vertex->step->role == Step::Role::concatenation) {
        std::vector<Value> parts(vertex->inputs.size());
        std::ranges::transform(vertex->inputs, parts.begin(), slope);
        return concatenate(std::move(parts));
    }
    Value sum = filled(0, vertex->size);
    for (std::size_t input = 0; input < vertex->inputs.size(); ++input) {
        const Value inner = slope(vertex->inputs[input]);
        if (is_all(inner, 0))
            continue;
        const Value partial = partial_slope(vertex, input);
        sum = add(sum, partial->is_constant || inner->is_constant
                           ? multiply(partial, inner)
                           : entrywise("times_or_zero", {partial, inner}));
    }
    return sum;
}

Value slope_at(const TaggedFunction& function, std::size_t axis, const Value& tags, const Value& points) {
    const std::array probes{new_probe(tags->size), new_probe(points->size)};
    const Value result = function(probes[0], probes[1]);
    VertexSlopes slopes{{probes[axis].get(), filled(1, probes[axis]->size)}};
    for (const Value& vertex : vertices_below({&result, 1}))
        if (!slopes.contains(vertex.get()))
            slopes[vertex.get()] = chained_slope(vertex, slopes);
    Replacements places{{probes[0].get(), tags}, {probes[1].get(), points}};
    return with_replaced(slopes.at(result.get()), places);
}

} // namespace

TaggedFunction slope_of(const TaggedFunction& function, std::size_t axis) {
    TaggedFunction slope = [=](const Value& tags, const Value& points) {
        return slope_at(function, axis, tags, points);
    };
    return catching([&] { return slope(new_probe(1), new_probe(1)); }) ? slope : nullptr;
}

} // namespace bip
