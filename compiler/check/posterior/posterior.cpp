// Existence, and stability in the data and under truncation.
#include "compiler/check/posterior/posterior.hpp"

#include "compiler/check/posterior/runaway.hpp"
#include "compiler/check/priors/field_law.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bip::checking {
namespace {

std::string joined(std::span<const Factor> factors, std::string PotentialBounds::* part,
                   std::string_view separator) {
    std::vector<std::string> texts;
    for (const Factor& factor : factors)
        if (factor.bounds.*part != "1")
            texts.push_back(factor.bounds.*part);
    if (texts.size() <= 1)
        return texts.empty() ? "1" : texts.front();
    return fmt::format("({})", fmt::join(texts, fmt::format("){}(", separator)));
}

bool is_bounded(const Factor& factor) {
    return factor.bounds.f1 == "1";
}

// A factor that cannot be fitted vanishes faster than any power of its scale, which tames others of that
// scale too.
void share_no_fit(std::vector<Factor>& factors) {
    for (Factor& factor : factors) {
        const auto tames = [&](const Factor& other) {
            return other.rule == &rules::no_fit && factor.location && other.scale->hash == factor.scale->hash;
        };
        if (const auto tamer = std::ranges::find_if(factors, tames);
            tamer != factors.end() && factor.loads.hellinger != 0) {
            factor.loads = {0, 0, 0};
            factor.reason = tamer->reason;
        }
    }
}

} // namespace

Posterior::Posterior(Forms& forms, const Definedness& definedness)
    : forms_(&forms), analysis_(&forms.analysis), definedness_(&definedness) {
    for (const Likelihood& likelihood : analysis_->model().likelihoods)
        factors_.push_back(factor_of(forms, likelihood));
    share_no_fit(factors_);
}

Real Posterior::total_load() const {
    return std::ranges::fold_left(
        factors_, Real(0), [](const Real& sum, const Factor& factor) { return sum + factor.loads.exists; });
}

const Factor* Posterior::costliest(Real Loads::* claim) const {
    const auto found = std::ranges::max_element(
        factors_, {}, [&](const Factor& factor) { return (factor.loads.*claim).high(); });
    return found == factors_.end() ? nullptr : &*found;
}

Judgement Posterior::by_factor(Status status, const Factor* factor) const {
    if (!factor)
        return {status, &rules::bounded_likelihood, "there are no data, so the posterior is the prior"};
    Judgement result{status, factor->rule, factor->reason, factor->likelihood->span};
    for (const Factor& other : factors_)
        if (&other != factor)
            result.notes.push_back(fmt::format("for `{}`, {}", other.likelihood->name, other.reason));
    if (status != Status::proved)
        result.edits = factor->edits;
    return result;
}

Judgement Posterior::positive(std::vector<std::string>& assumptions) const {
    std::vector<Requirement> requirements = definedness_->requirements;
    const Factor* needy = nullptr;
    Judgement result{Status::proved};
    for (const Factor& factor : factors_) {
        if (factor.positive.status < result.status)
            result = factor.positive;
        requirements.append_range(factor.requirements);
        needy = factor.requirements.empty() ? needy : &factor;
    }
    if (!result.proved() || requirements.empty() ||
        (needy && needy->reachable && needy->requirements.size() == requirements.size()))
        return result;
    // What takes a solve is left to the run, which starts only from a point where all of it holds.
    if (std::erase_if(requirements, [&](const Requirement& requirement) {
            return needs_solve(*analysis_, requirement.subject);
        }) > 0)
        assumptions.emplace_back(
            "some draw of the prior has a positive likelihood, which `bip run` confirms before it samples");
    if (requirements.empty() || has_witness(*analysis_, requirements))
        return result;
    return {Status::unproved, &rules::bounded_support,
            "no draw of the prior was found for which " + requirements.back().text,
            needy ? needy->likelihood->span : requirements.back().subject->span};
}

