// What the density does at the poles and bounds of its entries.
#pragma once

#include "runtime/studies/mode/landscape.hpp"

namespace bip::studies {

// Tells the landscape its entries' bounds, given a state whose density is finite. Raises a Fault if the
// density grows without bound as one entry nears a pole or a bound.
void survey_edges(Landscape& landscape, std::span<const Latent> latents, const Buffer& state);

// Raises a Fault if a search that has not settled was on its way to such a place.
void refuse_runaway(const Landscape& landscape, std::span<const Latent> latents, const Buffer& state);

} // namespace bip::studies
