// Potentials and counts.
#include "compiler/check/posterior/factor.hpp"

#include "compiler/check/priors/law.hpp"
#include "compiler/ir/builtin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

// The input of which a node is a known multiple, with the factor.
std::optional<std::pair<std::size_t, Real>> multiple_of(Analysis& analysis, const Node& node) {
    for (std::size_t side = node.calls("/") ? 1 : 0; side < 2 && (node.calls("*") || node.calls("/"));
         ++side) {
        const Range factor = analysis.value(node.inputs[side]).range();
        if (node.inputs[side]->constant() && factor.thin() && factor.bounded() && factor.nonzero())
            return std::pair{1 - side, node.calls("*") ? factor.value() : reciprocal(factor.value())};
    }
    return std::nullopt;
}

// The load of exp(−weight·Φ), term by term. A term c·log σ gives σ^-c, which no growth in the norm bounds.
Real load_by_terms(Analysis& analysis, const NodeRef& node, const Real& weight, int& budget) {
    const Value& value = analysis.value(node);
    const Real whole = analysis.load(exp((Value::number(weight) * value).below));
    if (whole == 0 || --budget < 0 || node->kind != Node::Kind::call)
        return whole;
    const auto part = [&](std::size_t index, const Real& factor) {
        return load_by_terms(analysis, node->inputs[index], weight * factor, budget);
    };
    if (node->calls("+") || node->calls("-"))
        return min(whole, part(0, 1) + part(1, node->calls("+") ? 1 : -1));
    if (node->calls("negate") || node->calls("sum"))
        return min(whole,
                   part(0, node->calls("sum") ? static_cast<int>(node->inputs[0]->type.shape.size()) : -1));
    if (const auto term = multiple_of(analysis, *node))
        return min(whole, part(term->first, term->second));
    if (!node->calls("log") || node->free_levels != 0 || value.to_modes.varies)
        return whole;
    const Value& argument = analysis.value(node->inputs[0]);
    return min(whole, abs(weight) / (weight > 0 ? argument.inverse_moments
                                                : min(argument.moments, weight < 0 ? infinity : 0)));
}

Factor potential_factor(Analysis& analysis, const Likelihood& likelihood) {
    const auto binding = near_data(analysis, likelihood);
    const Value& potential = analysis.value(likelihood.law->inputs[0]->body());
    const Growth f1 = exp(potential.below);
    const Growth& f2 = potential.to_data.slope;
    Factor factor{
        .rule = &rules::moments_against_growth, .density = false, .continuous = potential.to_data.continuous};
    factor.bounds = {f1.text(), f2.text(), analysis.load(f1), analysis.load(f2), f1.unknowns | f2.unknowns};
    PotentialBounds& bounds = factor.bounds;
    int budget = 64;
    if (!f1.known())
        bounds.f1_load = load_by_terms(analysis, likelihood.law->inputs[0]->body(), 1, budget);
    factor.loads = {bounds.f1_load, bounds.f1_load + bounds.f2_load, bounds.f1_load + bounds.f2_load * 2};
    factor.reason = f1.is_bounded() ? "Φ is bounded below, so no moment is needed"
                                    : fmt::format("exp(−Φ) ≤ f1(t) = {}, and the prior has {}", bounds.f1,
                                                  analysis.tail(f1.unknowns).text());
    if (!f1.known())
        factor.reason = "no lower bound on Φ is known";
    if (!f1.known() && bounds.f1_load < 1) {
        bounds.f1 = "a power of what Φ takes logarithms of";
        factor.reason =
            "exp(−Φ) is bounded by powers of what Φ takes logarithms of, and the prior has their moments";
    }
    factor.follows_modes = potential.to_modes.continuous;
    factor.modes_slope = pow(f1, half) * potential.to_modes.slope;
    factor.modes_rate = potential.rates[Rates::point];
    return factor;
}

Factor counts_factor(Analysis& analysis, const Likelihood& likelihood, const NodeRef& law) {
    const Counts& counts = *facts_of(*law->builtin)->counts;
    Factor factor{.rule = &rules::counts,
                  .reason = "the probability of a count is at most 1, and counts differ by whole steps",
                  .loads = {0, 0, 0},
                  .continuous = true};
    factor.bounds = {.f1 = "1", .f1_load = 0};
    const std::vector<NodeRef>& inputs = law->inputs;
    const bool chance = !counts.chance.empty();
    const NodeRef& mean = law->argument(chance ? counts.chance : counts.mean);
    const Array* data = analysis.array(likelihood.data);
    const Array* trials = counts.trials.empty() ? nullptr : analysis.array(law->argument(counts.trials));
    const Value& value = analysis.value(mean);
    std::vector<Range> needs(mean->type.shape.size(), Range{});
    for (std::size_t i = 0; data && i < data->values.size(); ++i) {
        const double count = data->values[i];
        const double most = trials ? trials->values[i % trials->values.size()] : 1;
        Range& need = needs[i % needs.size()];
        if (count > 0)
            need = intersection(need, Range::above(0));
        if (chance && count < most)
            need = intersection(need, -Range::above(-1));
        if (count < 0 || count != std::floor(count) || (chance && count > most) ||
            value.entry(i).misses(need))
            factor.positive = {Status::refuted, &rules::counts,
                               fmt::format("`{}` cannot give the value {}, which is entry {} of the data",
                                           law->builtin->name, count, i + 1),
                               likelihood.span};
    }
    // Simulated counts are possible ones, but which they are is not known.
    if (!data)
        needs.assign(1, chance ? Range::open(0, 1) : Range::above(0));
    if (!data && likelihood.data->kind != Node::Kind::simulation)
        factor.positive = {Status::unproved, &rules::counts, "the data could not be computed",
                           likelihood.span};
    factor.requirements = {{mean, [needs](std::size_t i) { return needs[i % needs.size()]; },
                            "each count has a positive probability"}};
    factor.follows_modes = std::ranges::all_of(
        inputs, [&](const NodeRef& input) { return analysis.value(input).to_modes.continuous; });
    if (counts.has_lipschitz_root) {
        const Value& logarithm = mean->calls("exp") ? analysis.value(mean->inputs[0]) : log(value);
        factor.modes_slope = logarithm.to_modes.slope;
        factor.modes_rate = logarithm.rates[Rates::point];
    }
    return factor;
}

