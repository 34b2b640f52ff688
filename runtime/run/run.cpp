#include "runtime/run/run.hpp"

#include "compiler/fault.hpp"
#include "runtime/equations/solver_record.hpp"
#include "runtime/run/cautions.hpp"
#include "runtime/run/earlier_run.hpp"
#include "runtime/run/folder.hpp"
#include "runtime/run/outputs.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

constexpr std::size_t most_threads = 1024;

// Call it in a handler.
std::unexpected<Diagnostic> current_failure() {
    std::string message;
    try {
        throw;
    } catch (const Fault& fault) {
        return std::unexpected(fault.diagnostic);
    } catch (const std::filesystem::filesystem_error& error) {
        message = fmt::format("cannot use {}: {}", error.path1().string(), error.code().message());
    } catch (const std::bad_alloc&) {
        message = "the run needs more memory than there is";
    } catch (const std::exception& error) {
        message = error.what();
    } catch (...) {
        message = "the run failed, and the model's code gave no cause";
    }
    return refusal(std::move(message));
}

// Unfinished logs count as free space: they are cleared, or are part of this run's size.
Limits stage(RunFolder& folder, const RunRequest& request) {
    const std::optional<std::filesystem::path> earlier =
        request.options.resume ? latest_request(folder.path()) : std::nullopt;
    if (earlier) {
        // The solvers come first, since another solver can also lead to another plan.
        if (request.subject.solvers)
            require_same_solvers(folder.path(), earlier->parent_path().parent_path() / solvers_name,
                                 *request.subject.solvers);
        require_same_run(folder.path(), *earlier, request_json(request));
    } else if (request.options.resume && std::filesystem::exists(folder.path() / "run.json")) {
        fail(fmt::format("cannot resume the run in {}: its log folder is missing", folder.path().string()));
    }
    const Result<Limits> limits =
        limits_for(request.target, request.options,
                   std::filesystem::space(folder.path()).available + folder.staged_bytes());
    if (!limits)
        throw Fault(limits.error());
    earlier ? folder.stage_latest_logs() : folder.stage_afresh();
    return *limits;
}

RunOutcome sample_into(RunFolder& folder, const RunRequest& request,
                       const std::function<void(const Progress&)>& progress, const std::stop_token& stop) {
    const auto start = std::chrono::steady_clock::now();
    const auto& [target, options, subject] = request;
    const Limits limits = stage(folder, request);
    const std::filesystem::path staging = folder.staging();
    Workers workers(std::min(options.threads, most_threads));
    Sampling sampling(target, options, limits, staging, workers);
    write_text(staging / request_name, request_json(request));

    std::size_t answers_written = 0;
    const auto between_rounds = [&](const Progress& now) {
        if (subject.solvers && subject.solvers->size() > answers_written) {
            answers_written = subject.solvers->size();
            write_text(staging / solvers_name, solvers_json(*subject.solvers));
        }
        if (now.fraction > 0)
            folder.keep_logs();
        if (progress)
            progress(now);
    };
    RunOutcome outcome = sampling.run(between_rounds, stop);
    judge_meshes(subject.meshes, outcome);
    outcome.estimates = target.kernel->estimates(sampling.tally().chains);

    write_pictures(staging, request, sampling, outcome);
    write_posterior(staging, request, sampling, workers);
    write_text(staging / "summary.csv", summary_csv(target.saved, outcome.summaries, subject.forced));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    outcome.wall_seconds = subject.planning_cpu_seconds + elapsed.count();
    outcome.folder = folder.path();
    folder.publish(run_json(request, sampling, outcome, folder.staged_files()));
    return outcome;
}

} // namespace

Result<void> check_destination(const RunOptions& options) try {
    inspect_folder(options.folder);
    return {};
} catch (...) {
    return current_failure();
}

Result<RunOutcome> run(const Target& target, const RunOptions& options, const RunSubject& subject,
                       const std::function<void(const Progress&)>& progress, const std::stop_token& stop) {
    std::optional<RunFolder> folder;
    try {
        return sample_into(folder.emplace(options.folder, subject.model_path), {target, options, subject},
                           progress, stop);
    } catch (...) {
        std::unexpected<Diagnostic> failure = current_failure();
        if (folder && folder->keeps_logs())
            failure.error().notes.push_back(
                fmt::format("the rounds so far are kept in {}, for `--resume`", folder->path().string()));
        return failure;
    }
}

} // namespace bip
