// A start and a metric for a large block under many data. There the data inform more directions than warm-up
// could learn from its paths, and a plain climb ends at a poor local maximum.
#pragma once

#include "runtime/kernels/hamiltonian/density.hpp"
#include "runtime/kernels/hamiltonian/metric.hpp"

namespace bip::hamiltonian {

// The density must be in the coordinates of the noise, and is left at the power 1. The climb is with the
// prior centred on `centre`, and with the likelihood's power raised tenfold at a time.
Buffer annealed(Density& density, Buffer place, std::span<const double> centre);

// I + H at the posterior's mode, with H the Hessian of the misfit, turned into a metric. Where the data are
// fitted, H is the Gauss–Newton Hessian JᵀJ. None unless warm-up needs it, having room for only
// `learnt_directions`.
std::optional<Metric> curvature_metric(const BlockGraph& graph, const ChartRef& of_noise,
                                       std::size_t learnt_directions);

} // namespace bip::hamiltonian
