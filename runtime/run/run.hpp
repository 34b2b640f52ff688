// Sampling a target to the stopping rule, and writing the run folder.
#pragma once

#include "grammar/diagnostic.hpp"
#include "runtime/kernels/target.hpp"
#include "runtime/sketch/sketch.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <filesystem>
#include <map>
#include <stop_token>

namespace bip {

class RoundsMaker;
class SolverRecord;
struct SavedRun;

struct RunOptions {
    std::size_t chains = 4;
    std::size_t threads = 1;
    std::uint64_t seed = 0;
    double ess = 400;                 // the stopping rule, unless `draws` is given
    std::optional<std::size_t> draws; // for each chain
    std::optional<std::size_t> warm_up;
    std::optional<std::filesystem::path> folder; // -o; by default the next free name from the model's
    bool resume = false;                         // go on with the run in `folder`, if it holds one
    std::string (*report_page)(const SavedRun&) = nullptr; // makes report.html
    RoundsMaker* rounds = nullptr; // if not null, it advances the chains, in place of this process's threads
};

// Of the integrals that are not exact.
struct MeshError {
    std::size_t pieces = 0; // of the finest mesh; 0 if there is none
    double error = 0;       // in noise scales
};

// What the folder records beside the draws.
struct RunSubject {
    std::filesystem::path model_path;
    std::string model_text;
    std::vector<std::string> assignments; // each --set
    std::map<std::string, std::string> checksums;
    std::string check_json;
    std::string details_json; // an object, merged into run.json: the model's hash, the choices of sampling
    MeshError meshes;
    bool forced = false; // sampled against the check: every output says so
    double planning_cpu_seconds = 0;
    Sketcher sketcher;                     // without one, the pictures show only the summary's quantiles
    std::shared_ptr<SolverRecord> solvers; // behind its `external` maps; it may be null
};

struct Progress {
    bool warming_up = false;
    std::size_t draws = 0; // for each chain
    double fraction = 0;   // of the whole run, estimated
    std::optional<double> min_ess;
    std::optional<double> seconds_left;
};

struct RunOutcome {
    std::filesystem::path folder;
    std::vector<EntrySummary> summaries; // for the entries of Target::saved, in order
    bool converged = false;
    std::string shortfall;         // if not converged: why it stopped, and which entry is worst
    std::size_t draws = 0;         // kept, for each chain
    std::size_t iterations = 0;    // after warm-up, for each chain
    std::uint64_t divergences = 0; // of all the chains, as they count them
    std::uint64_t not_finite = 0;
    double min_ess = 0;
    double max_r_hat = 0;
    double wall_seconds = 0;
    std::vector<KernelEstimate> estimates;
};

// Refuses at once a folder that the run could not write, or that is not bip's own.
Result<void> check_destination(const RunOptions& options);

// `progress` is called on this thread, between rounds. A stop request ends the run after the current round,
// and what has been drawn is written. A run that fails keeps its rounds for `resume`.
Result<RunOutcome> run(const Target& target, const RunOptions& options, const RunSubject& subject,
                       const std::function<void(const Progress&)>& progress,
                       const std::stop_token& stop = {});

} // namespace bip
