// Guarding a sampler against separated modes.
#pragma once

#include "runtime/kernels/linear_model.hpp"
#include "runtime/kernels/tuned.hpp"
#include "runtime/plan/general.hpp"

namespace bip {

// Tempered populations, moved by the model's best sweep.
KernelOrReason tempered_kernel(const PosteriorRef& posterior);

// Sweeps of the move, with a search for modes, jumps between them, and tempering if those fail.
KernelRef exploring_sweep(const PosteriorRef& posterior, const Sweep& sweep);

// A tuned kernel, which hands over to tempering if it can tell that it should.
KernelRef guarded(KernelRef kernel, const std::shared_ptr<const DiscreteModel>& model);

// Gibbs steps on variances hold a chain in one reading of the data: one set of outliers, or one branch of a
// nonlinear term. This is true where that can happen, and the model is small enough for a search to do
// better.
bool is_better_explored(const LinearModel& model);

// Whether a small model has entries that can be reordered, and so up to a factorial of equal modes. The
// general samplers fold those into one.
bool has_unordered_entries(const std::shared_ptr<const DiscreteModel>& model, const LinearModel& linear);

} // namespace bip
