// The posterior's density in the coordinates in which the prior is stated, as a function of the latents, and
// taken apart into what is smooth and what is not.
#pragma once

#include "runtime/program/discrete_model.hpp"
#include "runtime/studies/mode/penalty.hpp"

namespace bip::studies {

// Penalties with a kink or a wall, of values that are computed from the latents.
struct RoughTerm {
    Value values;
    std::vector<PenaltyRef> penalties; // for each entry; none if the values must be 0
    std::string name;                  // of the values
};

// log density = log_prior + log_likelihood − the entries' penalties − the rough terms'
struct StatedDensity {
    Value log_prior; // one number each
    Value log_likelihood;
    std::vector<PenaltyRef> penalties; // for each entry of a state; null if `log_prior` holds its law
    std::vector<RoughTerm> rough_terms;
    bool is_convex = true;             // shown to be
    bool has_convex_likelihood = true; // likewise
};

// Raises a Fault if there is no such density, as for a law with an atom.
StatedDensity stated_density(const Model& model, const DiscreteModel& discrete, double epsilon);

// Raise the Fault that says why there is no mode. `whose` completes "the density of …".
[[noreturn]] void refuse_pole(Span span, std::string_view whose, bool has_estimate);

} // namespace bip::studies
