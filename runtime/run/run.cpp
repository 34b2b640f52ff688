#include "runtime/run/run.hpp"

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
    } catch (const std::filesystem::filesystem_error& error) {
        message = fmt::format("cannot use {}: {}", error.path1().string(), error.code().message());
    } catch (const std::bad_alloc&) {
        message = "the run needs more memory than there is";
    } catch (const std::exception& error) {
        message = error.what();
    } catch (...) {
        message = "the run failed, and the model's code gave no cause";
    }
    return std::unexpected(Diagnostic{.message = std::move(message)});
}

} // namespace

Result<void> check_destination(const RunOptions& options, const std::filesystem::path& /*model_path*/) try {
    inspect_folder(options.folder);
    return {};
} catch (...) {
    return current_failure();
}

Result<RunOutcome> run(const Target& target, const RunOptions& options, const RunSubject& subject,
                       const std::function<void(const Progress&)>& progress,
                       const std::stop_token& stop) try {
    const auto start = std::chrono::steady_clock::now();
    const RunRequest request{target, options, subject};
    RunFolder folder(options.folder, subject.model_path);
    const std::filesystem::path staging = folder.staging();
    const Result<Limits> limits = limits_for(target, options, std::filesystem::space(staging).available);
    if (!limits)
        return std::unexpected(limits.error());
    write_text(staging / "log/request.json", request_json(request));

    Workers workers(std::min(options.threads, most_threads));
    Sampling sampling(target, options, *limits, staging, workers);
    RunOutcome outcome = sampling.run(progress, stop);
    outcome.estimates = target.kernel->estimates(sampling.tally().chains);

    write_pictures(staging, request, sampling, outcome);
    write_posterior(staging, request, sampling, workers);
    write_text(staging / "summary.csv", summary_csv(target.saved, outcome.summaries, subject.forced));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    outcome.wall_seconds = subject.planning_cpu_seconds + elapsed.count();
    outcome.folder = folder.path();
    folder.publish(run_json(request, sampling, outcome, folder.staged_files()));
    return outcome;
} catch (...) {
    return current_failure();
}

} // namespace bip
