// Moves that need no gradient. In Gaussian coordinates they serve heavy-tailed priors as well as normal ones.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// Elliptical slices: on the prior's ellipses, of the block and of parts of it, and on those of a normal law
// that warm-up fits to the posterior.
MoveRef slice_move(PosteriorRef posterior, Block block);
// The same, beside another move of the block: it learns what it can in that move's warm-up. A brief one takes
// only the prior's ellipse through the whole block.
MoveRef extra_slice_move(PosteriorRef posterior, Block block, bool is_brief);

// Preconditioned Crank–Nicolson, with a step for each entry.
MoveRef pcn_move(PosteriorRef posterior, Block block);

// Independent draws, where there are no data.
MoveOrReason direct_move(PosteriorRef posterior);

} // namespace bip
