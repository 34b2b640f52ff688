// The claims about the posterior, from the factors of the likelihood. The priors and the forward map must be
// proved.
#pragma once

#include "compiler/check/posterior/definedness.hpp"
#include "compiler/check/posterior/factor.hpp"

namespace bip::checking {

struct MomentJudgement {
    Judgement judgement;
    bool each_entry = false;
};

class Posterior {
public:
    Posterior(Forms& forms, const Definedness& definedness);

    // It may add an assumption.
    Judgement exists(std::vector<std::string>& assumptions) const;
    // These rest on `exists`.
    Judgement continuous() const;
    Judgement lipschitz(ClaimKind kind) const;
    Judgement converges(std::optional<double>& rate) const;
    MomentJudgement moment(const NodeRef& quantity, int order) const;

    std::vector<MomentCondition> moment_conditions() const;

private:
    Judgement positive(std::vector<std::string>& assumptions) const;
    Real total_load() const;
    // The factor that uses most of the prior's moments for a claim.
    const Factor* costliest(Real Loads::* claim) const;
    Judgement by_factor(Status status, const Factor* factor) const;
    bool alone() const { return factors_.size() == 1 && !definedness_->cuts; }
    std::optional<double> truncation_rate() const;
    Real observed_moments(const NodeRef& quantity) const;
    bool has_faint_modes(const NodeRef& quantity, int order) const;

    Forms* forms_;
    Analysis* analysis_;
    const Definedness* definedness_;
    std::vector<Factor> factors_;
};

} // namespace bip::checking
