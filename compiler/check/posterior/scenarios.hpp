// Events of positive prior probability, on which a condition is shown to fail, or several to hold at once.
#pragma once

#include "compiler/check/values/analysis.hpp"

namespace bip::checking {

// Calls `visit` with small boxes for the unknowns below these nodes, until it returns true.
bool any_scenario(Analysis& analysis, std::span<const NodeRef> nodes,
                  const std::function<bool(const Pins&)>& visit);

std::string describe(const Analysis& analysis, const Pins& pins);

// Entry i of `subject` lies in need(i), or, with no `need`, it is a positive definite matrix.
struct Requirement {
    NodeRef subject;
    std::function<Range(std::size_t)> need;
    std::string text;
};

// Whether each requirement holds with probability 1, by the bounds or by a known value.
bool always_holds(Analysis& analysis, const Requirement& requirement);

// Whether they all hold together with positive probability.
bool has_witness(Analysis& analysis, std::span<const Requirement> requirements);

} // namespace bip::checking
