// Choosing a sampler from a model's structure.
#pragma once

#include "grammar/diagnostic.hpp"
#include "runtime/plan/start.hpp"

namespace bip {

std::vector<std::string> sampler_names();

// The best sampler for the model, or the one named. If that does not apply, a Fault says why.
Target choose_sampler(const std::shared_ptr<const DiscreteModel>& model,
                      std::optional<std::string_view> sampler);

struct PlanOptions {
    std::optional<std::string> sampler;
    bool prior_only = false;
    std::vector<GivenStart> starts;
};

struct Plan {
    Target target;
    std::size_t finest_mesh = 0;
    // How far meshes twice as fine move a prediction, in noise scales, or a report, in its posterior sd.
    double quadrature_error = 0;
    std::shared_ptr<const DiscreteModel> model; // the target's
};

// refine.cpp: discretises finely enough that the error is under 0.1, under the prior and under the posterior.
// Where that would cost too much, the error is the root mean square over the data, and may be greater.
Result<Plan> plan(const Model& model, const PlanOptions& options = {});

} // namespace bip
