#pragma once

#include "runtime/laws/law.hpp"

namespace bip {

// The stable law in Nolan's S0 form, of scale 1. Null unless 0 < alpha ≤ 2 and −1 ≤ beta ≤ 1.
// It costs little to make: its tables are filled as they are used.
LawRef stable_law(double alpha, double beta);

} // namespace bip
