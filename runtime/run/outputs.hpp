// The files of a finished run. docs/runs.md has their formats.
#pragma once

#include "runtime/run/sampling.hpp"

namespace bip {

constexpr std::string_view forced_mark = "forced: sampled against the verdict of the check";

// What is known of a run before it starts.
struct RunRequest {
    const Target& target;
    const RunOptions& options;
    const RunSubject& subject;
};

// It drains the store of draws, replays the logs in `folder`, and writes posterior.nc there.
void write_posterior(const std::filesystem::path& folder, const RunRequest& request, Sampling& sampling,
                     Workers& workers);

// plots.json, and report.html if the options ask for it. They read the store of draws, so they come first.
void write_pictures(const std::filesystem::path& folder, const RunRequest& request, Sampling& sampling,
                    const RunOutcome& outcome);

std::string summary_csv(std::span<const Variable> variables, std::span<const EntrySummary> summaries,
                        bool forced);

// All that is needed to tell whether a later command asks for the same run.
std::string request_json(const RunRequest& request);

std::string solvers_json(const SolverRecord& solvers);

std::string run_json(const RunRequest& request, const Sampling& sampling, const RunOutcome& outcome,
                     const std::vector<std::string>& files);

} // namespace bip
