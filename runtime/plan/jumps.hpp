// Planning for compound Poisson terms: their moves, and whether their slots are enough.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

struct JumpMoves {
    Moves moves;
    Block moved; // the latents that need no other move
};

JumpMoves jump_moves(const PosteriorRef& posterior);

// The place of a term whose counts come near its slots in these states, if there is one.
std::optional<Span> crowded_term(const DiscreteModel& model, std::span<const Buffer> states);

// Throws std::runtime_error if the state fills a term's slots, since they then cut the posterior off.
void require_spare_slots(const DiscreteModel& model, std::span<const double> state);

} // namespace bip
