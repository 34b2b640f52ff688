// Laws given that their entries lie between bounds.
#include "compiler/builtins/families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::builtins {
namespace {

// The law that this one scales, shifts or cuts.
const Node& core_of(const Node& law) {
    const Node* core = &law;
    while (core->calls("law_scaled") || core->calls("law_shifted") || core->calls("truncated"))
        core = core->argument("law").get();
    return *core;
}

// The probability between the bounds cannot be computed, so it must not vary.
void require_fixed_cells(const Call& call) {
    if (!call["law"]->known())
        call.fail_at("law", "`truncated` cuts a `differences` prior only if its scale is fixed",
                     "its `level` must have a fixed law too");
    for (const std::string_view bound : {"lower", "upper"})
        if (!call[bound]->known())
            call.fail_at(bound, "`truncated` cuts a `differences` prior only at fixed bounds");
    for (const Node* part = call["law"].get(); part != &core_of(*part); part = part->argument("law").get())
        if (part->calls("law_shifted") && part->argument("offset")->type.kind == Type::Kind::field)
            call.fail_at("law", "`truncated` cuts cells, so only a number may be added to this prior",
                         "add the field outside `truncated`");
}

Type truncated_type(Call& call) {
    const NodeRef& law = call["law"];
    if (const Node* part = part_with(law, Trait::no_density))
        call.fail_at("law",
                     fmt::format("`truncated` needs a law with a density, and `{}` has none",
                                 part->builtin->spelling()),
                     law->type.kind == Type::Kind::field
                         ? "for a positive field, take `exp` or `softplus` of it"
                         : "");
    if (law->type.kind == Type::Kind::field)
        require_fixed_cells(call);
    else if (const Node& core = core_of(*law); facts_of(*core.builtin) == nullptr && !core.calls("iid"))
        call.fail_at("law", "`truncated` cuts independent entries, and these are not independent");
    return call.spread().as_law();
}

// Whether it is a law of counts that gives some count in this window a positive probability.
bool has_count_within(Analysis& analysis, const Node& law, const Range& window) {
    const LawFacts* facts = facts_of(*law.builtin);
    if (facts == nullptr || !facts->counts)
        return false;
    const Counts& counts = *facts->counts;
    const auto range_of = [&](std::string_view name) { return analysis.value(law.argument(name)).range(); };
    const double least = std::ceil(std::max(window.low.high(), 0.0));
    if (!std::isfinite(least) || !(least <= window.high.low()))
        return false;
    if (counts.chance.empty())
        return range_of(counts.mean).within(Range::above(0));
    return range_of(counts.chance).within(Range::open(0, 1)) &&
           least <= (counts.trials.empty() ? 1 : range_of(counts.trials).low.low());
}

Law of_truncated(Step& step) {
    Law law = step.analysis.law(step.argument("law"));
    const Value& lower = step["lower"];
    const Value& upper = step["upper"];
    const Range kept = Range::open(lower.range().low, upper.range().high);
    const bool fixed = step.node->known();
    const auto core =
        law.reach ? surely_covered(*law.reach, {lower.range().high, upper.range().low}) : std::nullopt;
    const std::vector<Range> windows =
        each_entry(lower, upper, [](const Range& a, const Range& b) { return Range{a.high, b.low}; });
    const bool has_mass = std::ranges::all_of(windows, [&](const Range& window) {
        return law.reach ? surely_covered(*law.reach, window).has_value()
                         : has_count_within(step.analysis, *step.argument("law"), window);
    });
    const NodeRef width = make_call("-", {step.argument("upper"), step.argument("lower")},
                                    step.node->type.drawn(), step.node->span);
    const bool open_ended = law.reach && ((lower.range().high == -infinity && law.reach->low == -infinity) ||
                                          (upper.range().low == infinity && law.reach->high == infinity));
    if (!has_mass && !open_ended) {
        if (law.reaches(Range{}))
            step.require(width, {.low = 0, .low_open = true, .finite = false}, "a window",
                         Condition::Kind::parameter);
        else
            step.require(false, step.node, "the law has mass between the bounds of `truncated`");
    }
    map_support(
        law,
        Value{.entries = each_entry(
                  lower, upper, [](const Range& a, const Range& b) { return Range::open(a.low, b.high); })},
        [](const Range& a, const Range& b) { return a.misses(b) ? b : intersection(a, b); });
    law.reach = core;
    if (!(upper.range().low == infinity))
        law.right = Tail::bounded();
    if (!(lower.range().high == -infinity))
        law.left = Tail::bounded();
    if (!fixed)
        law.tail = {};
    if (law.range().bounded())
        law.upper = law.tail = Tail::bounded();
    if (!(lower.range().high <= 0 && upper.range().low > 0))
        law.zero_density = infinity;
    law.near_zero = fixed ? law.near_zero : 0;
    law.symmetric = law.symmetric && fixed && kept.low == -kept.high && windows.size() == 1 &&
                    lower.range().thin() && upper.range().thin();
    law.steady = law.steady && step.node->free_levels == 0;
    law.density = {.bounded = law.density.bounded && fixed,
                   .positive = law.density.positive,
                   .piecewise = law.density.piecewise && fixed};
    law.divisible = law.range().bounded() ? std::optional(false) : std::nullopt;
    return law;
}

} // namespace

Family truncated_laws() {
    return {
        {{.name = "truncated",
          .parameters = {{"law", Takes::law}, {"lower", Takes::array}, {"upper", Takes::array}},
          .manual = "The law given that each entry is between the bounds, which may be infinite.",
          .example = "truncated(normal(1, 2), 0, inf)",
          .type = truncated_type},
         CompositeFacts{of_truncated}},
    };
}

} // namespace bip::builtins
