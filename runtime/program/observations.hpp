// An `observe` line as a graph: its log likelihood, and its noise form where it has one.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

// Raises a Fault for data that the likelihood cannot produce.
Observation observe(Discretiser& discretiser, const Likelihood& likelihood, Variable variable);

// count_numerics.cpp: as `log_densities`, but for known counts.
Value log_probabilities(const EntryLaws& laws, const Value& counts);

} // namespace bip
