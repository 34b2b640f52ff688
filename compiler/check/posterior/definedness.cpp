#include "compiler/check/posterior/definedness.hpp"

#include "compiler/check/posterior/reading.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// Whether a form is a constant plus a multiple of the gap between two entries of an ordered vector.
std::optional<Range> ordered_gap(const Forms& forms, const Form& row) {
    if (row.terms.size() != 2)
        return std::nullopt;
    const auto& [first, weight] = *row.terms.begin();
    const auto& [second, other_weight] = *row.terms.rbegin();
    const Atom& a = forms.atom(first);
    const Atom& b = forms.atom(second);
    if (a.node->hash != b.node->hash || a.node->kind != Node::Kind::unknown ||
        !a.node->inputs[0]->calls("ordered") || weight != -other_weight)
        return std::nullopt;
    const Range gap = forms.analysis.law(a.node->inputs[0]).diffuse ? Range::above(0) : Range::from(0);
    return Range::point(row.constant) + Range::point(a.entry > b.entry ? weight : other_weight) * gap;
}

// Affine forms see what ranges cannot: terms that cancel, and sums of independent terms.
bool shown_by_forms(Forms& forms, const Condition& condition) {
    const NodeRef& subject = condition.subject;
    if (!subject->type.is(Type::Kind::array) || subject->free_levels != 0)
        return false;
    const std::vector<Form> rows = forms.leading(subject, subject->type.shape.size());
    const auto holds = [&](const Form& row) {
        Range range = Range::point(row.constant);
        for (const auto& [index, coefficient] : row.terms) {
            const Atom& atom = forms.atom(index);
            range = range + Range::point(coefficient) * forms.analysis.value(atom.node).entry(atom.entry);
        }
        if (const auto gap = ordered_gap(forms, row))
            range = intersection(range, *gap);
        range.avoids_zero = range.avoids_zero || (!range.within(condition.need) && is_diffuse(forms, row));
        return range.within(condition.need);
    };
    return rows.size() == subject->type.shape.size() && std::ranges::all_of(rows, holds);
}

// A pole may be harmless, as in exp(−1/x²), so for a scalar function only a value beyond the closed range
// fails.
bool fails(Analysis& analysis, const Condition& condition, bool every_entry) {
    const Range need =
        condition.call->builtin->linearity.entry_by_entry ? condition.need.closure() : condition.need;
    const auto misses = [&](const Range& entry) { return entry.defined && entry.misses(need); };
    const std::vector<Range>& entries = analysis.value(condition.subject).entries;
    return condition.all_used && !every_entry ? std::ranges::any_of(entries, misses)
                                              : std::ranges::all_of(entries, misses);
}

// The nodes that reach the subject entry by entry, and in no other way.
std::vector<NodeRef> entrywise_inputs(const NodeRef& subject) {
    std::vector<NodeRef> chain{subject};
    std::vector<NodeRef> hidden;
    std::unordered_set<Hash> seen{subject->hash};
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const NodeRef node = chain[i];
        for (const NodeRef& input : node->inputs) {
            if (!node->builtin || !node->builtin->linearity.entry_by_entry)
                hidden.push_back(input);
            else if (!input->known() && seen.insert(input->hash).second)
                chain.push_back(input);
        }
    }
    for (const NodeRef& node : nodes_below(hidden))
        std::erase_if(chain, [&](const NodeRef& link) { return link->hash == node->hash; });
    return chain;
}

// Cuts the line at the known numbers that a quantity is compared with, and shows the condition on each piece.
bool shown_by_cases(Analysis& analysis, const Condition& condition) {
    if (condition.subject->free_levels != 0)
        return false;
    const std::vector<NodeRef> chain = entrywise_inputs(condition.subject);
    std::vector<Real> cuts{0};
    for (const NodeRef& node : chain)
        for (const NodeRef& input :
             node->builtin && node->builtin->linearity.entry_by_entry ? node->inputs : std::vector<NodeRef>{})
            if (const Range range = analysis.value(input).range();
                input->constant() && range.is(range.low) && range.finite)
                cuts.append_range(std::array{range.low, -range.low});
    std::ranges::sort(cuts, {}, &Real::low);
    cuts.erase(std::ranges::unique(cuts, std::equal_to{}).begin(), cuts.end());
    std::vector<Range> pieces;
    pieces.reserve(2 * cuts.size() + 1);
    pieces.push_back(-Range::above(-cuts.front()));
    for (std::size_t i = 0; i < cuts.size(); ++i)
        pieces.append_range(std::array{Range::point(cuts[i]),
                                       Range::open(cuts[i], i + 1 < cuts.size() ? cuts[i + 1] : infinity)});
    return pieces.size() < 40 && chain.size() < 40 &&
           std::ranges::any_of(
               chain,
               [&](const NodeRef& pivot) {
                   const Range whole = analysis.value(pivot).range();
                   const bool leaf = !pivot->builtin || !pivot->builtin->linearity.entry_by_entry;
                   return leaf && whole.finite && whole.defined &&
                          std::ranges::all_of(pieces, [&](const Range& piece) {
                              return piece.misses(whole.closure()) ||
                                     analysis.given({{pivot->hash, intersection(piece, whole.closure())}})
                                         .value(condition.subject)
                                         .range()
                                         .within(condition.need);
                          });
               });
}