Judgement Posterior::exists(std::vector<std::string>& assumptions) const {
    Judgement result = positive(assumptions);
    if (!result.proved())
        return result;
    const Factor* factor = costliest(&Loads::exists);
    if (total_load() < 1)
        return by_factor(Status::proved, factor);
    if (alone() && factor->infinite)
        return *factor->infinite;
    if (const auto found = definedness_->cuts ? std::nullopt : divergence(*forms_, factors_, nullptr, 0)) {
        result = {Status::refuted, &rules::runaway,
                  fmt::format("Z is infinite: {}, and exp(−Φ) grows faster than that falls", found->reason),
                  factor->likelihood->span};
        for (const Part& part : found->unknown->type.kind == Type::Kind::field
                                    ? analysis_->field_law(found->unknown->inputs[0]).parts
                                    : std::vector<Part>{})
            if (part.series && part.series->call->argument("coefficients")->span != part.node->span)
                result.edits.push_back({part.series->call->argument("coefficients")->span, "normal()",
                                        "use coefficients with light tails"});
        if (found->unknown->type.is_number())
            result.edits.push_back(
                {found->unknown->inputs[0]->span,
                 analysis_->value(found->unknown).range().positive() ? "half_normal(1)" : "normal()",
                 "use a prior with light tails"});
        return result;
    }
    if (!std::ranges::all_of(factors_, &Factor::density))
        return by_factor(Status::unproved, factor);
    result = by_factor(Status::generic, factor);
    result.rule = &rules::almost_all_data;
    result.notes.insert(result.notes.begin(), result.reason);
    result.reason =
        factor->edits.empty()
            ? "the posterior exists for almost all data, since the likelihood is a probability density"
            : "the posterior exists unless the model can fit these data exactly";
    return result;
}

Judgement Posterior::continuous() const {
    const auto jumps = std::ranges::find(factors_, false, &Factor::continuous);
    if (jumps != factors_.end())
        return {Status::unproved, jumps->rule, "the likelihood is not shown to be continuous in the data",
                jumps->likelihood->span};
    return {Status::proved, &rules::bounded_likelihood,
            "the likelihood is continuous in the data, and uniformly integrable near them"};
}

Judgement Posterior::lipschitz(ClaimKind kind) const {
    const bool hellinger = kind == ClaimKind::lipschitz_hellinger;
    const auto claim = hellinger ? &Loads::hellinger : &Loads::total_variation;
    const Real total = total_load();
    const auto too_costly = std::ranges::find_if(factors_, [&](const Factor& factor) {
        const Real others = factors_.size() == 1 ? 0 : total - factor.loads.exists;
        // A density that jumps has no slope for Hölder's inequality, so the other factors must be bounded.
        const bool jumps =
            factor.rule == &rules::bounded_support || factor.rule == &rules::bounded_likelihood;
        return !(others + factor.loads.*claim < 1) || (jumps && !std::ranges::all_of(factors_, is_bounded));
    });
    const Factor* factor = too_costly == factors_.end() ? costliest(claim) : &*too_costly;
    Judgement result = by_factor(too_costly == factors_.end() ? Status::proved : Status::unproved, factor);
    if (factor && !factor->density)
        result.reason =
            fmt::format("it needs E f1·f2{} < ∞ with f1(t) = {} and f2(t) = {}, and the prior has {}",
                        hellinger ? "²" : "", factor->bounds.f1, factor->bounds.f2,
                        analysis_->tail(factor->bounds.unknowns).text());
    else if (!result.proved())
        result.reason = fmt::format("no bound is known on the slope of the likelihood{} in the data",
                                    hellinger ? "'s root" : "");
    if (!result.proved() && alone()) {
        const auto& refutation = hellinger ? factor->not_hellinger : factor->not_total_variation;
        result = refutation.value_or(result);
        result.span = factor->likelihood->span;
    }
    return result;
}

std::vector<MomentCondition> Posterior::moment_conditions() const {
    Real f1 = 0;
    Real f2 = 0;
    Unknowns unknowns = 0;
    for (const Factor& factor : factors_) {
        f1 = f1 + factor.bounds.f1_load;
        f2 = max(f2, factor.bounds.f2_load);
        unknowns |= factor.bounds.unknowns;
    }
    const std::string first = "f1(t) = " + joined(factors_, &PotentialBounds::f1, "·");
    const std::string both =
        fmt::format("{} and f2(t) = {}", first, joined(factors_, &PotentialBounds::f2, " + "));
    for (const Prior& prior : unknowns == 0 ? analysis_->model().priors : std::vector<Prior>{})
        unknowns |= analysis_->bit(prior.name());
    const bool constants =
        std::ranges::any_of(factors_, [](const Factor& factor) { return !factor.density; });
    std::string has = analysis_->tail(unknowns).times(constants ? 1 : infinity).text();
    for (const Factor& factor : factors_)
        if (factor.scale && !analysis_->value(factor.scale).inverse.is_bounded())
            has += "; 1/σ has " + Tail{analysis_->value(factor.scale).inverse_moments}.text();
    return {{ClaimKind::exists, "E f1 < ∞ with " + first, has, f1 < 1},
            {ClaimKind::lipschitz_tv, "E f1·f2 < ∞ with " + both, has, f1 + f2 < 1},
            {ClaimKind::lipschitz_hellinger, "E f1·f2² < ∞ with " + both, has, f1 + f2 * 2 < 1}};
}

