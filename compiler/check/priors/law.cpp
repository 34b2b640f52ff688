// Putting laws at their locations and scales.
#include "compiler/check/priors/law.hpp"

#include "compiler/check/priors/knowledge.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// Products are taken to be of independent factors only if they share no unknown.
Tail product_tail(const Tail& a, const Tail& b, bool independent) {
    Tail result = a * b;
    if (!independent)
        result.order = reciprocal(reciprocal(a.order) + reciprocal(b.order));
    return result;
}

// For a factor of one sign, or a symmetric reach.
std::optional<Range> scaled_reach(const Range& reach, const Range& factor) {
    const auto stretched = [&](const Real& by) {
        const auto end = [&](const Real& value) { return value.finite() ? value * by : value; };
        return Range{end(reach.low), end(reach.high)};
    };
    const auto covered = surely_covered(stretched(abs(factor).low), stretched(abs(factor).high));
    return covered && factor.negative() ? -*covered : covered;
}

// The standard law at its scale and location.
Law placed(Step& step, const LawFacts& facts, Law law) {
    const Node& node = *step.node;
    const auto positive = [&](std::size_t i) {
        Value value = step[i];
        for (Range& entry : value.entries)
            entry = entry.misses(Range::above(0)) ? Range::above(0) : intersection(entry, Range::above(0));
        return value;
    };
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const Role role = facts.parameters[i].role;
        if (role == Role::scale || role == Role::rate)
            law =
                scaled(step.analysis, law,
                       role == Role::scale ? positive(i) : pow(positive(i), Value::of(Range::point(-1))), 0);
        if (role == Role::log_scale) {
            Value factor = exp(step[i]);
            factor.inverse_moments = reciprocal(step.analysis.load(factor.inverse));
            law = scaled(step.analysis, law, factor, 0);
        }
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
        if (facts.parameters[i].role == Role::location)
            law = shifted(step.analysis, law, step[i]);
    return law;
}

Law of_scalar(Step& step, const LawFacts& facts) {
    const Node& node = *step.node;
    std::vector<Range> ranges;
    bool steady = true;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const LawParameter& parameter = facts.parameters[i];
        step.require(node.inputs[i], parameter.need, parameter.wording, Condition::Kind::parameter);
        const Range range = step[i].range();
        ranges.push_back(range.misses(parameter.need) ? parameter.need : intersection(range, parameter.need));
        if (parameter.role == Role::shape || parameter.role == Role::freedom)
            steady = steady && range.closure().within(parameter.need) &&
                     (range.bounded() || parameter.role == Role::freedom);
    }
    Law law = facts.standard(ranges);
    law.steady = steady;
    law.tail = steady || law.upper.is_bounded() ? law.upper : Tail{};
    if (!steady)
        law.near_zero = law.density.bounded ? 1 : 0;
    if (facts.parameters.front().role == Role::end) {
        const NodeRef width = make_call("-", {node.inputs[1], node.inputs[0]}, node.type.drawn(), node.span);
        Step inner{step.analysis, step.node};
        inner.require(width, Range::above(0), "", Condition::Kind::parameter);
        for (Condition& condition : inner.conditions)
            condition.text = fmt::format("`upper` of `{}` is above `lower`", node.builtin->name);
        append_new(step.conditions, inner.conditions);
        law.support = each_entry(step[0], step[1],
                                 [](const Range& a, const Range& b) { return Range::open(a.low, b.high); });
        law.tail = heavier(step.analysis.tail_of(step[0]), step.analysis.tail_of(step[1]));
    }
    return placed(step, facts, std::move(law));
}

// Whether the locations and scales that vary with a series's index stay bounded.
bool bounded_over_index(Analysis& analysis, const Node& node) {
    const LawFacts* facts = facts_of(*node.builtin);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const Role role = facts ? facts->parameters[i].role : Role::scale;
        if (node.inputs[i]->free_levels == 0 || !node.inputs[i]->type.is(Type::Kind::array) ||
            role == Role::freedom)
            continue;
        const Range range = analysis.value(node.inputs[i]).range();
        if (!(role == Role::rate ? reciprocal(range) : range).bounded())
            return false;
    }
    return true;
}

} // namespace

Range Law::range() const {
    return std::ranges::fold_left(support, support.front(), hull);
}

void map_support(Law& law, const Value& value, Range (*map)(const Range&, const Range&)) {
    std::vector<Range> support(std::max(law.support.size(), value.entries.size()));
    for (std::size_t i = 0; i < support.size(); ++i)
        support[i] = map(law.support[law.support.size() == 1 ? 0 : i], value.entry(i));
    law.support = std::move(support);
}

