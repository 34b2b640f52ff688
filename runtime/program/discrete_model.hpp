// A whole model as a graph of array steps, at one resolution.
#pragma once

#include "compiler/ir/model.hpp"
#include "runtime/kernels/target.hpp"
#include "runtime/program/latents.hpp"

#include <cmath>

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
    EntryLaws laws; // a potential has no family
    NoiseForm stated;
    Value factor; // of correlated noise, which is factor · ε; else null

    // With correlated noise whitened. Its density is that of the data, less log_jacobian.
    NoiseForm independent;
    Value log_jacobian = filled(0);

    // Normalised, with an entry for each datum; a potential has one for all.
    Value log_likelihood;
    bool is_sorted = false; // whether the entries of ε are put in rising order

    // If not, the unknowns act through the laws' shapes or a potential, and the forms only hold the data.
    bool has_noise_form() const { return !variable.has_potential && !laws.family->is_count; }
};

// Where the user asks the chains to start: empty, or NaN for each entry that is left to the sampler.
struct Start {
    Buffer state;
    Buffer position; // the same, in Gaussian coordinates
};

// Copies the entries that are not NaN.
inline void overlay(std::span<const double> given, std::span<double> values) {
    for (std::size_t i = 0; i < given.size(); ++i)
        values[i] = std::isnan(given[i]) ? values[i] : given[i];
}

struct DiscreteModel {
    // It made the graph, and can put more of the model's nodes on the same latents, on one thread at a time.
    std::shared_ptr<Discretiser> discretiser;
    std::vector<Latent> latents;
    std::vector<Observation> observations;
    std::vector<Quantity> saved; // the unknowns, then the reports
    std::vector<Value> guards;   // the density is 0 where an entry of one is negative
    // Their entries add to the latents' log density: a prior's factors that tie latents together. Up to a
    // constant.
    std::vector<Value> prior_terms;
    std::vector<JumpTermRef> jump_terms;
    std::size_t finest_mesh = 0; // the most pieces of an integral that is not exact; 0 if there is none
    Start start;
    bool ignores_data = false; // the prior is sampled: the observations only give predictions
};

// Each level doubles the meshes of the integrals that are not exact, and `jump_room` multiplies the slots
// for jumps. Raises a Fault.
DiscreteModel discretise(const Model& model, unsigned level, std::size_t jump_room = 1);

// An array as it is, and a field at the midpoints of its grid.
Quantity saved_form(Discretiser& discretiser, std::string name, const NodeRef& node);

} // namespace bip
