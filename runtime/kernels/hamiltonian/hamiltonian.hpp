// Hamiltonian moves of a block in which the density has a gradient. Warm-up chooses their coordinates,
// metric, step and path length: docs/samplers/hamiltonian.md.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// Each path grows until it turns back.
MoveRef nuts_move(PosteriorRef posterior, Block block);
// Each path has a random length, about the mean that warm-up found.
MoveRef hmc_move(PosteriorRef posterior, Block block);

} // namespace bip
