// Moves of a path's increments, one or two at a time. Where those are mostly tiny and sometimes large, each
// place of a jump is a mode of its own, which gradients seldom leave.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// The height, as a function of the few linear combinations of one latent's entries that it depends on.
struct LinearImage {
    std::size_t latent = 0;
    Value entries;  // from the noise, before any constraint on their sum
    Matrix columns; // a row for each entry: what it adds to the image. Empty if the image is the entries
    std::vector<Value> parts; // of the image: inputs of the next two, beside the other latents' noise
    Value log_weight;
    Value log_likelihood;
};

// The entries must have one law, with a density.
MoveRef increment_move(PosteriorRef posterior, LinearImage image);

} // namespace bip
