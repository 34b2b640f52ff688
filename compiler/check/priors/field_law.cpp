#include "compiler/check/priors/field_law.hpp"

#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

using Kind = Part::Kind;

// The bit that marks a part's own randomness, until its unknown's bit replaces it.
constexpr Unknowns own = Analysis::observed;

Value truncated_value(const Regularity& regularity, const Rates& rates) {
    return {.regularity = regularity,
            .rates = rates,
            .to_modes = {true, true, Growth::bounded(1)},
            .linear = true};
}

Part series_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Kind::series, .node = node, .series = Series::of(analysis, node, factor)};
    const Series& series = *part.series;
    const Law& law = series.coefficients;
    part.value = truncated_value(series.noise.regularity(), series.noise.rates());
    if (series.mean) {
        part.value.regularity = meet(part.value.regularity, series.mean->regularity());
        part.value.rates = min(part.value.rates, series.mean->rates());
    }
    part.value.diffuse = series.complete && law.diffuse ? own : 0;
    part.value.full = series.complete && law.reaches(Range{}) ? own : 0;
    part.tail = series.tail;
    if (series.noise.basis.family == Basis::Family::canonical && !series.shift) {
        part.value.entries = {series.scale_at(analysis, Range::from(1)) * law.range()};
        part.value.entries.front().finite = part.value.entries.front().defined = true;
        part.value.regularity.pinned = false;
    } else if (series.finite.proved() && !series.on_grid) {
        part.value.entries = {series.amplitude(analysis)};
    }
    if (series.on_grid)
        part.value.to_modes = {};
    part.proper = series.finite;
    part.divisible = law.divisible == false && !series.noise.falloff.nonzero ? std::nullopt : law.divisible;
    part.triple = fmt::format(
        "each coefficient has {}; mode k carries this along scale(k)·ψ_k, and the modes add", law.triple);
    part.near_zero =
        !series.shift && (law.atom_at_zero || (law.reach && Range::point(0).within(law.reach->closure())));
    return part;
}

NodeRef scaled_law(const NodeRef& law, const NodeRef& factor) {
    return factor ? make_call("law_scaled", {law, factor}, law->type, law->span) : law;
}

Part levy_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Kind::levy,
              .node = node,
              .law = analysis.law(scaled_law(node->argument("increments"), factor))};
    const Law& law = part.law;
    const Domain& domain = node->type.domain;
    const bool continuous = !law.paths.may_jump && !domain.periodic();
    const Regularity regularity{.sobolev = half,
                                .holder = continuous ? half : 0,
                                .size = Integrability::uniform(),
                                .point_derivatives = 0,
                                .continuous = continuous,
                                .variation = law.paths.activity.misses(Range::from(1)),
                                .pinned = true};
    // A cell has side N^(-1/d). Integrals misplace each increment by that much, and values miss a cell's
    // increment.
    Rates rates(reciprocal(Real(domain.dimension())));
    rates.of[Rates::point] = rates.of[Rates::square] = half / domain.dimension();
    rates.of[Rates::uniform] = continuous ? half / domain.dimension() - sliver : 0;
    if (domain.dimension() == 2)
        rates.set_from(Rates::kernel, rates[Rates::point]);
    part.value = truncated_value(regularity, rates);
    part.value.entries = {same_sign(law.range(), false)};
    part.value.diffuse = law.diffuse ? own : 0;
    part.value.full = law.reaches(Range{}) ? own : 0;
    const bool gaussian = !law.paths.may_jump;
    part.tail = (gaussian || law.tail.exponent <= 1 ? law.tail : compounded(law.tail)).times(infinity);
    part.divisible = true;
    part.triple = fmt::format(
        "the increments have {}; a jump x at a uniform place s adds x·1[s ≤ ·] to the path", law.triple);
    part.near_zero = law.symmetric || law.atom_at_zero || (law.reach && law.reach->low == 0);
    return part;
}

// Along a spanning tree the differences are independent, and the other factors are bounded.
Part differences_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    const Standardised steps = standardised(node->argument("law"));
    Part part{.kind = Kind::differences,
              .node = node,
              .law = analysis.law(scaled_law(node->argument("law"), factor))};
    const Law& standard = analysis.law(steps.shift ? node->argument("law") : steps.law);
    const NodeRef& level = node->argument("level");
    const bool tree = level && node->type.domain.kind == Domain::Kind::interval;
    const bool proper =
        standard.density.bounded && standard.zero_density.finite() && standard.reaches(Range::point(0));
    part.proper = {
        tree || proper ? Status::proved : Status::unproved, &rules::grid_prior,
        "a law of differences is known to be proper only if its density is bounded, and positive near 0",
        node->argument("law")->span};
    part.proper.edits = {
        {node->argument("law")->span, "laplace(0, 1)", "use a law whose density is bounded"}};
    part.value = {.regularity = Regularity::piecewise_constant(), .linear = true};
    const Law* mean = level ? &analysis.law(scaled_law(level, factor)) : nullptr;
    part.value.diffuse = part.law.diffuse && (!mean || mean->diffuse) ? own : 0;
    part.value.full = part.law.reaches(Range{}) && (!mean || mean->reaches(Range{})) ? own : 0;
    part.tail = (mean ? part.law.tail + mean->tail : part.law.tail).times(infinity);
    part.near_zero = part.law.reaches(Range::point(0)) && (mean == nullptr || mean->reaches(Range::point(0)));
    return part;
}

Part level_part(Analysis& analysis, const NodeRef& node, const NodeRef& factor) {
    Part part{.kind = Kind::level, .node = node, .law = analysis.law(scaled_law(node, factor))};
    part.value = {.entries = {part.law.range()}, .diffuse = part.law.diffuse ? own : 0};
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
    if (node->calls("series") || node->calls("levy"))
        return add(node->calls("series") ? series_part(analysis, node, factor)
                                         : levy_part(analysis, node, factor));
    if (node->calls("differences"))
        return add(differences_part(analysis, node, factor));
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

bool FieldLaw::on_grid() const {
    return std::ranges::any_of(parts, [](const Part& part) {
        return part.kind == Kind::differences || (part.series && part.series->on_grid);
    });
}

bool FieldLaw::near_zero() const {
    return std::ranges::all_of(parts, &Part::near_zero);
}

const Series* FieldLaw::only_series() const {
    const auto is_random = [](const Part& part) {
        return part.kind != Kind::fixed || !part.node->known() || part.in_jumps;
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
    law.value.diffuse = some(&Value::diffuse, law.value.linear) ? own : 0;
    law.value.full = some(&Value::full, law.value.linear) ? own : 0;
    law.value.inverse = {};
    law.value.moments = law.value.inverse_moments = 0;
    return law;
}

} // namespace bip::checking
