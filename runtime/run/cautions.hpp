// What a user must be told before relying on a run, in the same words wherever the run is shown.
#pragma once

#include "runtime/run/run.hpp"

namespace bip {

// `sigma`, `beta[2]`, `A[1, 3]` or `u(0.25)`.
std::string entry_label(const Variable& variable, std::size_t entry);

// Chains that agree on meshes that are far too coarse have not converged to the stated posterior.
void judge_meshes(const MeshError& meshes, RunOutcome& outcome);

// Nothing if their error is well below the noise.
std::optional<std::string> caution_about(const MeshError& meshes);

// A sentence for each of: --force, the shortfall, coarse meshes and divergent paths.
std::vector<std::string> cautions_about(const RunSubject& subject, const RunOutcome& outcome);

} // namespace bip
