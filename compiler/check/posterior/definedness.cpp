#include "compiler/check/posterior/definedness.hpp"

#include "compiler/check/posterior/range_conditions.hpp"
#include "compiler/check/posterior/reading.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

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
    const NodeRef points = transfer_of(*condition.call).reads_points ? condition.call->inputs[1] : nullptr;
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
               const LawFacts* facts = facts_of(*likelihood.stated_law->builtin);
               return facts != nullptr && facts->is_normal_in_logarithms &&
                      likelihood.stated_law->inputs[0]->hash == condition.call->hash;
           });
}

Judgement judge_range(Forms& forms, const Condition& condition, Definedness& whole) {
    if (is_shown(forms, condition))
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
