// Choosing a sampler from a model's structure.
#pragma once

#include "grammar/diagnostic.hpp"
#include "runtime/program/discrete_model.hpp"

namespace bip {

std::vector<std::string> sampler_names();

// The first sampler that applies, or the one named. If none does, the Fault gives each one's reason.
Target choose_sampler(const std::shared_ptr<const DiscreteModel>& model,
                      std::optional<std::string_view> sampler);

struct Plan {
    Target target;
    std::size_t finest_mesh = 0;
    // How far meshes twice as fine move a prediction, in noise scales, or a report, in its posterior sd.
    double quadrature_error = 0;
};

// refine.cpp: discretises finely enough that the error is under 0.1, under the prior and under the posterior.
Result<Plan> plan(const Model& model, std::optional<std::string_view> sampler = std::nullopt);

} // namespace bip
