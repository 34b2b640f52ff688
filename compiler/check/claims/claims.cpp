#include "compiler/check/claims/claims.hpp"

#include "compiler/check/posterior/posterior.hpp"
#include "compiler/check/priors/field_law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

// The strongest of the usual spaces that holds the draws.
std::optional<Space> inferred_space(const FieldLaw& law) {
    std::vector<Space> spaces{Space::continuous(), Space::variation(), Space::lebesgue(infinity),
                              Space::lebesgue(2), Space::lebesgue(1)};
    if (law.sequence)
        spaces = {Space::lebesgue(1), Space::lebesgue(2), Space::lebesgue(infinity)};
    if (const Real& limit = law.value.regularity.sobolev; !law.sequence && limit.finite())
        spaces.push_back(Space::sobolev(Real::of(std::ceil(limit.low() * 2 - 1.001) / 2)));
    const auto found =
        std::ranges::find_if(spaces, [&](const Space& space) { return membership(law, space).proved(); });
    return found == spaces.end() ? std::nullopt : std::optional(*found);
}

std::string traits(const Tail& tail, std::optional<bool> divisible, bool conditional) {
    std::string text = tail.text();
    if (divisible)
        text += fmt::format("; {}infinitely divisible{}", *divisible ? "" : "not ",
                            conditional ? " given its parameters" : "");
    return text;
}

Judgement stated_membership(Analysis& analysis, const Prior& prior, const Space& space) {
    Judgement result = membership(analysis.field_law(prior.law()), space);
    if (result.status == Status::unproved) {
        any_scenario(analysis, std::array{prior.law()}, [&](const Pins& pins) {
            Analysis scenario = analysis.given(pins);
            Judgement there = membership(scenario.field_law(prior.law()), space);
            if (there.refuted()) {
                there.reason = fmt::format("when {}, {}", describe(analysis, pins), there.reason);
                there.edits = result.edits;
                result = std::move(there);
            }
            return result.refuted();
        });
    }
    return result;
}

Finding field_prior(Analysis& analysis, const Prior& prior) {
    const FieldLaw& law = analysis.field_law(prior.law());
    const std::optional<Space> inferred = inferred_space(law);
    const std::optional<Space> space = prior.space ? space_of(analysis, prior.space) : inferred;
    Finding finding{ClaimKind::prior, prior.name(),
                    space ? stated_membership(analysis, prior, *space) : properness(law)};
    Judgement& judgement = finding.judgement;
    const std::string place =
        space ? space->text(law.sequence)
              : "the space of all " + std::string(law.sequence ? "sequences" : "distributions");
    if (!judgement.proved()) {
        finding.headline = fmt::format("`{}` is {} {}", prior.name(),
                                       judgement.refuted() ? "not in" : "not shown to be in", place);
        if (judgement.rule == &rules::finite_terms || !space)
            finding.headline = fmt::format("the law of `{}` is {}defined", prior.name(),
                                           judgement.refuted() ? "not " : "not shown to be ");
        if (prior.space && inferred)
            judgement.edits.push_back(
                {prior.space->span, inferred->text(law.sequence), "state a space that holds the draws"});
        return finding;
    }
    if (!judgement.reason.empty())
        judgement.notes.push_back(judgement.reason);
    judgement.reason = fmt::format("{} lies in {}", prior.name(), place);
    if (const Real& limit = law.value.regularity.sobolev; !law.sequence && limit > -infinity)
        judgement.reason += limit.finite() ? ", and in H(s) for s < " + limit.text() : ", and in every H(s)";
    // The constant of an exponential moment is known only for the L² norm.
    const Tail tail = space && space->is_square() ? law.tail : law.tail.times(infinity);
    judgement.reason += "; " + traits(tail, law.divisible, !prior.law()->known());
    if (law.divisible == true)
        judgement.notes.push_back("its Lévy–Khintchine triple: " + law.triple);
    return finding;
}

Finding finite_prior(Analysis& analysis, const Prior& prior) {
    const Law& law = analysis.law(prior.law());
    Finding finding{ClaimKind::prior, prior.name(), {Status::proved, &rules::finite_prior}};
    finding.judgement.reason = fmt::format(
        "{} {} in {}; {}", prior.name(), prior.unknown->type.is_number() ? "lies" : "has its entries",
        law.range().text(), traits(law.tail, law.divisible, !prior.law()->known()));
    if (law.divisible == true)
        finding.judgement.notes.push_back("its Lévy–Khintchine triple: " + law.triple);
    return finding;
}

const Conditions& law_conditions(Analysis& analysis, const Prior& prior) {
    return prior.unknown->type.kind == Type::Kind::field ? analysis.field_law(prior.law()).conditions
                                                         : analysis.law(prior.law()).conditions;
}

Finding prior_claim(Forms& forms, const Prior& prior) {
    Analysis& analysis = forms.analysis;
    Finding finding = prior.unknown->type.kind == Type::Kind::field ? field_prior(analysis, prior)
                                                                    : finite_prior(analysis, prior);
    if (!settle(forms, law_conditions(analysis, prior)).judgement.proved())
        finding = {ClaimKind::prior,
                   prior.name(),
                   {Status::unproved, &rules::premise,
                    "it rests on `forward`: the parameters of its law must be in range"}};
    if (!finding.judgement.span || finding.judgement.proved())
        finding.judgement.span = prior.span;
    return finding;
}

