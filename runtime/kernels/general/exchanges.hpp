// Moves that carry a path's jump from one cell to another. Where increments are mostly tiny and sometimes
// large, each place of a jump is a mode of its own, which gradients seldom leave.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// The latents that are a path's increments, and have one law with a density that is not normal.
Block increments_of(const DiscreteModel& model);

// A move for each of those, and for the cells of each truncated `differences` prior.
Moves exchange_moves(const PosteriorRef& posterior);

} // namespace bip