std::optional<Range> surely_covered(const Range& at_one_end, const Range& at_the_other) {
    const Real low = max(at_one_end.low, at_the_other.low);
    const Real high = min(at_one_end.high, at_the_other.high);
    return low < high ? std::optional(Range::open(low, high)) : std::nullopt;
}

Law shifted(Analysis& analysis, Law law, const Value& offset) {
    const Range range = offset.range();
    if (range.is(0))
        return law;
    map_support(law, offset, [](const Range& a, const Range& b) { return a + b; });
    if (law.reach) {
        const auto moved = [](const Real& end, const Real& by) { return end.finite() ? end + by : end; };
        law.reach = surely_covered({moved(law.reach->low, range.high), infinity},
                                   {-infinity, moved(law.reach->high, range.low)});
    }
    law.tail = law.tail + analysis.tail_of(offset);
    law.near_zero = law.density.bounded ? 1 : 0;
    law.zero_density = law.density.positive && law.reaches(Range::point(0)) ? 1 : infinity;
    law.symmetric = law.atom_at_zero = law.density.log_regular = false;
    law.triple += ", shifted by " + range.text();
    return law;
}

Law scaled(Analysis& analysis, Law law, const Value& factor, Unknowns inner) {
    const Range range = factor.range();
    if (range.is(1))
        return law;
    const Range size = abs(range);
    map_support(law, factor, [](const Range& a, const Range& b) { return a * b; });
    const bool signed_factor = range.positive() || range.negative() || (law.symmetric && range.nonzero());
    if (law.reach && signed_factor)
        law.reach = scaled_reach(*law.reach, range);
    else if (!law.reaches(Range{}) || !range.nonzero())
        law.reach = std::nullopt;
    if (range.negative())
        std::swap(law.right, law.left);
    for (Tail* side : {&law.right, &law.left})
        *side = signed_factor ? side->times(side->scale.finite() ? size.low : 0) : Tail::bounded();
    law.upper = law.upper.times(size.high);
    const bool independent = (factor.depends & inner) == 0;
    law.tail = size.bounded() ? law.tail.times(size.high)
                              : product_tail(law.tail, analysis.tail_of(factor), independent);
    law.near_zero = independent ? min(law.near_zero, factor.inverse_moments)
                                : reciprocal(reciprocal(law.near_zero) + reciprocal(factor.inverse_moments));
    law.diffuse = law.diffuse && range.nonzero();
    law.random = law.random && range.nonzero();
    law.density.exists = law.density.exists && range.nonzero();
    law.density.bounded = law.density.bounded && size.low > 0;
    law.density.regular = law.density.regular && size.low > 0 && size.bounded();
    law.density.piecewise = law.density.piecewise && size.low > 0;
    law.density.log_regular = law.density.log_regular && range.positive();
    if (!size.bounded())
        law.density.decay = {};
    law.triple += ", scaled by " + range.text();
    return law;
}

Tail compounded(const Tail& jumps) {
    if (jumps.exponent > 1)
        return Tail::stretched(1, 0);
    return jumps.exponent <= 1 ? jumps : Tail{jumps.order, min(jumps.exponent, 1), infinity};
}

Tail compounded(Analysis& analysis, const Tail& jumps, const Value& rate) {
    if (rate.range().bounded() && jumps.order.finite())
        return jumps;
    // Jumps that share an unknown scale are not independent, so only their power moments carry over.
    return {reciprocal(reciprocal(jumps.order) + reciprocal(analysis.tail_of(rate).order))};
}

Law derive_law(Analysis& analysis, const NodeRef& node) {
    Step step{analysis, node};
    Law law{.reach = std::nullopt, .diffuse = false, .random = false, .steady = false};
    if (const LawFacts* facts = facts_of(*node->builtin))
        law = of_scalar(step, *facts);
    else if (const auto* composite = std::get_if<CompositeFacts>(&knowledge_of(*node->builtin)))
        law = (*composite)(step);
    law.steady = law.steady && bounded_over_index(analysis, *node);
    law.conditions.clear();
    for (const NodeRef& input : node->inputs) {
        if (input->type.law || input->type.is(Type::Kind::array))
            append_new(law.conditions,
                       input->type.law ? analysis.law(input).conditions : analysis.conditions(input));
    }
    append_new(law.conditions, step.conditions);
    if (law.range().bounded())
        law.tail = Tail::bounded();
    if (abs(law.range()).low > 0)
        law.near_zero = infinity;
    return law;
}

} // namespace bip::checking
