// What a `differences` prior of the plane says of its cells, for the samplers that move the cells themselves.
#pragma once

#include "runtime/program/plane_numerics.hpp"

namespace bip {

struct CellPrior {
    CellLattice lattice;
    PlacedLaw steps; // of the differences
    Support bounds;
    Value cells;
    std::vector<Value> terms; // its part of the prior's terms

    // Unless zeros lie outside, the cells' mean is either drawn beside the latent, or has this law.
    Value drawn_level;
    std::optional<PlacedLaw> level;

    // If the latent is white noise: the maps from it to the cells less their level, at a scale of 1, and
    // back.
    std::vector<OperatorRef> colouring;
    OperatorRef whitening;
    std::function<Value(const Value& cells)> latent_of;
};

// differences.cpp: the term of a prior that takes away the density of a latent's normal law, a mere stand-in.
Value without_stand_in(const EntryLaws& laws, const Value& latent);

} // namespace bip
