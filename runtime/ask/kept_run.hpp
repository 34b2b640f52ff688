// A finished run, kept so that new questions can be put to the states in its logs.
#pragma once

#include "compiler/ir/model.hpp"
#include "runtime/run/run.hpp"

namespace bip {

struct DiscreteModel;

struct KeptRun {
    Model model;        // without its `observe` lines, if the prior alone was sampled
    unsigned level = 0; // as given to `discretise`
    std::size_t jump_room = 1;
    std::filesystem::path folder;
    std::size_t chains = 0;
    std::size_t draws = 0; // for each chain
    std::size_t thinning = 1;
    bool converged = false;
    Hash record; // of run.json, which tells this run from a later one in the same folder
};

KeptRun keep_run(Model model, const DiscreteModel& sampled, const RunOptions& options,
                 const RunOutcome& outcome);

// Equal for two models with the same unknowns and `observe` lines, in any order.
Hash posterior_hash(const Model& model);

// Every `stride`-th kept state of each chain in turn. Raises a Fault if the folder no longer holds the run.
void visit_states(const KeptRun& run, std::size_t stride,
                  const std::function<void(std::span<const double>)>& visit);

// Draws of a prior that cannot be drawn from directly, in a temporary folder that lasts as long as this does.
class SampledPrior {
public:
    SampledPrior(const Model& priors, std::uint64_t seed, const std::function<bool()>& stopped);

    const KeptRun& run() const { return run_; }

private:
    struct Scratch {
        Scratch();
        Scratch(const Scratch&) = delete;
        Scratch& operator=(const Scratch&) = delete;
        ~Scratch();

        std::filesystem::path path;
    };

    Scratch scratch_;
    KeptRun run_;
};

} // namespace bip
