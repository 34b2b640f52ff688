// Sketching a run of a model.
#pragma once

#include "compiler/compile.hpp"
#include "runtime/program/discrete_model.hpp"
#include "runtime/program/host.hpp"
#include "runtime/sketch/sketch.hpp"

namespace bip {

// It keeps copies of what it is given, and does no work until it is called.
Sketcher sketcher_of(const Request& request, const RuntimeHost& host, const Model& model,
                     const std::shared_ptr<const DiscreteModel>& discrete);

// truth.cpp: by name, the unknowns and reports as they were when data were simulated. Those that played no
// part, or on which two simulations differ, are left out.
std::map<std::string, Curve> simulated_truths(const Request& request, Host& host, const Model& model);

} // namespace bip
