// Likelihoods of the form data = location + scale · noise.
#include "compiler/check/posterior/noise.hpp"

#include "compiler/check/posterior/reading.hpp"
#include "compiler/ir/builtin.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

NodeRef unary(std::string_view name, const NodeRef& a) {
    return make_call(name, {a}, a->type, a->span);
}

NodeRef binary(std::string_view name, const NodeRef& a, const NodeRef& b) {
    return make_call(name, {a, b}, a->type.shape.rank > 0 ? a->type : b->type, b->span);
}

// An array whose unknowns all cancel, as in (G + 1) − (G − 1), becomes a known one.
NodeRef simplified(Forms& forms, const NodeRef& node) {
    Array array{node->type.shape};
    for (const Form& form : forms.leading(node, node->type.shape.size()))
        if (form.terms.empty())
            array.values.push_back(form.constant.nearest());
    return array.values.size() == array.shape.size() ? make_array(std::move(array), node->span) : node;
}

// Ends that are unknown are a location and a scale.
void move_ends(Forms& forms, Noise& noise) {
    const LawFacts* facts = facts_of(*noise.law->builtin);
    if (!facts || facts->parameters.front().role != Role::end)
        return;
    const std::vector<NodeRef>& ends = noise.law->inputs;
    if (noise.law->known() && noise.law->type.shape.rank == 0)
        return;
    noise.location = plus(noise.location, times(noise.scale, ends[0]));
    noise.scale = times(noise.scale, simplified(forms, binary("-", ends[1], ends[0])));
    const Span span = noise.law->span;
    noise.law = make_call(noise.law->builtin->name, {make_number("0", span), make_number("1", span)},
                          Type::array().as_law(), span);
}

// Whether each residual exceeds the one before by a fixed amount, whatever the unknowns are.
bool residuals_rise(Forms& forms, const Noise& noise) {
    if (noise.data->kind == Node::Kind::simulation)
        return noise.location->known() && noise.scale->known();
    const NodeRef residuals = noise.residuals();
    for (std::size_t i = 1; i < noise.count(); ++i) {
        Form gap = forms.of(residuals, i);
        gap.add(forms.of(residuals, i - 1), -1);
        if (forms.exhausted() || !gap.terms.empty() || !(gap.constant > 0))
            return false;
    }
    return true;
}

// Near data that are in order, sorted draws have n! times the density of independent ones.
void drop_order(Forms& forms, Noise& noise) {
    if (!noise.law->calls("ordered") || !residuals_rise(forms, noise))
        return;
    const Standardised standard = standardised(noise.law->argument("law"));
    if (standard.shift)
        noise.location = plus(noise.location, times(noise.scale, standard.shift));
    noise.scale = times(noise.scale, standard.scale);
    noise.law = standard.law;
}

// data − location = scale · (positive noise) is additive on the scale of logarithms.
std::optional<Factor> on_log_scale(Forms& forms, Noise noise) {
    Analysis& analysis = forms.analysis;
    const LawFacts* facts = facts_of(*noise.law->builtin);
    if (facts == nullptr || !noise.location->known() ||
        !analysis.law(standardised(noise.law).law).range().positive())
        return std::nullopt;
    NodeRef excess = binary("-", noise.data, noise.location);
    if (analysis.value(excess).range().negative()) {
        excess = unary("negate", excess);
        noise.scale = unary("negate", noise.scale);
    }
    const bool simulated =
        noise.data->kind == Node::Kind::simulation && analysis.value(noise.scale).range().positive();
    const bool normal = facts->is_normal_in_logarithms;
    const Standardised standard = standardised(noise.law);
    if ((!analysis.value(excess).range().positive() && !simulated) ||
        (!normal && !analysis.law(standard.law).density.log_regular))
        return std::nullopt;
    const NodeRef size = noise.scale;
    const bool unit = analysis.value(size).range().is(1);
    const NodeRef own = normal ? noise.law->inputs[0]
                               : unary("log", standard.scale ? standard.scale : make_number("1", size->span));
    Noise logarithms{.likelihood = noise.likelihood,
                     .data = unary("log", excess),
                     .location =
                         unit ? own : plus(size->calls("exp") ? size->inputs[0] : unary("log", size), own),
                     .scale = normal ? noise.law->inputs[1] : make_number("1", size->span)};
    logarithms.law = make_call("normal", {make_number("0", size->span), make_number("1", size->span)},
                               Type::array().as_law(), size->span);
    Factor factor = regular_factor(forms, logarithms);
    factor.requirements.push_back(
        {size, [](std::size_t) { return Range::above(0); }, "the noise's factor has the sign of the data"});
    if (!normal) { // only the bounds that every regular density has carry over
        factor.location = nullptr;
        factor.bounds.f2 = PotentialBounds().f2;
        factor.bounds.f2_load = infinity;
        factor.follows_modes = factor.follows_modes && standard.law->known();
    }
    if (!analysis.value(size).range().positive()) {
        factor.infinite.reset();
        factor.not_total_variation.reset();
        factor.not_hellinger.reset();
        factor.location = nullptr;
        factor.modes_slope = {};
    }
    if (factor.rule == &rules::regular_noise) {
        factor.rule = &rules::log_scale;
        factor.reason = "the noise is additive on the logarithm of the data, with a bounded density whose "
                        "root is Lipschitz";
    }
    return factor;
}

