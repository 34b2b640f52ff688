// Finding a model's paths, and the moves that carry their jumps from one cell to another.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// The latents that are a path's increments, and have one law with a density that is not normal.
Block increments_of(const DiscreteModel& model);

// A move for each of those, and for the cells of each truncated `differences` prior on an interval.
Moves exchange_moves(const PosteriorRef& posterior);

// The increments that need no other move: a few are far larger than the rest, and no other latent is
// entangled with them. Either all such, or none.
Block served_by_exchanges(const Posterior& posterior);

} // namespace bip
