// An `observe` line as a graph: its log likelihood, and its noise form where it has one.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

// Raises a Fault for data that the likelihood cannot produce.
Observation observe(Discretiser& discretiser, const Likelihood& likelihood, Variable variable);

// likelihood_formulas.cpp: as `log_densities`, where counts are known. Null if these laws have no formula.
Value log_densities_by_formula(const EntryLaws& laws, const Value& values);

} // namespace bip
