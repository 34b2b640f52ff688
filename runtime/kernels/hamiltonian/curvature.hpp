// A start and a metric for a large block under many data. There the data inform more directions than warm-up
// could learn from its paths, and a plain climb ends at a poor local maximum.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"
#include "runtime/kernels/hamiltonian/metric.hpp"

namespace bip::hamiltonian {

struct Curvature {
    Buffer mode;
    // Of I + H, with H the Hessian of the misfit there. Where the data are fitted, that is the Gauss–Newton
    // Hessian JᵀJ.
    Metric metric;
    std::size_t directions = 0;

    // From a far start, in the coordinates of the noise. The chain climbs with the prior centred on its
    // start, so chains stay apart. If it then fits the data far worse than the mode does, it goes to a draw
    // near that.
    Buffer typical_place(Density& density, const Buffer& start, Random& random) const;
};

// None unless warm-up needs it, having room for only `learnt_directions`.
std::optional<Curvature> curvature_of(const BlockGraph& graph, const ChartRef& of_noise,
                                      std::size_t learnt_directions);

} // namespace bip::hamiltonian