// An event of positive probability on which the condition fails, in words.
std::optional<std::string> failure(Forms& forms, const Condition& condition) {
    Analysis& analysis = forms.analysis;
    if (condition.subject->free_levels != 0)
        return std::nullopt;
    if (fails(analysis, condition, false))
        return fmt::format("it lies in {}", analysis.value(condition.subject).range().text());
    for (const NodeRef& pivot : entrywise_inputs(condition.subject)) {
        const bool array = pivot->type.is(Type::Kind::array) && condition.all_used;
        const auto some_entry = [&] {
            return std::ranges::any_of(forms.leading(pivot, std::min(pivot->type.shape.size(), most_entries)),
                                       [&](const Form& form) { return is_full(forms, form); });
        };
        const bool each_entry = analysis.value(pivot).full != 0;
        if (!each_entry && !(array && some_entry()))
            continue;
        for (const Real& centre : {Real(-1'000'000'000), Real(1'000'000'000), -half, half * 5}) {
            Analysis scenario = analysis.given({{pivot->hash, Range::open(centre, centre + sliver)}});
            if (fails(scenario, condition, !each_entry))
                return "it depends on a quantity that can take any real value";
        }
    }
    std::optional<std::string> event;
    any_scenario(analysis, std::array{condition.subject}, [&](const Pins& pins) {
        Analysis scenario = analysis.given(pins);
        if (fails(scenario, condition, false))
            event = fmt::format("it lies in {} when {}", scenario.value(condition.subject).range().text(),
                                describe(analysis, pins));
        return event.has_value();
    });
    return event;
}

std::vector<Edit> sign_repairs(const Condition& condition) {
    const NodeRef& subject = condition.subject;
    if (subject->kind == Node::Kind::unknown && subject->type.kind == Type::Kind::array) {
        const auto end = [](const Real& value) {
            return value.finite() ? value.text() : std::string(value > 0 ? "inf" : "-inf");
        };
        return {{subject->inputs[0]->span,
                 fmt::format("truncated({{}}, {}, {})", end(condition.need.low), end(condition.need.high)),
                 "cut the prior"}};
    }
    if (condition.need.bounded())
        return {{subject->span, "sigmoid({})", "map it into the range"}};
    return {{subject->span, "exp({})", "make it positive"},
            {subject->span, "softplus({})", "to keep its growth linear"}};
}

Judgement unshown(const Condition& condition) {
    const bool placed =
        condition.subject->kind != Node::Kind::unknown && condition.kind <= Condition::Kind::covariance;
    return {Status::unproved, &rules::operators, "it is not shown that " + condition.text,
            (placed ? condition.subject : condition.call)->span};
}

// Whether the series diverges at a point where it is read, for every value of the parameters that is left.
bool diverges(Analysis& analysis, const Condition& condition, const Reading& reading) {
    const Domain& domain = reading.unknown->type.domain;
    const NodeRef points = condition.call->calls("at") ? condition.call->inputs[1] : nullptr;
    const bool everywhere = condition.call->builtin->linearity.entry_by_entry;
    if (reading.smoothed || (!points && !everywhere) || (points && points->depends_on(reading.unknown->text)))
        return false;
    if (points && !domain.periodic() && !interior(analysis, points, domain)) {
        const Array* known = analysis.array(points);
        const auto inside = [&](double x) {
            return x > domain.low[0] + 1e-9 * domain.length() && x < domain.high[0] - 1e-9 * domain.length();
        };
        if (!known || domain.dimension() != 1 || !condition.all_used ||
            std::ranges::none_of(known->values, inside))
            return false;
    }
    return std::ranges::any_of(analysis.field_law(reading.unknown->inputs[0]).parts, [&](const Part& part) {
        const Terms* terms = part.series ? &part.series->noise : nullptr;
        return terms && part.present && terms->random && terms->basis.family != Basis::Family::canonical &&
               point_threshold(terms->basis, reading.derivatives, terms->lower, true)
                   .failed_by(terms->falloff.lower);
    });
}

