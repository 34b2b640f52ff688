// Reading a series: its terms at every index, the decay of its scale, and the tail of its norm.
#include "compiler/check/priors/series.hpp"

#include "compiler/check/priors/amplitude.hpp"
#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

Analysis::Binding with_index(Analysis& analysis, const Range& indexes) {
    return {analysis, Analysis::every_level, {Value::of(indexes)}};
}

// The indexes from `first` to `last`. In 2-D they are lengths, which fill the gaps above 1.
struct Block {
    std::int64_t first;
    std::int64_t last; // 0 with first > 0: no end

    bool endless() const { return last < first; }
    Range range(const Basis& basis) const {
        const bool lengths = basis.dimension() == 2 && basis.family != Basis::Family::wavelet;
        const Real high = Real::fraction(last + (lengths && last > 0 ? 1 : 0), 1);
        const Real low =
            lengths && first == 1 && basis.first == 1 ? pow(Real(2), half) : Real::fraction(first, 1);
        return endless() ? Range::from(low) : Range{low, high};
    }
};

Block from_index(std::int64_t first) {
    return {first, -1};
}

// Whether `holds` is true of blocks that cover every index. If not, the last block that was tried is the
// smallest.
bool covers(Block block, const std::function<bool(Block)>& holds, int& budget) {
    if (holds(block))
        return true;
    if (block.first == block.last || --budget < 0 || block.first > (1 << 24))
        return false;
    const std::int64_t middle = block.endless() ? 2 * block.first : (block.first + block.last) / 2;
    return covers({block.first, middle}, holds, budget) && covers({middle + 1, block.last}, holds, budget);
}

bool holds_index(const Condition& condition) {
    return condition.subject->free_levels != 0;
}

void judge_finiteness(Analysis& analysis, Series& series) {
    const Basis& basis = series.noise.basis;
    const NodeRef& law = series.call->argument("coefficients")->body();
    Judgement fault{.rule = &rules::finite_terms};
    const auto sound = [&](Block block) {
        const auto binding = with_index(analysis, block.range(basis));
        const bool single = block.range(basis).thin();
        const std::string where =
            single ? fmt::format("at index {}", block.first) : fmt::format("from index {} on", block.first);
        Conditions open = analysis.law(law).conditions;
        for (const std::string_view name : {"scale", "shift"}) {
            const NodeRef& body = series.call->argument(name)->body();
            append_new(open, analysis.conditions(body));
            const Range range = analysis.value(body).range();
            if (single && !range.finite && range.thin()) {
                fault = {Status::refuted, &rules::finite_terms,
                         fmt::format("`{}` is infinite {}", name, where), body->span, "infinite " + where};
                fault.edits = repairs(series, series.noise.falloff.upper.power - sliver * 100);
                return false;
            }
            if (!range.is_number()) {
                fault = {Status::unproved, &rules::finite_terms,
                         fmt::format("`{}` is not shown to be finite {}", name, where), body->span};
                return false;
            }
        }
        const auto failed = std::ranges::find_if(open, holds_index);
        if (failed == open.end()) {
            append_new(series.conditions, open);
            return true;
        }
        const bool certain = single && failed->kind <= Condition::Kind::parameter &&
                             analysis.value(failed->subject).range().misses(failed->need);
        fault = {certain ? Status::refuted : Status::unproved, &rules::finite_terms,
                 fmt::format("it is {} that {} {}", certain ? "false" : "not shown", failed->text, where),
                 failed->subject->span};
        return false;
    };
    int budget = 100;
    series.finite = covers(from_index(basis.first), sound, budget)
                        ? Judgement{Status::proved, &rules::finite_terms}
                        : fault;
}

// The factors of a product that hold the index and those that do not.
void separate(const NodeRef& node, bool inverted, NodeRef& indexed, NodeRef& common, int& budget) {
    if (node->free_levels != 0 && !node->known() && (node->calls("*") || node->calls("/")) && --budget > 0) {
        separate(node->inputs[0], inverted, indexed, common, budget);
        separate(node->inputs[1], inverted != node->calls("/"), indexed, common, budget);
        return;
    }
    NodeRef& side = node->free_levels != 0 || node->known() ? indexed : common;
    side = times(side, inverted ? make_call("/", {make_number("1", node->span), node}, node->type, node->span)
                                : node);
}

// The supremum of |scale|: the first indexes one by one, then blocks.
Real greatest_scale(Analysis& analysis, const Series& series) {
    const Basis& basis = series.noise.basis;
    Real greatest = 0;
    for (std::int64_t first = basis.first; first < 4096;) {
        const Real rest = scale_bound_from(analysis, series, from_index(first).range(basis).low);
        if (rest <= greatest)
            return greatest;
        const Block block{first, first + first / 8};
        greatest = max(greatest, series.scale_at(analysis, block.range(basis)).magnitude());
        first = block.last + 1;
        if (rest <= greatest)
            return greatest;
    }
    return infinity;
}

bool has_bounded_factor(Analysis& analysis, const Series& series) {
    return !series.common || analysis.value(series.common).range().bounded();
}

