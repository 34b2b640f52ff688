// The bounds on one `observe`'s factor L of the likelihood, at and near the observed data.
#pragma once

#include "compiler/check/posterior/scenarios.hpp"
#include "compiler/check/values/forms.hpp"

namespace bip::checking {

// The share of the prior's moments that each claim uses, as in `load`: of L, of its slope in the data, and of
// the squared slope of its root. Where a sum of loads is below 1, Hölder's inequality gives a finite mean.
struct Loads {
    Real exists = infinity;
    Real total_variation = infinity;
    Real hellinger = infinity;
};

// exp(−Φ) ≤ f1, and Φ has Lipschitz constant f2 in the data. "?" stands for no known bound.
struct PotentialBounds {
    std::string f1 = "?";
    std::string f2 = "?";
    Real f1_load = infinity;
    Real f2_load = infinity;
    Unknowns unknowns = 0;
};

struct Factor {
    const Likelihood* likelihood = nullptr;
    const Rule* rule = &rules::almost_all_data;
    std::string reason; // why it is bounded, or why it may not be
    std::vector<Edit> edits;
    Loads loads;
    PotentialBounds bounds;
    bool density = true;     // it is a probability density in the data
    bool continuous = false; // in the data, with probability 1

    // L > 0 wherever the requirements hold, unless `positive` says otherwise.
    Judgement positive{Status::proved};
    std::vector<Requirement> requirements;
    bool reachable = false; // its own requirements hold together with positive probability

    // These hold if it is the whole likelihood.
    std::optional<Judgement> infinite;
    std::optional<Judgement> not_total_variation;
    std::optional<Judgement> not_hellinger;

    // For data = location + scale · noise with regular noise, perhaps on the scale of logarithms. Otherwise
    // null.
    NodeRef location;
    NodeRef scale;
    Tail decay;                // of the noise density
    Real steepness = infinity; // −log of that density grows at most like this power, or like a logarithm if 0

    bool follows_modes = false; // it is continuous in what the truncation changes
    Growth modes_slope;         // the Lipschitz constant of √L in the dropped terms
    Real modes_rate = 0;        // at which those fall
};

// Everything that must hold for an `observe` to be defined.
Conditions conditions_of(Analysis& analysis, const Likelihood& likelihood);

Factor factor_of(Forms& forms, const Likelihood& likelihood);

// Of a likelihood with a location and a scale.
Factor noise_factor(Forms& forms, const Likelihood& likelihood);

// While it lives, a potential's parameter stands for data near the observed ones.
Analysis::Binding near_data(Analysis& analysis, const Likelihood& likelihood);

} // namespace bip::checking
