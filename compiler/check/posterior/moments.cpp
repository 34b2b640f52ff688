// Whether the posterior has a quantity's mean or variance.
#include "compiler/check/posterior/posterior.hpp"
#include "compiler/check/posterior/runaway.hpp"
#include "compiler/check/priors/field_law.hpp"
#include "compiler/ir/structure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// The growth bounds of a field are those of a norm only if it has one that they control.
bool has_norm(const NodeRef& quantity, const Value& value) {
    return quantity->type.kind != Type::Kind::field || value.regularity.size.bounded ||
           dependence_on(quantity, quantity->unknowns) != Dependence::nonlinear ||
           (value.regularity.size.summable() && value.size().level <= Growth::Level::power);
}

// Bounded values bound neither a sequence's sums nor a field's derivatives.
Real norm_moments(Analysis& analysis, const NodeRef& quantity) {
    const Real& moments = analysis.value(quantity).moments;
    if (quantity->kind != Node::Kind::unknown || quantity->type.kind != Type::Kind::field)
        return moments;
    const NodeRef& space = std::ranges::find(analysis.model().priors, quantity->text, &Prior::name)->space;
    const FieldLaw& law = analysis.field_law(quantity->inputs[0]);
    const bool stronger = law.sequence || (space && !(space_of(analysis, space).smoothness <= 0));
    return stronger && !law.on_grid() ? min(moments, law.tail.order) : moments;
}

// Under the posterior, the prediction falls off as the noise density does, times what the prior adds.
Tail prediction_tail(Analysis& analysis, const Factor& factor) {
    const Value& scale = analysis.value(factor.scale);
    Tail tail = factor.decay;
    tail.scale = infinity;
    if (tail.order.finite())
        tail.order = tail.order + analysis.value(factor.location).moments;
    if (!scale.size().is_bounded() || !scale.inverse.is_bounded()) {
        const Real count = static_cast<int>(factor.likelihood->data->type.shape.size());
        tail = {
            min(factor.decay.order, factor.scale->type.is_number() ? count + scale.moments : scale.moments)};
    }
    return tail;
}

} // namespace

// What is affine in the predictions inherits their tail.
Real Posterior::observed_moments(const NodeRef& quantity) const {
    Elimination predictions;
    std::unordered_set<Hash> tamed;
    Tail tail = Tail::bounded();
    Real best = 0;
    for (const Factor& factor : factors_) {
        if (!factor.location)
            continue;
        const std::size_t count = factor.location->type.shape.size();
        if (factor.scale->hash == quantity->hash && quantity->type.is_number())
            best = analysis_->value(quantity).moments +
                   static_cast<int>(factor.likelihood->data->type.shape.size());
        tail = heavier(tail, prediction_tail(*analysis_, factor));
        tamed.insert(factor.location->hash);
        for (const Form& row : forms_->leading(factor.location, std::min<std::size_t>(count, 300)))
            predictions.add(row);
    }
    for (const NodeRef& node : nodes_below(std::array{quantity})) {
        const std::size_t count = node->type.shape.size();
        if (node->known() || node->free_levels != 0 || !node->type.is(Type::Kind::array) || count > 300)
            continue;
        const std::vector<Form> rows = forms_->leading(node, count);
        if (rows.size() == count && std::ranges::all_of(rows, [&](const Form& row) {
                return predictions.reduced(row).terms.empty();
            }))
            tamed.insert(node->hash);
    }
    const Growth growth = analysis_->bounding(std::move(tamed)).value(quantity).size().loosened();
    if ((growth.unknowns & Analysis::observed) == 0)
        return best;
    return max(best, reciprocal(load(growth,
                                     heavier(tail, analysis_->tail(growth.unknowns & ~Analysis::observed)))));
}

// Mode n is free up to size 1/g_n, where g_n ≲ n^-g is its effect on the data. Summing over n, E‖u‖^r is
// infinite if Σ scale^α·g_n^(α − r) is.
bool Posterior::has_faint_modes(const NodeRef& quantity, int order) const {
    const auto prior = std::ranges::find(analysis_->model().priors, quantity->text, &Prior::name);
    if (quantity->kind != Node::Kind::unknown || quantity->type.kind != Type::Kind::field ||
        !quantity->inputs[0]->known())
        return false;
    const FieldLaw& law = analysis_->field_law(quantity->inputs[0]);
    const Series* series = law.only_series();
    const Space space = prior->space ? space_of(*analysis_, prior->space) : Space{};
    const auto is_child = [&](const Prior& other) { return other.law()->depends_on(quantity->text); };
    if (series == nullptr || series->noise.basis.family != Basis::Family::trigonometric ||
        !series->noise.random || !series->noise.symmetric || !(space.smoothness >= 0) || !(space.p >= 1) ||
        !membership(law, space).proved() || std::ranges::any_of(analysis_->model().priors, is_child))
        return false;
    Real rate = infinity;
    for (const Factor& factor : factors_) {
        if (!factor.location || factor.location != factor.likelihood->location ||
            factor.scale->depends_on(quantity->text) || factor.likelihood->law->depends_on(quantity->text) ||
            dependence_on(factor.location, std::array{quantity->text}) == Dependence::nonlinear)
            return false;
        rate = min(rate, analysis_->value(factor.location).rates[Rates::point]);
    }
    const Real& alpha = series->noise.lower.order;
    const Decay& decay = series->noise.falloff.lower;
    if (!(alpha < order) || alpha != series->noise.upper.order || !decay.power.finite())
        return false;
    const Real faintness = rate + reciprocal(alpha) - decay.power;
    return faintness > 0 && decay.power * alpha - faintness * (order - alpha) < 1;
}

MomentJudgement Posterior::moment(const NodeRef& quantity, int order) const {
    const Value& value = analysis_->value(quantity);
    const Definedness own = settle(*forms_, analysis_->conditions(quantity));
    const auto is_assumed = [&](const std::string& text) {
        return std::ranges::contains(definedness_->assumptions, text);
    };

    if (!own.judgement.proved() || !value.range().is_number() || !has_norm(quantity, value) ||
        !std::ranges::all_of(own.assumptions, is_assumed))
        return {{Status::unproved, &rules::operators,
                 own.judgement.proved() ? "it is not shown to be finite" : own.judgement.reason}};
    const Real load = total_load();
    if (norm_moments(*analysis_, quantity) * (1 - load) > order)
        return {{Status::proved, &rules::prior_moments,
                 load == 0 ? "the prior has it, and the likelihood does not undo that"
                           : "the prior has enough higher moments, by Hölder's inequality"}};
    if (load == 0 && observed_moments(quantity) > order)
        return {{Status::proved, &rules::observed_moments,
                 "the data bound it, and the noise density falls fast enough"}};
    if (definedness_->cuts)
        return {{Status::unproved, &rules::prior_moments, "the prior is not known to have it"}};
    if (const auto found = divergence(*forms_, factors_, quantity, order))
        return {{Status::refuted, &rules::runaway, found->reason + ", which the data do not tame"},
                found->each_entry};
    if (has_faint_modes(quantity, order))
        return {{Status::refuted, &rules::faint_modes,
                 "the data hardly feel its high modes, which keep their heavy tails"}};
    return {{Status::unproved, &rules::prior_moments,
             "the prior is not known to have it, and the data are not shown to supply it"}};
}

} // namespace bip::checking
