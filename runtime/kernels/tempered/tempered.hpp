// Sampling where modes are separated. docs/samplers/tempered.md has the methods.
#pragma once

#include "runtime/kernels/general/move.hpp"

#include <functional>

namespace bip {

using MoveMaker = std::function<MoveRef(const PosteriorRef&)>;

// Tempered populations, which also estimate the evidence. `move_for` gives a move of all the latents.
KernelRef smc_kernel(const PosteriorRef& posterior, const MoveMaker& move_for);

// Sweeps of the move, after a search for modes. If there are several, jumps between them are added.
// `is_smooth` says whether the density has a useful gradient in all the latents.
KernelRef mode_kernel(const PosteriorRef& posterior, MoveRef move, bool is_smooth);

// The kernel, unless it is an ExploringKernel whose warm-up asks for tempering. `smc` is called only then.
KernelRef with_tempering(KernelRef kernel, std::function<KernelRef()> smc);

// Of one height, in about half nanoseconds. It is counted, so the choices that it steers repeat.
double counted_cost(const Posterior& posterior);

} // namespace bip
