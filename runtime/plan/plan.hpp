// Choosing a sampler from a model's structure.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

std::vector<std::string> sampler_names();

// The first sampler that applies, or the one named. If none does, the diagnostic gives each one's reason.
Result<Target> plan(DiscreteModel model, std::optional<std::string_view> sampler = std::nullopt);

} // namespace bip
