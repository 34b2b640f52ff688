// Regular noise: only a scale near 0 can make the likelihood large, and only where the model fits the data.
#include "compiler/check/posterior/noise.hpp"
#include "compiler/check/posterior/reading.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/entries.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// The one variable of which every entry of the scale is a multiple.
std::optional<Atom> common_scale(Forms& forms, const NodeRef& scale) {
    const std::vector<Form> entries = forms.leading(scale, scale->type.shape.size());
    const auto is_multiple = [&](const Form& form) {
        return form.constant == 0 && form.terms.size() == 1 &&
               form.terms.begin()->first == entries.front().terms.begin()->first &&
               abs(form.terms.begin()->second) > 0;
    };
    if (entries.size() == scale->type.shape.size() && std::ranges::all_of(entries, is_multiple))
        return forms.atom(entries.front().terms.begin()->first);
    return scale->type.shape.size() == 1 ? std::optional(Atom{scale}) : std::nullopt;
}

// The scale has a density of at least c·σ^(order − 1) near 0.
Real order_at_zero(Analysis& analysis, const NodeRef& scale) {
    if (scale->kind == Node::Kind::unknown)
        return scale->type.shape.size() == 1 || analysis.law(scale->inputs[0]).independent
                   ? analysis.law(scale->inputs[0]).zero_density
                   : infinity;
    if (scale->calls("sqrt") || scale->calls("abs"))
        return order_at_zero(analysis, scale->inputs[0]) * (scale->calls("sqrt") ? 2 : 1);
    const Range exponent = scale->calls("^") ? analysis.value(scale->inputs[1]).range() : Range{};
    return exponent.thin() && exponent.positive()
               ? order_at_zero(analysis, scale->inputs[0]) / exponent.value()
               : infinity;
}

// With location = c · scale the noise multiplies, so it is regular on the logarithm of data that are not 0.
bool is_relative(Forms& forms, const Noise& noise) {
    if (noise.location->known())
        return forms.analysis
            .value(make_call("-", {noise.data, noise.location}, noise.data->type, noise.data->span))
            .range()
            .nonzero();
    if (!forms.analysis.value(noise.data).range().nonzero())
        return false;
    if (noise.scale->calls("*") && noise.scale->inputs[0]->hash == noise.location->hash &&
        noise.scale->inputs[1]->known())
        return forms.analysis.value(noise.scale->inputs[1]).range().nonzero();
    for (std::size_t i = 0; i < noise.count(); ++i) {
        Form scale = forms.of(noise.scale, i);
        if (scale.constant == 0 && scale.terms.size() == 1) {
            const Atom atom = forms.atom(scale.terms.begin()->first);
            if (atom.node->calls("abs"))
                scale = forms.of(atom.node->inputs[0], atom.entry);
        }
        Elimination elimination;
        elimination.add(scale);
        const Form rest = elimination.reduced(forms.of(noise.location, i));
        if (forms.exhausted() || !rest.terms.empty() || rest.constant != 0)
            return false;
    }
    return true;
}

struct Fit {
    std::vector<Form> residuals;
    Elimination elimination;
    bool impossible = false;
};

Fit fit_of(Forms& forms, const Noise& noise) {
    Fit fit;
    const Value& location = forms.analysis.value(noise.location);
    for (std::size_t i = 0;
         i < std::min<std::size_t>(noise.count(), 2000) && !forms.exhausted() && !fit.impossible; ++i) {
        const Form& datum = forms.of(noise.data, i);
        Form residual = forms.of(noise.location, i);
        residual.add(datum, -1);
        fit.elimination.add(residual);
        fit.residuals.push_back(std::move(residual));
        fit.impossible =
            fit.elimination.inconsistent() ||
            (datum.terms.empty() && Range::point(datum.constant).misses(location.entry(i).closure()));
    }
    return fit;
}

