// What the recent paths of all the chains say of the density's shape. What is learnt goes to the first
// tuning.
#pragma once

#include "runtime/kernels/hamiltonian/tuning.hpp"

namespace bip::hamiltonian {

void fit_metric(std::span<const Tuning> tunings);

// Says whether it has. `tally` is that of all the chains.
bool change_bends(const BlockGraph& graph, std::span<const Tuning> tunings, const Tally& tally);

// The metric is narrower than the density along a curved ridge or a long tail. This is the greatest ratio of
// a coordinate's sd to the metric's; none if too few places are kept.
std::optional<double> greatest_spread(std::span<const Tuning> tunings);

} // namespace bip::hamiltonian
