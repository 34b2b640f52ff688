// Sampling where modes are separated. docs/samplers/tempered.md has the methods.
#pragma once

#include "runtime/kernels/general/move.hpp"

#include <functional>

namespace bip {

using MoveMaker = std::function<MoveRef(const PosteriorRef&)>;

// Tempered populations, which also estimate the evidence. `move_for` gives a move of all the latents.
// `is_smooth` says whether the density has a useful gradient in all of them.
KernelRef smc_kernel(const PosteriorRef& posterior, const MoveMaker& move_for, bool is_smooth);

// Sweeps of the move, after a search for modes. If there are several, jumps between them are added.
KernelRef mode_kernel(const PosteriorRef& posterior, MoveRef move, bool is_smooth);

// Sweeps of the move. In warm-up, chains that fit far worse than the best are heated, or start again.
KernelRef restarting_kernel(const PosteriorRef& posterior, MoveRef move);

// The kernel, unless it is an ExploringKernel whose warm-up asks for tempering. `smc` is called only then.
KernelRef with_tempering(KernelRef kernel, std::function<KernelRef()> smc);

} // namespace bip
