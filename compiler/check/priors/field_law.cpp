#include "compiler/check/priors/field_law.hpp"

#include "compiler/check/priors/knowledge.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

Part level_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Part::Kind::level, .node = node, .law = analysis.law(scaled_law(node, factor))};
    part.value = {.entries = {part.law.range()}, .diffuse = part.law.diffuse ? Part::own : 0};
    part.tail = part.law.tail.times(infinity);
    part.divisible = part.law.divisible;
    part.triple = "a constant with " + part.law.triple;
    part.near_zero = part.law.atom_at_zero || part.law.reaches(Range::point(0));
    return part;
}

Part fixed_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    const NodeRef whole = factor ? make_call("*", {node, factor}, node->type, node->span) : node;
    Part part{.node = whole, .value = analysis.value(whole), .divisible = true, .triple = "a shift"};
    part.tail = analysis.tail_of(part.value).times(infinity);
    // Only an affine function of the unknowns is bounded in each of its norms.
    if (!part.value.regularity.flat && !whole->known())
        part.tail = {};
    part.value.diffuse = part.value.full = 0;
    return part;
}

void truncate(Step& step, std::span<Part> parts, const NodeRef& factor) {
    const Range kept = Range::open(step["lower"].range().low, step["upper"].range().high);
    for (Part& part : parts) {
        const bool simple =
            parts.size() == 1 && step.node->known() && step["lower"].range().high < step["upper"].range().low;
        if (!simple || (part.value.full == 0 && !(part.near_zero && Range::point(0).within(kept.closure()))))
            part.proper = {Status::unproved, &rules::grid_prior,
                           "the law is not shown to have mass between the bounds", step.node->span};
        part.value.entries = {factor ? kept * step.analysis.value(factor).range() : kept};
        part.value.full = 0;
        part.near_zero = part.near_zero && Range::point(0).within(kept);
    }
}

// Adds the parts of a law, and gives the tail of their sum.
Tail collect(Analysis& analysis, const NodeRef& node, const NodeRef& factor, FieldLaw& law) {
    for (const NodeRef& input : node->inputs) {
        if (input && input->type.law && input->type.kind == Type::Kind::array)
            append_new(law.conditions, analysis.law(input).conditions);
        else if (is_quantity(input))
            append_new(law.conditions, analysis.conditions(input));
    }
    const auto add = [&](Part part) { return law.parts.emplace_back(std::move(part)).tail; };
    if (node->type.kind != Type::Kind::field) {
        append_new(law.conditions, analysis.law(node).conditions);
        return add(level_part(analysis, node, factor));
    }
    if (const auto* part_of = std::get_if<FieldLawFacts>(&knowledge_of(*node->builtin)))
        return add((*part_of)(analysis, node, factor));
    if (node->calls("law_scaled"))
        return collect(analysis, node->inputs[0], times(factor, node->inputs[1]), law);
    const std::size_t first = law.parts.size();
    const Tail inner = collect(analysis, node->inputs[node->calls("compound_poisson") ? 1 : 0], factor, law);
    if (node->calls("law_sum"))
        return inner + collect(analysis, node->inputs[1], factor, law);
    if (node->calls("law_shifted"))
        return inner + add(fixed_part(analysis, node->inputs[1], factor));
    Step step{analysis, node};
    const std::span parts = std::span(law.parts).subspan(first);
    if (node->calls("truncated")) {
        truncate(step, parts, factor);
        return inner;
    }
    step.require(node->inputs[0], Range::from(0), "not negative", Condition::Kind::parameter);
    append_new(law.conditions, step.conditions);
    for (Part& part : parts) {
        part.present = part.present && step[0].range().positive();
        part.in_jumps = part.near_zero = true;
        part.value.entries = {same_sign(part.value.range(), false)};
        part.value.diffuse = part.value.full = 0;
        part.value.regularity.inverse = {};
        part.divisible = true;
        part.triple = fmt::format("no Gaussian part and the Lévy measure {} times the law of the jumps",
                                  step[0].range().text());
    }
    return node->known() && !factor ? compounded(inner).times(infinity)
                                    : compounded(analysis, inner, step[0]);
}

} // namespace

Value truncated_value(const Regularity& regularity, const Rates& rates) {
    return {.regularity = regularity,
            .rates = rates,
            .to_modes = {true, true, Growth::bounded(1)},
            .linear = true};
}

bool FieldLaw::on_grid() const {
    return std::ranges::any_of(parts, [](const Part& part) {
        return part.kind == Part::Kind::differences || (part.series && part.series->on_grid);
    });
}

bool FieldLaw::near_zero() const {
    return std::ranges::all_of(parts, &Part::near_zero);
}

const Series* FieldLaw::only_series() const {
    const auto is_random = [](const Part& part) {
        return part.kind != Part::Kind::fixed || !part.node->known() || part.in_jumps;
    };
    const auto found = std::ranges::find_if(parts, is_random);
    return std::ranges::count_if(parts, is_random) == 1 && found->series && !found->in_jumps ? &*found->series
                                                                                             : nullptr;
}

FieldLaw derive_field_law(Analysis& analysis, const NodeRef& node) {
    FieldLaw law{.sequence = node->type.domain.kind == Domain::Kind::naturals};
    law.tail = collect(analysis, node, nullptr, law);
    law.value = Value::of(Range::point(0));
    law.value.regularity.sequence = 0;
    law.divisible = true;
    for (Part& part : law.parts) {
        if (part.series)
            append_new(law.conditions, part.series->conditions);
        if (law.sequence && part.value.regularity.flat && !part.value.range().is(0))
            part.value.regularity = {.size = {0, true}, .point_derivatives = 0};
        law.value = law.value + part.value;
        if (part.divisible != true)
            law.divisible = law.parts.size() == 1 ? part.divisible : std::nullopt;
        law.triple += (law.triple.empty() ? "" : "; plus ") + part.triple;
    }
    // The parts are independent, so one that is diffuse, or of full support, makes the sum so.
    const auto some = [&](Unknowns Value::* fact, bool linear) {
        return std::ranges::any_of(law.parts, [&](const Part& part) {
            return part.value.*fact != 0 && (!linear || part.value.linear);
        });
    };
    law.value.linear = some(&Value::diffuse, true) || some(&Value::full, true);
    law.value.diffuse = some(&Value::diffuse, law.value.linear) ? Part::own : 0;
    law.value.full = some(&Value::full, law.value.linear) ? Part::own : 0;
    law.value.inverse = {};
    law.value.moments = law.value.inverse_moments = 0;
    return law;
}

} // namespace bip::checking
