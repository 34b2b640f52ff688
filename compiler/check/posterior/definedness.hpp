// The claim `forward`: settling the conditions that the bounds left open.
#pragma once

#include "compiler/check/posterior/scenarios.hpp"
#include "compiler/check/values/forms.hpp"

namespace bip::checking {

struct Definedness {
    Judgement judgement{Status::proved, &rules::operators};
    std::vector<std::string> assumptions;
    std::vector<Requirement> requirements; // where these fail, the density is taken as 0
    bool cuts = false;                     // some draws may have density 0 by an assumption
    bool cuts_with_modes = false;          // and which draws depends on the truncation
};

Definedness settle(Forms& forms, const Conditions& conditions);

// Whether a node's value comes from a solve that the check cannot make.
bool needs_solve(Analysis& analysis, const NodeRef& node);

} // namespace bip::checking
