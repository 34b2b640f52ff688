// Slices of the scales of normal terms, with the terms themselves held. Beside jumps, that is what moves the
// volatility of a Brownian part that the data know well.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// A normal latent that acts only as factor ∘ latent.
struct ScaledLatent {
    std::size_t latent = 0;
    Value factor; // of the noise of the `scales`; a number spreads
};

MoveRef rescale_move(PosteriorRef posterior, Block scales, std::vector<ScaledLatent> terms);

} // namespace bip
