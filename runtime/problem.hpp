// A model file on its way to a run: the few functions that every front end calls.
#pragma once

#include "compiler/check/certificate.hpp"
#include "runtime/program/host.hpp"
#include "runtime/run/run.hpp"

namespace bip {

// It is whole only if its compilation has no diagnostics.
struct Problem {
    std::filesystem::path path;
    Request request;
    RuntimeHost host;
    Compilation compilation;

    Certificate certificate() { return check(compilation.model, request, host); }
    // Each NAME=EXPR.
    std::vector<std::string> assignments() const;
};

// `assignments` are as for --set; `questions` are expressions, whose nodes become the compilation's answers.
// The default host reads beside the model's file, and connects to nothing.
Problem compile_problem(const std::filesystem::path& path, std::string text,
                        std::span<const std::string> assignments = {},
                        std::span<const std::string> questions = {},
                        std::optional<RuntimeHost> host = std::nullopt);

// Of what is sampled and saved, data included. Comments, spacing and the names of other definitions leave it
// alone.
std::string model_hash(const Model& model);

// The check of a whole problem, or the faults that it finds: no unknowns, or a slip such as a count of −6.
std::expected<Certificate, Diagnostics> certify(Problem& problem);

struct DiscreteModel;

struct PlannedRun {
    Target target;
    RunSubject subject;
    std::shared_ptr<const DiscreteModel> model; // the target's
    // What was chosen, in words. Trials choose it, so rounding can change it, and with it what chains carry.
    std::string outline;
};

struct SamplingChoices {
    std::optional<std::string> sampler;
    bool prior_only = false;
    std::vector<std::string> starts; // each NAME=EXPR, as for --init

    // Whether the check lets it be sampled.
    bool is_admitted(const Certificate& certificate) const {
        return prior_only ? certificate.status(ClaimKind::prior) == Status::proved
                          : certificate.admits_sampling();
    }
};

// Discretises a whole problem and chooses its sampler. The run is marked as forced unless it is admitted.
// The starts join the problem's sources.
Result<PlannedRun> plan_run(Problem& problem, const Certificate& certificate,
                            const SamplingChoices& choices = {});

} // namespace bip