// A probability is still at most 1, and is positive where the whole law's is, for a count between the bounds.
Factor truncated_counts_factor(Analysis& analysis, const Likelihood& likelihood, const NodeRef& law) {
    const NodeRef& whole = law->argument("law");
    Factor factor = counts_factor(analysis, likelihood, whole);
    factor.modes_slope = {};
    const Array* data = analysis.array(likelihood.data);
    for (std::size_t i = 0; data && i < data->values.size() && factor.positive.status != Status::refuted;
         ++i) {
        const double count = data->values[i];
        const Range lower = analysis.value(law->argument("lower")).entry(i);
        const Range upper = analysis.value(law->argument("upper")).entry(i);
        if (count < lower.low.low() || count > upper.high.high())
            factor.positive = {
                Status::refuted, &rules::counts,
                fmt::format("entry {} of the data, {}, is outside the bounds of `truncated`", i + 1, count),
                likelihood.span};
        else if (count < lower.high.high() || count > upper.low.low())
            factor.positive = {Status::unproved, &rules::counts,
                               "a count is not shown to be between the bounds", likelihood.span};
    }
    return factor;
}

bool is_of_counts(const Node& law) {
    const LawFacts* facts = facts_of(*law.builtin);
    return facts != nullptr && facts->counts;
}

bool cuts_counts_at_known_bounds(const Node& law) {
    return law.calls("truncated") && is_of_counts(*law.argument("law")) && law.argument("lower")->known() &&
           law.argument("upper")->known();
}

} // namespace

Analysis::Binding near_data(Analysis& analysis, const Likelihood& likelihood) {
    Value data{.entries = analysis.value(likelihood.data).entries,
               .to_data = {true, true, Growth::bounded(1)}};
    for (Range& entry : data.entries) {
        const Real nearness = Real::fraction(1, 1'000'000'000);
        entry =
            entry.nonzero() ? entry * Range{1 - nearness, 1 + nearness} : entry + Range{-nearness, nearness};
    }
    return {analysis, likelihood.law->inputs[0]->level, {data.tighten()}};
}

Conditions conditions_of(Analysis& analysis, const Likelihood& likelihood) {
    Conditions conditions;
    const auto add = [&](const NodeRef& node, std::string_view role) {
        append_new(conditions, analysis.conditions(node));
        if (!analysis.value(node).range().is_number())
            conditions.push_back(
                {Condition::Kind::smoothness, node, node, {}, fmt::format("{} is finite", role)});
    };
    add(likelihood.data, "the left side of `observe`");
    if (likelihood.law->calls("potential")) {
        const auto binding = near_data(analysis, likelihood);
        add(likelihood.law->inputs[0]->body(), "the potential");
        return conditions;
    }
    append_new(conditions, analysis.law(likelihood.stated_law).conditions);
    if (likelihood.location) {
        add(likelihood.location, "the prediction");
        add(likelihood.scale, "the noise's scale");
    }
    return conditions;
}

Factor factor_of(Forms& forms, const Likelihood& likelihood) {
    const NodeRef& law = likelihood.law->calls("iid") ? likelihood.law->inputs[0] : likelihood.law;
    Factor factor;
    if (likelihood.location)
        factor = noise_factor(forms, likelihood);
    else if (is_of_counts(*law))
        factor = counts_factor(forms.analysis, likelihood, law);
    else if (cuts_counts_at_known_bounds(*law))
        factor = truncated_counts_factor(forms.analysis, likelihood, law);
    else if (likelihood.law->calls("potential"))
        factor = potential_factor(forms.analysis, likelihood);
    else
        factor.positive = {Status::unproved, &rules::counts, "no rule covers this law of the data",
                           likelihood.span};
    factor.likelihood = &likelihood;
    std::erase_if(factor.requirements,
                  [&](const Requirement& requirement) { return always_holds(forms.analysis, requirement); });
    return factor;
}

} // namespace bip::checking
