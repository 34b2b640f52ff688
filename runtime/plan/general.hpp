// Composing moves, block by block, for a model with no structure that a tuned kernel can use.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// Each latent is in one of these.
struct Blocks {
    Block smooth;          // the density has a useful gradient in them
    Block rough;           // it jumps, or is 0 on much of the prior
    std::string why_rough; // of the first such latent
};

Blocks blocks_of(const Posterior& posterior);

// Moves for all the latents.
struct Sweep {
    std::string name; // for --sampler
    std::string reason;
    MoveRef move;
    bool crosses_modes = false; // so many that a search for them would be no use
};
using SweepOrReason = std::expected<Sweep, std::string>;

// The sweep that suits the model best. There always is one.
Sweep best_sweep(const PosteriorRef& posterior);

// The sweeps that --sampler can name.
std::vector<std::string_view> sweep_names();
SweepOrReason named_sweep(const PosteriorRef& posterior, std::string_view name);

} // namespace bip
