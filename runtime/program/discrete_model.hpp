// A whole model as a graph of array steps, at one resolution.
#pragma once

#include "compiler/ir/model.hpp"
#include "grammar/diagnostic.hpp"
#include "runtime/program/latents.hpp"
#include "runtime/run/target.hpp"

namespace bip {

class Discretiser;

struct Quantity {
    Variable variable;
    Value value;
};

// data = location + scale ∘ ε, with independent ε of the standard laws.
struct NoiseForm {
    Value data;
    Value location;
    Value scale;
};

struct Observation {
    Variable variable;
    Span span;
    EntryLaws laws;
    NoiseForm stated;
    Value factor; // of correlated noise, which is factor · ε; else null

    // With correlated noise whitened. Its density is that of the data, less log_jacobian.
    NoiseForm independent;
    Value log_jacobian = filled(0);
};

// How finely the integrals that are not exact are computed.
struct QuadratureReport {
    std::size_t pieces = 0; // of the finest such mesh; 0 if all is exact
    double error = 0; // how far twice as many move a prediction, in noise scales, at draws from the prior
};

struct DiscreteModel {
    std::vector<Latent> latents;
    std::vector<Observation> observations;
    std::vector<Quantity> saved; // the unknowns, then the reports
    std::vector<Value> guards;   // the density is 0 where an entry of one is negative
    QuadratureReport quadrature;
};

// Refines what is not exact until predictions move by under a tenth of the noise.
Result<DiscreteModel> discretise(const Model& model);

// An array as it is, and a field at the midpoints of its grid.
Quantity saved_form(Discretiser& discretiser, std::string name, const NodeRef& node);

} // namespace bip
