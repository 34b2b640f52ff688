#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {

std::vector<const Value*> Step::inputs() const {
    std::vector<const Value*> values;
    for (const NodeRef& input : node->inputs)
        if (is_quantity(input))
            values.push_back(&analysis.value(input));
    return values;
}

void Step::require(const NodeRef& subject, const Range& need, std::string_view wording,
                   Condition::Kind kind) {
    const Value& value = analysis.value(subject);
    const bool spread = !value.regularity.flat && value.nonzero_almost_everywhere();
    const auto fits = [&](Range entry) {
        entry.avoids_zero = entry.avoids_zero || spread;
        return entry.within(need);
    };
    if (std::ranges::all_of(value.entries, fits))
        return;
    const auto position =
        static_cast<std::size_t>(std::ranges::find(node->inputs, subject) - node->inputs.begin());
    const std::vector<Parameter>& parameters = node->builtin->parameters;
    std::string role = "the argument";
    if (position < parameters.size() && parameters[position].name != "x") {
        const std::string_view name = parameters[position].name;
        role = node->builtin->internal ? fmt::format("the {}", name) : fmt::format("`{}`", name);
    }
    conditions.push_back({kind, node, subject, need,
                          fmt::format("{} of `{}` is {}", role, node->builtin->spelling(), wording)});
}

void Step::require(bool shown, const NodeRef& subject, std::string text, Condition::Kind kind) {
    if (!shown)
        conditions.push_back({kind, node, subject, {}, std::move(text)});
}

const Value& Step::values(std::size_t index) {
    const Value& value = (*this)[index];
    if (!value.regularity.is_function())
        require(false, node->inputs[index],
                fmt::format("the field given to `{}` has point values", node->builtin->spelling()),
                Condition::Kind::points);
    return value;
}

void Step::require_no_pole(std::size_t index, const Range& need, std::string_view wording) {
    const Value& value = (*this)[index];
    const bool known = value.depends == 0 && value.regularity.flat && !value.to_data.varies;
    if (!known || !value.range().within(need.closure()))
        require(node->inputs[index], need, wording);
}

Value Step::apply(const NodeRef& function, std::vector<Value> arguments) {
    const Analysis::Binding binding(analysis, function->level, std::move(arguments));
    append_new(conditions, analysis.conditions(function->body()));
    return analysis.value(function->body());
}

const Expansion& Expander::operator()(const NodeRef& node) {
    if (const auto found = known_.find(node->hash); found != known_.end())
        return found->second;
    std::optional<Expansion> result = leaf_(node);
    const Transfer& transfer = transfer_of(*node);
    if (!result && transfer.expansion) {
        std::vector<Expansion> inputs;
        for (const NodeRef& input : node->inputs)
            inputs.push_back(input->type.is(Type::Kind::basis) ? Expansion{} : (*this)(input));
        result = transfer.expansion(*node, inputs);
    }
    if (!result || !result->known)
        result = fallback_(node);
    return known_.emplace(node->hash, std::move(*result)).first->second;
}

Expansion expansion_in_parameter(Analysis& analysis, const NodeRef& body, const Real& first) {
    const Analysis::Binding binding(analysis, Analysis::every_level, {Value::of(Range::from(first))});
    const auto leaf = [&](const NodeRef& node) -> std::optional<Expansion> {
        if (node->free_levels == 0)
            return Expansion::constant(analysis.value(node).range());
        return node->kind == Node::Kind::parameter ? std::optional(Expansion::variable()) : std::nullopt;
    };
    const auto fallback = [&](const NodeRef& node) {
        const Range range = analysis.value(node).range();
        return range.bounded() ? Expansion::constant(range.closure()) : Expansion::unknown();
    };
    return Expander(leaf, fallback)(body);
}

} // namespace bip::checking
