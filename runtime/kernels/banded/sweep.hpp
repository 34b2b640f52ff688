// A sweep over the variances, block by block. Each is redrawn, and a large one may change places with its
// neighbour. A sweep backwards is the reverse of a sweep forwards.
#pragma once

#include "runtime/kernels/banded/redraw.hpp"
#include "runtime/kernels/banded/window.hpp"

namespace bip::banded {

using Rungs = std::vector<std::array<std::uint32_t, lanes>>; // of each step

// How often a sweep passes over each step's block, and what warm-up sets that by. A step's leverage is the
// share of its prior variance that the data remove.
struct Effort {
    std::span<const double> passes;
    Quads leverages; // summed over sweeps, if it has an entry for each step
    Quads squared_leverages;
};

// `phase` places the blocks' edges. The factor must be of this setting, and is then out of date.
void sweep(const Problem& problem, const Factor& factor, std::size_t phase, Setting& setting, Rungs& rungs,
           const Randoms& randoms, Effort& effort);

} // namespace bip::banded