Judgement judge_points(Analysis& analysis, const Condition& condition) {
    Judgement result = unshown(condition);
    result.span = condition.call->span;
    for (const std::string& name : condition.subject->unknowns) {
        const auto reading = trace(analysis, condition.subject, name);
        if (!reading || reading->unknown->type.kind != Type::Kind::field)
            continue;
        std::string needed;
        for (const Part& part : analysis.field_law(reading->unknown->inputs[0]).parts) {
            if (!part.series || part.value.regularity.point_derivatives >= reading->derivatives)
                continue;
            const Terms& terms = part.series->noise;
            const Real power =
                point_threshold(terms.basis, reading->derivatives, terms.upper, terms.symmetric).power;
            result.edits.append_range(repairs(*part.series, power));
            needed = fmt::format("its scale must decay faster than {}", terms.decay_text(power, 0));
        }
        const auto in_scenario = [&](const Pins& pins) {
            Analysis scenario = analysis.given(pins);
            return diverges(scenario, condition, *reading);
        };
        if (diverges(analysis, condition, *reading) ||
            any_scenario(analysis, std::array{reading->unknown->inputs[0]}, in_scenario)) {
            result.status = Status::refuted;
            result.rule = &rules::point_values;
            result.reason = fmt::format("the series of {}`{}` diverges at a point where its value is taken",
                                        reading->derivatives > 0 ? "the derivative of " : "", name);
        }
        if (!needed.empty())
            result.notes.push_back(needed);
    }
    return result;
}

Judgement judge_norm(Analysis& analysis, const Condition& condition) {
    const NodeRef& space = condition.call->argument("space");
    if (condition.subject->kind != Node::Kind::unknown)
        return unshown(condition);
    Judgement result = membership(analysis.field_law(condition.subject->inputs[0]),
                                  space ? space_of(analysis, space) : Space{});
    result.notes.push_back(result.reason);
    result.reason = fmt::format("it is {} that {}", result.refuted() ? "false" : "not shown", condition.text);
    result.span = condition.call->span;
    return result;
}

void assume(Analysis& analysis, const Condition& condition, Definedness& result) {
    std::string text = condition.text;
    if (condition.kind != Condition::Kind::promise) {
        text = "the density is 0 unless " + text;
        result.cuts = true;
        result.cuts_with_modes = result.cuts_with_modes || condition.subject->free_levels != 0 ||
                                 analysis.value(condition.subject).to_modes.varies;
    }
    if (!std::ranges::contains(result.assumptions, text))
        result.assumptions.push_back(text);
    if (condition.kind == Condition::Kind::promise)
        return;
    Requirement requirement{condition.subject, nullptr, condition.text};
    if (condition.kind != Condition::Kind::covariance)
        requirement.need = [need = condition.need](std::size_t) { return need; };
    result.requirements.push_back(std::move(requirement));
}

// In lognormal(log(G), σ), G is the law's median.
bool is_median(const Analysis& analysis, const Condition& condition) {
    return condition.call->calls("log") &&
           std::ranges::any_of(analysis.model().likelihoods, [&](const Likelihood& likelihood) {
               return likelihood.stated_law->calls("lognormal") &&
                      likelihood.stated_law->inputs[0]->hash == condition.call->hash;
           });
}

Judgement judge_range(Forms& forms, const Condition& condition, Definedness& whole) {
    if (shown_by_forms(forms, condition) || shown_by_cases(forms.analysis, condition))
        return {Status::proved};
    Judgement result = unshown(condition);
    result.edits = sign_repairs(condition);
    if (const auto event = failure(forms, condition)) {
        result.status = Status::refuted;
        result.rule = &rules::out_of_range;
        result.reason =
            fmt::format("the model needs that {}, and with positive probability this fails", condition.text);
        result.notes = {*event};
    } else if (!condition.subject->known() &&
               (condition.kind == Condition::Kind::parameter || is_median(forms.analysis, condition) ||
                needs_solve(forms.analysis, condition.subject))) {
        assume(forms.analysis, condition, whole);
        return {Status::proved};
    } else if (condition.subject->free_levels == 0) {
        result.label = "lies in " + forms.analysis.value(condition.subject).range().text();
    }
    return result;
}

Judgement judge(Forms& forms, const Condition& condition, Definedness& whole) {
    Analysis& analysis = forms.analysis;
    if (condition.kind == Condition::Kind::range || condition.kind == Condition::Kind::parameter)
        return judge_range(forms, condition, whole);
    if (condition.kind == Condition::Kind::points)
        return judge_points(analysis, condition);
    if (condition.kind == Condition::Kind::membership)
        return judge_norm(analysis, condition);
    if (condition.kind == Condition::Kind::smoothness ||
        (condition.kind == Condition::Kind::covariance && condition.subject->known()))
        return condition.kind == Condition::Kind::covariance && always_holds(analysis, {condition.subject})
                   ? Judgement{Status::proved}
                   : unshown(condition);
    assume(analysis, condition, whole);
    return {Status::proved};
}

} // namespace

bool needs_solve(Analysis& analysis, const NodeRef& node) {
    return std::ranges::any_of(nodes_below(std::array{node}), [&](const NodeRef& below) {
        if (below->free_levels == 0 && below->type.is(Type::Kind::field) &&
            analysis.value(below).positive_unless_coarse)
            return true;
        return transfer_of(*below).solves && !below->known();
    });
}

Definedness settle(Forms& forms, const Conditions& conditions) {
    Definedness result;
    for (const Condition& condition : conditions)
        if (Judgement one = judge(forms, condition, result); one.status < result.judgement.status)
            result.judgement = std::move(one);
    return result;
}

} // namespace bip::checking