Conditions model_conditions(Analysis& analysis) {
    const Model& model = analysis.model();
    Conditions conditions;
    for (const Prior& prior : model.priors)
        append_new(conditions, law_conditions(analysis, prior));
    for (const Likelihood& likelihood : model.likelihoods)
        append_new(conditions, conditions_of(analysis, likelihood));
    for (const Named& forward : model.likelihoods.empty() ? model.forwards : std::vector<Named>{})
        append_new(conditions, analysis.conditions(forward.value));
    return conditions;
}

std::string forward_reason(Analysis& analysis, const Definedness& definedness) {
    Growth growth = Growth::bounded(0);
    for (const Likelihood& likelihood : analysis.model().likelihoods)
        growth = max(growth, likelihood.location && !likelihood.location->known()
                                 ? analysis.value(likelihood.location).size()
                                 : Growth{});
    std::string reason = definedness.cuts ? "every prediction is defined, under the assumptions below"
                                          : "every prediction is defined with probability 1";
    if (growth.known() && !growth.is_zero())
        reason += growth.is_bounded()
                      ? ", and is bounded"
                      : fmt::format(", and grows at most like {} in the norm t", growth.text());
    return reason;
}

Judgement resting_on(std::string_view premise) {
    return {Status::unproved, &rules::premise, fmt::format("it rests on `{}`", premise)};
}

void add_moments(const Model& model, const std::function<MomentJudgement(const NodeRef&, int)>& moment,
                 Findings& findings) {
    std::vector<Named> quantities;
    quantities.reserve(model.priors.size() + model.reports.size());
    for (const Prior& prior : model.priors)
        quantities.push_back({prior.name(), prior.span, prior.unknown});
    quantities.append_range(model.reports);
    for (const Named& quantity : quantities) {
        MomentJudgement mean = moment(quantity.value, 1);
        MomentJudgement variance = moment(quantity.value, 2);
        if (mean.judgement.refuted() && (!variance.judgement.refuted() || !variance.each_entry))
            variance = mean;
        for (auto [kind, one] :
             {std::pair{ClaimKind::mean, &mean}, std::pair{ClaimKind::variance, &variance}}) {
            one->judgement.span = quantity.span;
            findings.claims.push_back({.kind = kind,
                                       .subject = quantity.name,
                                       .judgement = one->judgement,
                                       .each_entry = one->each_entry});
        }
    }
}

} // namespace

Findings judge(const Model& model, Host& host, bool with_moments) {
    Analysis analysis(model, host);
    Forms forms(analysis);
    Findings findings;
    std::string_view missing; // the first claim that others rest on, and that is not proved
    bool refuted = false;
    for (const Prior& prior : model.priors) {
        const Judgement& judgement = findings.claims.emplace_back(prior_claim(forms, prior)).judgement;
        const bool field = prior.unknown->type.kind == Type::Kind::field;
        refuted = refuted || judgement.refuted() ||
                  (field && !judgement.proved() && !properness(analysis.field_law(prior.law())).proved() &&
                   judgement.rule != &rules::premise);
    }
    Definedness definedness = settle(forms, model_conditions(analysis));
    if (refuted) {
        definedness.judgement = resting_on("prior");
        missing = "prior";
    } else if (definedness.judgement.proved()) {
        definedness.judgement.reason = forward_reason(analysis, definedness);
        findings.assumptions = definedness.assumptions;
    } else {
        missing = "forward";
    }
    findings.claims.push_back({.kind = ClaimKind::forward, .judgement = definedness.judgement});

    const Posterior posterior(forms, definedness);
    findings.moment_conditions = posterior.moment_conditions();
    for (MomentCondition& condition : findings.moment_conditions)
        condition.holds = condition.holds && missing.empty();
    const auto add = [&](ClaimKind kind, const std::function<Judgement(Finding&)>& rule) {
        Finding finding{.kind = kind};
        finding.judgement = missing.empty() ? rule(finding) : resting_on(missing);
        return findings.claims.emplace_back(std::move(finding)).judgement.proved();
    };
    if (!add(ClaimKind::exists, [&](Finding&) { return posterior.exists(findings.assumptions); }) &&
        missing.empty())
        missing = "exists";
    add(ClaimKind::continuous, [&](Finding&) { return posterior.continuous(); });
    for (const ClaimKind kind : {ClaimKind::lipschitz_tv, ClaimKind::lipschitz_hellinger})
        add(kind, [&](Finding&) { return posterior.lipschitz(kind); });
    add(ClaimKind::converges, [&](Finding& finding) { return posterior.converges(finding.rate); });
    if (with_moments) {
        add_moments(
            model,
            [&](const NodeRef& quantity, int order) {
                return missing.empty() ? posterior.moment(quantity, order)
                                       : MomentJudgement{resting_on(missing)};
            },
            findings);
    }
    return findings;
}

} // namespace bip::checking