// Noise whose density is not regular.
Factor irregular_factor(Forms& forms, const Noise& noise, const Law& law) {
    Analysis& analysis = forms.analysis;
    const Value& location = analysis.value(noise.location);
    const Value& scale = analysis.value(noise.scale);
    Factor factor{.reason = "the noise density has no known bound"};
    if (!law.density.bounded)
        return factor;
    factor.rule = law.reaches(Range{}) ? &rules::bounded_likelihood : &rules::bounded_support;
    factor.loads.exists = Real::fraction(static_cast<std::int64_t>(noise.count()), 1) / scale.inverse_moments;
    factor.reason = factor.loads.exists < 1
                        ? "the noise density is bounded"
                        : "the noise's scale can be near 0, where its density has no bound";
    factor.bounds = {.f1 = scale.inverse.is_bounded() ? "1" : fmt::format("σ^-{}", noise.count()),
                     .f1_load = factor.loads.exists};
    const std::vector<Form> rows = forms.leading(noise.location, noise.count());
    const Unknowns given = scale.depends | analysis.bits(*noise.law);
    const bool whole = rows.size() == noise.count();
    const bool diffuse = (location.diffuse & ~given) != 0 ||
                         (whole && given == 0 &&
                          std::ranges::all_of(rows, [&](const Form& row) { return is_diffuse(forms, row); }));
    const Range residual = analysis.value(noise.residuals()).range();
    const bool off_edges = law.reach && residual.closure().within(*law.reach);
    factor.continuous = law.density.continuous || (law.density.piecewise && (diffuse || off_edges));
    factor.follows_modes = factor.continuous && noise.follows_modes(analysis);
    const Spread spread = whole && given == 0 ? spread_of(forms, rows, 0) : Spread{};
    if (spread.rank == noise.count() && !spread.only_off_zero && law.density.piecewise && law.independent)
        factor.loads.total_variation = 1 - sliver;
    const LawFacts* facts = facts_of(*noise.law->builtin);
    if (facts && facts->parameters.front().role == Role::end && spread.positive && spread.full_support)
        factor.not_hellinger = {Status::refuted, &rules::bounded_support,
                                "a shift δ of the data moves posterior mass of order δ out of the noise's "
                                "support, so the distance is of order √δ"};
    return factor;
}

} // namespace

NodeRef Noise::residuals() const {
    return binary("/", binary("-", data, location), scale);
}

bool Noise::follows_modes(Analysis& analysis) const {
    const auto follows = [&](const NodeRef& node) {
        return !node->type.is(Type::Kind::array) || analysis.value(node).to_modes.continuous;
    };
    const auto stays = [&](const NodeRef& node) {
        return node->type.law ? node->known() : !analysis.value(node).to_modes.varies;
    };
    return follows(location) && follows(scale) && std::ranges::all_of(law->inputs, stays);
}

Factor noise_factor(Forms& forms, const Likelihood& likelihood) {
    Noise noise{&likelihood, likelihood.data, likelihood.location, likelihood.scale, likelihood.law};
    drop_order(forms, noise);
    move_ends(forms, noise);
    if (auto factor = on_log_scale(forms, noise))
        return std::move(*factor);
    if (const Standardised standard = standardised(noise.law); standard.scale && !standard.shift) {
        noise.scale = times(noise.scale, standard.scale);
        noise.law = standard.law;
    }
    const Law& law = forms.analysis.law(noise.law);
    Factor factor = law.density.regular ? regular_factor(forms, noise) : irregular_factor(forms, noise, law);
    judge_positivity(forms, noise, law, factor);
    return factor;
}

} // namespace bip::checking
