// What an earlier run was asked to do, for going on with it.
#pragma once

#include "runtime/run/run.hpp"

namespace bip {

struct EarlierRun {
    RunOptions options;
    std::string model_text;
    std::vector<std::string> assignments;
    std::optional<std::string> sampler;
    std::vector<std::string> starts;
    bool prior_only = false;
    bool forced = false;
};

// The run in the named folder, or else those in the model's default folders, newest first.
Result<std::vector<EarlierRun>> earlier_runs(const std::optional<std::filesystem::path>& named,
                                             const std::filesystem::path& model_path);

// Raises a Fault, with the difference, unless the two requests give the same draws.
void require_same_run(const std::filesystem::path& folder, const std::filesystem::path& earlier_request,
                      std::string_view request);

// Raises a Fault unless the solvers still give the answers in this file, if there is one. The record then
// goes on from those.
void require_same_solvers(const std::filesystem::path& folder, const std::filesystem::path& earlier_answers,
                          SolverRecord& solvers);

} // namespace bip