// d_H² ≤ C·E min(1, slope·dropped)² ≤ C·E (slope·dropped)^θ for any θ ≤ 2 that the moments allow.
std::optional<double> Posterior::truncation_rate() const {
    Real rate = infinity;
    Real slope_load = 0;
    Real dropped_load = 0;
    bool sharp = true;
    bool independent = true; // the dropped terms are, of the kept ones, and fall alike in every norm
    for (const Prior& prior : analysis_->model().priors) {
        if (prior.unknown->type.kind != Type::Kind::field)
            continue;
        const Series* series = analysis_->field_law(prior.law()).only_series();
        independent = independent && series != nullptr && prior.law()->known() && series->noise.symmetric &&
                      series->noise.basis.family == Basis::Family::trigonometric;
        dropped_load = max(dropped_load, reciprocal(analysis_->tail(analysis_->bit(prior.name())).order));
    }
    for (const Factor& factor : factors_) {
        if (!factor.modes_slope.is_zero())
            rate = min(rate, factor.modes_rate);
        slope_load = max(slope_load, analysis_->load(factor.modes_slope));
        independent = independent && factor.modes_slope.level <= Growth::Level::power;
        sharp = sharp && factor.modes_slope.is_bounded() && is_bounded(factor);
    }
    // Past the second, the moments of a jump process's dropped part fall more slowly.
    const auto has_jumps = [&](const Prior& prior) {
        return prior.unknown->type.kind == Type::Kind::field &&
               std::ranges::any_of(analysis_->field_law(prior.law()).parts, [](const Part& part) {
                   return part.kind == Part::Kind::levy && part.law.paths.may_jump;
               });
    };
    const Real load = independent ? max(slope_load, dropped_load) : slope_load + dropped_load;
    const bool slowed = slope_load != 0 && std::ranges::any_of(analysis_->model().priors, has_jumps);
    if (total_load() != 0 || !(rate > 0) || !load.finite() || slowed)
        return std::nullopt;
    const Real power = min(reciprocal(load), 2);
    return (rate * power * half * (sharp && load < half ? 1 : 1 - sliver * 10)).nearest();
}

Judgement Posterior::converges(std::optional<double>& rate) const {
    bool truncated = false;
    for (const Prior& prior : analysis_->model().priors) {
        const bool field = prior.unknown->type.kind == Type::Kind::field;
        for (const Part& part : field ? analysis_->field_law(prior.law()).parts : std::vector<Part>{}) {
            if (part.kind != Part::Kind::differences && !(part.series && part.series->on_grid))
                continue;
            Judgement result{Status::unproved, &rules::grid_prior,
                             fmt::format("`{}` exists only on its grid", prior.name()), part.node->span};
            if (!part.series && prior.unknown->type.domain.dimension() == 1 && part.law.upper.order > 2)
                result.reason += "; with differences of finite variance its limit is Gaussian and loses "
                                 "edges (Lassas and Siltanen), "
                                 "whereas `levy` keeps them";
            return result;
        }
        const auto is_field = [](const NodeRef& node) {
            return node->kind == Node::Kind::unknown && node->type.kind == Type::Kind::field;
        };
        if (std::ranges::any_of(nodes_below(std::array{prior.law()}), is_field))
            return {Status::unproved, &rules::truncation,
                    fmt::format("the law of `{}` depends on a truncated field", prior.name()), prior.span};
        truncated = truncated || field;
    }
    if (!truncated) {
        rate = infinity.high();
        return {Status::proved, &rules::truncation, "nothing is truncated"};
    }
    const auto loose = std::ranges::find(factors_, false, &Factor::follows_modes);
    if (loose != factors_.end() || definedness_->cuts_with_modes)
        return {Status::unproved, &rules::truncation,
                "the likelihood is not shown to be continuous in the modes that are dropped"};
    rate = truncation_rate();
    if (!rate)
        return {Status::proved, &rules::truncation,
                "the truncated predictions converge in probability; no rate is known"};
    return {Status::proved, &rules::truncation,
            *rate == infinity.high() ? "the Hellinger distance falls faster than any power of `modes`"
                                     : fmt::format("the Hellinger distance falls like modes^-{:.3g}", *rate)};
}

} // namespace bip::checking
