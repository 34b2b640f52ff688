// Every claim about one model, before any fix is tried.
#pragma once

#include "compiler/check/rules.hpp"

namespace bip::checking {

struct Finding {
    ClaimKind kind = ClaimKind::prior;
    std::string subject;
    Judgement judgement;
    std::string headline; // of its message, where that is not the reason
    std::optional<double> rate;
    bool each_entry = false;
};

struct Findings {
    std::vector<Finding> claims;
    std::vector<MomentCondition> moment_conditions;
    std::vector<std::string> assumptions;
};

// The posterior's moments take longest, and no fix needs them.
Findings judge(const Model& model, Host& host, bool with_moments);

} // namespace bip::checking