// Sums of many terms can be nearly Gaussian however light each is.
Tail norm_tail(Analysis& analysis, const Series& series, Tail tail) {
    const Terms& noise = series.noise;
    if (tail.is_bounded()) {
        const Terms unsigned_terms{.basis = noise.basis, .falloff = noise.falloff};
        if (unsigned_terms.falloff.upper.power == infinity && noise.basis.family != Basis::Family::wavelet)
            return tail;
    }
    if (tail.exponent > 2)
        return Tail::stretched(2, 0);
    if (tail.order.finite() || !(tail.exponent > 0) || tail.scale == 0)
        return tail;
    const bool gaussian = series.coefficients.paths.activity.is(2) && !series.coefficients.paths.may_jump;
    return tail.times(has_bounded_factor(analysis, series) && (gaussian || tail.exponent <= 1)
                          ? greatest_scale(analysis, series)
                          : infinity);
}

Tail series_tail(Analysis& analysis, const Series& series) {
    if (!series.factored || !series.noise.dominated || !(series.coefficients.tail.order > 0))
        return {};
    Tail tail = norm_tail(analysis, series, series.coefficients.tail);
    // A bounded factor is already in the greatest scale.
    if (!has_bounded_factor(analysis, series))
        tail = tail * analysis.tail_of(analysis.value(series.common));
    if (!series.shift || series.shift->known())
        return tail;
    NodeRef indexed;
    NodeRef common;
    int budget = 64;
    separate(series.shift, false, indexed, common, budget);
    return !indexed || indexed->known() ? tail + analysis.tail_of(analysis.value(common)) : Tail{};
}

bool indexes_a_vector(const NodeRef& body) {
    return std::ranges::any_of(nodes_below(std::array{body}), [](const NodeRef& node) {
        return node->calls("gather") && node->inputs[1]->free_levels != 0;
    });
}

} // namespace

Range Series::scale_at(Analysis& analysis, const Range& indexes) const {
    const auto binding = with_index(analysis, indexes);
    return analysis.value(scale).range();
}

Series Series::of(Analysis& analysis, const NodeRef& call, const NodeRef& factor) {
    const Basis basis = Basis::of(analysis, call->argument("basis"));
    const NodeRef& stated_scale = call->argument("scale")->body();
    const NodeRef& stated_shift = call->argument("shift")->body();
    const Standardised law = standardised(call->argument("coefficients")->body());
    Series series{.call = call, .scale = times(times(stated_scale, law.scale), factor)};
    if (stated_shift->free_levels != 0 || !analysis.value(stated_shift).range().is(0))
        series.shift = stated_shift;
    if (law.shift)
        series.shift = plus(series.shift, times(stated_scale, law.shift));
    if (series.shift)
        series.shift = times(series.shift, factor);
    {
        const auto binding = with_index(analysis, Range::from(basis.first));
        series.coefficients = analysis.law(law.law);
    }
    series.alike = law.law->free_levels == 0;
    const Law& coefficients = series.coefficients;
    const auto falloff = [&](const NodeRef& body) {
        return Falloff::of(expansion_in_parameter(analysis, body, 1), basis);
    };
    series.on_grid = indexes_a_vector(series.scale) || (series.shift && indexes_a_vector(series.shift));
    series.noise = {.basis = basis,
                    .falloff = series.on_grid ? Falloff{.upper = {infinity}} : falloff(series.scale),
                    .upper = coefficients.upper,
                    .lower = coefficients.lower(),
                    .symmetric = coefficients.symmetric,
                    .random = coefficients.random && series.alike,
                    .dominated = series.alike ||
                                 (coefficients.steady && (law.law->known() || coefficients.tail.order > 0) &&
                                  coefficients.upper.order > 0 &&
                                  coefficients.tail.order >= coefficients.upper.order)};
    if (series.shift)
        series.mean = {.basis = basis,
                       .falloff = series.on_grid ? Falloff{.upper = {infinity}} : falloff(series.shift)};
    const auto keeps_sign = [&](const NodeRef& body) {
        const Expansion expansion = series.on_grid ? Expansion{} : expansion_in_parameter(analysis, body, 1);
        return expansion.positive() || expansion.negative();
    };
    // A shift may cancel the mean of the coefficients.
    if (series.shift)
        series.mean->one_sign = keeps_sign(series.shift);
    else
        series.noise.one_sign =
            series.noise.random && coefficients.range().low >= 0 && keeps_sign(series.scale);
    if (series.on_grid) {
        series.finite = {Status::proved, &rules::finite_terms};
        const auto binding = with_index(analysis, Range::from(1));
        series.conditions = analysis.law(call->argument("coefficients")->body()).conditions;
        append_new(series.conditions, analysis.conditions(series.scale));
    } else {
        judge_finiteness(analysis, series);
    }
    int budget = 40;
    series.complete =
        !series.on_grid &&
        covers(
            from_index(basis.first),
            [&](Block block) { return series.scale_at(analysis, block.range(basis)).nonzero(); }, budget);
    NodeRef indexed;
    budget = 64;
    separate(series.scale, false, indexed, series.common, budget);
    series.factored = (!indexed || indexed->known()) && law.law->known();
    series.tail = series.finite.proved() ? series_tail(analysis, series) : Tail{};
    return series;
}

} // namespace bip::checking