// Whether the unknowns have a positive density near an exact solution, as they do if their supports allow
// only one.
bool solution_has_density(Forms& forms, const Fit& fit, Unknowns given) {
    for (const Form& residual : fit.residuals) {
        for (const auto& [index, coefficient] : residual.terms) {
            const NodeRef& node = forms.atom(index).node;
            if (node->kind != Node::Kind::unknown || !node->inputs[0]->known() ||
                (forms.analysis.bit(node->text) & given) != 0)
                return false;
            const Law& law = forms.analysis.law(node->inputs[0]);
            const Form solution = fit.elimination.reduced({0, {{index, 1}}});
            const bool inside = law.reaches(Range{}) ||
                                (solution.terms.empty() && law.reaches(Range::point(solution.constant)));
            if (!inside || !law.independent || !law.density.exists || !law.density.positive)
                return false;
        }
    }
    return true;
}

// Whether the prediction equals the data with positive probability, because the unknowns are then all 0.
bool fits_at_an_atom(Forms& forms, const Fit& fit) {
    const auto may_vanish = [&](const auto& term) {
        const NodeRef& node = forms.atom(term.first).node;
        return std::ranges::any_of(node->unknowns, [&](const std::string& name) {
            const auto reading = trace(forms.analysis, node, name);
            if (!reading || !reading->pure)
                return false;
            const NodeRef& law = reading->unknown->inputs[0];
            if (law->type.kind != Type::Kind::field)
                return forms.analysis.law(law).atom_at_zero;
            return std::ranges::all_of(forms.analysis.field_law(law).parts, [](const Part& part) {
                return part.in_jumps || part.law.atom_at_zero;
            });
        });
    };
    return std::ranges::all_of(fit.residuals, [&](const Form& residual) {
        return residual.constant == 0 && std::ranges::all_of(residual.terms, may_vanish);
    });
}

std::vector<Edit> scale_repairs(Analysis& analysis, const Noise& noise) {
    std::vector<Edit> edits;
    for (const Prior& prior : analysis.model().priors) {
        if (!noise.scale->depends_on(prior.name()) || !prior.unknown->type.is_number() ||
            analysis.law(prior.law()).near_zero == infinity)
            continue;
        const Standardised standard = standardised(prior.law());
        const Range size = standard.scale ? analysis.value(standard.scale).range() : Range{};
        edits.push_back({prior.law()->span,
                         fmt::format("lognormal(log({}), 1)", size.thin() ? size.value().text() : "1"),
                         "give the scale a prior that keeps away from 0"});
    }
    edits.push_back({noise.scale->span, "(1e-6 + {})", "put a floor under the scale"});
    return edits;
}

// ∫ σ^-m P(residual ≤ σ) dπ(σ) diverges at 0, and so do the integrals of the slopes one and two orders
// sooner.
void refute_near_fit(Forms& forms, const Noise& noise, const Fit& fit, const Spread& spread,
                     const Atom& scale, Factor& factor) {
    const Unknowns given = forms.analysis.bits(*noise.scale);
    const Real order = order_at_zero(forms.analysis, scale.node);
    if (fit.residuals.size() < noise.count() || (forms.analysis.bits(*noise.location) & given) != 0)
        return;
    const bool atom = fits_at_an_atom(forms, fit);
    const bool solvable = fit.elimination.exact() || fit.elimination.rank() == noise.count();
    if (!atom && !(solvable && (spread.positive || solution_has_density(forms, fit, given))))
        return;
    const std::size_t rank = atom ? 0 : fit.elimination.rank();
    if (count_of(noise.count() - rank) >= order) {
        factor.infinite = {Status::refuted, &rules::exact_fit,
                           fmt::format("the model fits these {} data exactly with {} free value{}, and the "
                                       "scale's prior has too much mass near 0: Z is infinite",
                                       noise.count(), rank, rank == 1 ? "" : "s"),
                           noise.likelihood->span};
        factor.infinite->edits = factor.edits;
    }
    if (rank < noise.count())
        return;
    Judgement displaced{Status::refuted, &rules::exact_fit,
                        "the model can fit the data exactly, so scales below δ keep posterior mass, which a "
                        "shift δ of the data displaces"};
    displaced.edits = factor.edits;
    if (order <= 1)
        factor.not_total_variation = displaced;
    if (order <= 2)
        factor.not_hellinger = displaced;
}

