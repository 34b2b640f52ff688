// Where a formula jumps or bends, as values that may depend on unknowns: c, in x -> step(x - c).
#pragma once

#include "runtime/fields/adaptive.hpp"

namespace bip {

struct FormulaBreaks {
    std::vector<Value> places;         // empty unless some depend on unknowns
    std::optional<std::size_t> degree; // if the formula is a polynomial between them
};

// It follows each `step`, comparison, `abs`, `min` and `max` whose argument is piecewise linear.
FormulaBreaks moving_breaks_of(const Formula& formula, const Domain& domain);

} // namespace bip
