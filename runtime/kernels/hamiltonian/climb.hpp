// Brings a chain from a far start to where paths can take over.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"
#include "runtime/kernels/hamiltonian/metric.hpp"

namespace bip::hamiltonian {

// Climbs the density whose noise is centred on the start, so entries that the data do not inform stay as they
// were drawn, and chains stay apart. None if the start is not far.
std::optional<Buffer> climbed(const BlockGraph& graph, Density& density, Metric& metric, const Buffer& start,
                              Random& random);

} // namespace bip::hamiltonian