void judge_small_scales(Forms& forms, const Noise& noise, const Law& law, Factor& factor) {
    const Value& scale = forms.analysis.value(noise.scale);
    const auto common = common_scale(forms, noise.scale);
    const bool steep = law.density.decay.exponent > 0 && common;
    const Fit fit = fit_of(forms, noise);
    if (steep && fit.impossible) {
        factor.rule = &rules::no_fit;
        factor.reason =
            "no prediction fits the data exactly, so the likelihood vanishes as the noise's scale does";
        factor.loads = {0, 0, 0};
        return;
    }
    if (law.independent && (law.density.decay.exponent > 0 || law.density.decay.order > 1) &&
        is_relative(forms, noise)) {
        factor.rule = &rules::log_scale;
        factor.reason = "the noise multiplies the prediction and no datum is 0, so it is regular on the "
                        "scale of logarithms";
        factor.loads = {0, 0, 0};
        factor.location = nullptr;
        return;
    }
    factor.edits = scale_repairs(forms.analysis, noise);
    const Spread spread = spread_of(forms, fit.residuals, scale.depends | forms.analysis.bits(*noise.law));
    const auto off_zero = [](const Form& residual) { return abs(residual.constant) > 0; };
    const bool usable = !spread.only_off_zero || (steep && spread.rank == noise.count() &&
                                                  std::ranges::any_of(fit.residuals, off_zero));
    const std::size_t rank = usable && law.independent ? spread.rank : 0;
    const Real count = count_of(noise.count());
    const Real room = scale.inverse_moments + count_of(rank);
    factor.loads = {count / room, (count + 1) / room, (count + 2) / room};

    factor.reason = fmt::format("the likelihood is at most σ^-{}, and 1/σ has {}", noise.count(),
                                Tail{scale.inverse_moments}.text());
    if (rank > 0)
        factor.reason += fmt::format("; {} of the predictions have a bounded joint density", rank);
    if (common && !fit.impossible)
        refute_near_fit(forms, noise, fit, spread, *common, factor);
}

Real steepness(const Law& law) {
    return max(law.left.exponent, law.right.exponent);
}

// The classical bounds. Φ grows like |residual / σ|^p, or like its logarithm.
PotentialBounds potential_bounds(Analysis& analysis, const Noise& noise, const Law& law) {
    const Value& scale = analysis.value(noise.scale);
    const Real power = max(steepness(law), 1);
    const Growth growth = noise.law->known() && power.finite()
                              ? pow(Growth::bounded() + analysis.value(noise.location).size(), power - 1)
                              : Growth{};
    PotentialBounds bounds{"1", growth.text(), count_of(noise.count()) / scale.inverse_moments,
                           analysis.load(growth), growth.unknowns};
    if (!scale.inverse.is_bounded()) {
        bounds.f1 = fmt::format("σ^-{}", noise.count());
        bounds.f2 = fmt::format("σ^-{}·({})", power.text(), bounds.f2);
        bounds.f2_load = bounds.f2_load + power / scale.inverse_moments;
    }
    return bounds;
}

} // namespace

Factor regular_factor(Forms& forms, const Noise& noise) {
    Analysis& analysis = forms.analysis;
    const Law& law = analysis.law(noise.law);
    const Value& location = analysis.value(noise.location);
    const Value& scale = analysis.value(noise.scale);
    Factor factor{
        .rule = &rules::regular_noise,
        .reason =
            "the noise density is positive and bounded, and its root is Lipschitz, so no moment is needed",
        .loads = {0, 0, 0},
        .bounds = potential_bounds(analysis, noise, law),
        .continuous = true,
        .location = noise.location,
        .scale = noise.scale,
        .decay = law.density.decay,
        .steepness = steepness(law),
        .follows_modes = noise.follows_modes(analysis)};
    if (!scale.inverse.is_bounded()) {
        factor.rule = &rules::unknown_scale;
        factor.reason = "the noise is regular, and its scale has every negative moment";
    }
    if (scale.inverse_moments != infinity)
        judge_small_scales(forms, noise, law, factor);
    if (!scale.to_modes.varies && (scale.inverse_moments == infinity || factor.rule == &rules::no_fit)) {
        factor.modes_slope = location.to_modes.slope;
        factor.modes_rate = location.rates[Rates::point];
    }
    return factor;
}

} // namespace bip::checking
