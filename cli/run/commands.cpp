#include "cli/run/commands.hpp"

#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "cli/report/commands.hpp"
#include "cli/report/page.hpp"
#include "cli/report/run_text.hpp"
#include "cli/run/resume.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "runtime/cluster/cluster.hpp"
#include "runtime/run/cautions.hpp"
#include "runtime/run/disk_room.hpp"
#include "runtime/run/schedule.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

// Ctrl-C ends the run after this round, with its draws written.
Result<RunOutcome> sample(const PlannedRun& planned, const RunArguments& arguments) {
    ProgressDisplay display;
    std::stop_source stop;
    const auto between_rounds = [&](const Progress& progress) {
        if (caught_signal() != 0)
            stop.request_stop();
        if (!arguments.quiet)
            display.show(
                [&](std::size_t width) { return progress_line(progress, arguments.options, width); });
    };
    const InterruptScope interrupts(arguments.at_prompt ? SecondInterrupt::is_ignored
                                                        : SecondInterrupt::ends_process);
    RunOptions options = arguments.options;
    options.report_page = report_page;
    options.rounds = arguments.cluster;
    if (arguments.cluster != nullptr)
        arguments.cluster->require(planned);
    return run(planned.target, options, planned.subject, between_rounds, stop.get_token());
}

void print_plan(const Problem& problem, const Certificate& certificate, const PlannedRun& planned,
                const RunArguments& arguments) {
    constexpr double large_bytes = 1e8;
    std::string_view verdict = certificate.verdict() == Verdict::well_posed
                                   ? "well-posed"
                                   : "the posterior exists, but not all is proved: see `bip check`";
    if (arguments.choices.prior_only)
        verdict = "the prior is proved to exist; it is sampled without the data";
    if (planned.subject.forced)
        verdict = "FORCED: the check does not admit this model";
    fmt::print("check:   {}\n", verdict);
    for (const Likelihood& likelihood : problem.compilation.model.likelihoods)
        if (likelihood.dropped > 0)
            fmt::print("data:    {} missing observation{} of {} dropped, {} left\n", likelihood.dropped,
                       likelihood.dropped == 1 ? "" : "s", excerpt(likelihood.name),
                       likelihood.data->type.shape.size());
    fmt::print("sampler: {}, because {}\n         {}\n", planned.target.sampler,
               printable(planned.target.reason), planned.target.kernel->description());
    if (const std::optional<std::string> caution = caution_about(planned.subject.meshes))
        fmt::print("meshes:  {}\n", *caution);
    if (const RunSize size = least_size(planned.target, arguments.options); size.bytes >= large_bytes)
        fmt::print("size:    {}\n", size.text);
    std::fflush(stdout);
}

} // namespace

Exit run_command(ModelArguments model, RunArguments arguments) {
    if (const Result<void> found =
            arguments.options.resume ? adopt_earlier_run(model, arguments) : Result<void>();
        !found) {
        report(found.error());
        return Exit::fault;
    }
    std::optional<Problem> problem = open_model(model);
    return problem ? run_problem(*problem, arguments).exit : Exit::fault;
}

RunEnd run_problem(Problem& problem, const RunArguments& arguments) {
    const Sources& sources = problem.request.sources;
    const auto refuse = [&](const Diagnostic& diagnostic) {
        report(diagnostic, sources);
        return RunEnd{};
    };
    if (const Result<void> writable = check_destination(arguments.options); !writable)
        return refuse(writable.error());

    const std::optional<Certificate> found = certificate_or_report(problem);
    if (!found)
        return {};
    const Certificate& certificate = *found;
    if (!arguments.choices.is_admitted(certificate) && !arguments.force)
        return {refuse_to_sample(certificate, sources, arguments.at_prompt)};

    if (const Result<void> fits = check_disk_room(problem.compilation.model, arguments.options); !fits)
        return refuse(fits.error());
    if (arguments.cluster != nullptr)
        arguments.cluster->brief(problem, arguments.choices, arguments.options.threads);
    const Result<PlannedRun> planned = plan_run(problem, certificate, arguments.choices);
    if (!planned)
        return refuse(planned.error());
    if (!arguments.quiet)
        print_plan(problem, certificate, *planned, arguments);
    const Result<RunOutcome> outcome = sample(*planned, arguments);
    if (!outcome)
        return refuse(outcome.error());
    if (!arguments.quiet) {
        fmt::print("{}", summary_text(planned->target.saved, *outcome, {{{&arguments.options, &*outcome}}}));
        show_answer(outcome->folder);
    }
    warn_of(planned->subject, *outcome);
    return {outcome->converged ? Exit::done : Exit::not_converged, *outcome, *planned};
}

} // namespace bip
