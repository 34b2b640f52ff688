// A finished run, as its folder alone tells of it.
#pragma once

#include "runtime/run/draw_table.hpp"
#include "runtime/run/run.hpp"
#include "runtime/sketch/sketch.hpp"

namespace bip {

// The check, in the words of `bip check --json`.
struct SavedCheck {
    struct Claim {
        std::string claim;
        std::string subject;
        std::string status;
        std::string reason;
    };

    std::string verdict;
    std::vector<Claim> claims;
    std::vector<std::string> assumptions;
};

struct SavedRun {
    RunOptions options;
    RunSubject subject; // without its JSON
    RunOutcome outcome;
    SavedCheck check;
    std::string version;
    std::string model_hash;
    bool prior_only = false;
    std::size_t dropped_observations = 0;
    std::string sampler;
    std::string sampler_reason;
    std::string sampler_description;
    std::size_t warm_up = 0;
    std::size_t thinning = 1;
    double sampling_cpu_seconds = 0;

    std::vector<Variable> variables;
    Sketch sketch;
    std::shared_ptr<const DrawTable> draws; // reading it throws std::runtime_error if its file is damaged

    // A variable's place among all the entries.
    std::size_t first_entry(std::size_t variable) const;
    std::span<const EntrySummary> summaries_of(std::size_t variable) const;
    // With its band filled in.
    Spread spread_of(std::size_t variable) const;
};

// It needs neither the model's file nor its data.
Result<SavedRun> read_run(const std::filesystem::path& folder);

// The chains of several runs, judged together by the strictest of their stopping rules. It refuses runs of
// different models, and a seed that repeats.
Result<RunOutcome> pooled_outcome(std::span<const SavedRun> runs);

} // namespace bip
