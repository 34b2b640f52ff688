// Carrying a jump along a path whose latents are its cells.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// A cell is reflected between its neighbours, which swaps its two differences. The latent has one fixed law.
MoveRef reflection_move(PosteriorRef posterior, std::size_t latent);

} // namespace bip
