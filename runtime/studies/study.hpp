// What the studies share: a model that is ready to sample, the effort to spend on it, and doubts about a
// result. A study raises a Fault if it cannot be made.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip::studies {

using DiscreteRef = std::shared_ptr<const DiscreteModel>;

struct Effort {
    std::size_t chains = 4;
    std::size_t draws = 500; // kept, for each chain; they are thinned until they are nearly independent
    std::size_t threads = 1; // no result depends on it
    std::uint64_t seed = 0;
};

// It is called often, on the caller's thread, and may throw Stopped.
using ShowProgress = std::function<void(double fraction, std::string_view doing)>;
struct Stopped : std::exception {};

struct Study {
    Model model;
    DiscreteRef discrete; // of that model
    Effort effort;
    std::function<Target(const DiscreteRef&)> sampler_for;
    ShowProgress progress = [](double, std::string_view) {};

    // A seed for each part of the work.
    std::uint64_t seed_of(std::uint64_t part, std::uint64_t item = 0) const {
        return Random(effort.seed, part, item).bits();
    }
};

// Plans the model as a run would. `sampler` is as for --sampler.
Study study_of(const Model& model, const Effort& effort, const std::optional<std::string>& sampler = {});

// Why an estimate cannot be trusted.
struct Doubts {
    std::vector<std::string> reasons;
    bool has_converged = true; // the chains, or the search
};

} // namespace bip::studies
