// From the values that a user gives some unknowns to a start for the chains.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

struct GivenStart {
    std::string unknown;
    NodeRef value; // known, and of the unknown's type
    Span span;
};

// The latents that give these values; for a field, those that come nearest on its grid. Raises a Fault for an
// array that the prior cannot give.
Start start_at(const std::shared_ptr<const DiscreteModel>& model, std::span<const GivenStart> given);

} // namespace bip
