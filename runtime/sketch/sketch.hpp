// What the pictures of a run need beside its draws, computed while its model is at hand.
#pragma once

#include "runtime/sketch/curves.hpp"

#include <functional>

namespace bip {

struct Sketch {
    // One for each saved variable. An empty band stands for the quantiles of its saved entries.
    std::vector<Spread> spreads;
    std::vector<Fit> fits;
};

// Visits `count` of a run's states, spread evenly over its chains; fewer only if it has no more.
using StateSource =
    std::function<void(std::size_t count, const std::function<void(std::span<const double>)>& visit)>;

// `draws` is the number that the run has kept.
using Sketcher = std::function<Sketch(const StateSource& states, std::size_t draws)>;

} // namespace bip
