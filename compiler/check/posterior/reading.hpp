// Predictions that are affine in the unknowns: how they read a field, and how widely their values spread.
#pragma once

#include "compiler/check/values/forms.hpp"
#include "compiler/check/values/transfer.hpp"

namespace bip::checking {

std::optional<Reading> trace(Analysis& analysis, const NodeRef& node, const std::string& unknown);

// What is known of the joint law of some affine forms.
struct Spread {
    std::size_t rank = 0;       // this many of them have a bounded joint density, given the rest
    bool only_off_zero = false; // the bound holds only away from their constant terms
    bool positive = false;      // they are affine in variables with a density that is positive everywhere
    bool full_support = false;  // all of them together reach every open set
};

// `given` are the unknowns that must be independent of the variables that supply the density.
Spread spread_of(Forms& forms, std::span<const Form> rows, Unknowns given);

// Whether a form has no atom, and whether its support is the whole line.
bool is_diffuse(Forms& forms, const Form& form);
bool is_full(Forms& forms, const Form& form);

// An open box that lies in the support of an array's law, entry by entry.
std::optional<std::vector<Range>> joint_reach(Forms& forms, const NodeRef& node);

} // namespace bip::checking
