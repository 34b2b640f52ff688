#include "cli/studies/commands.hpp"

#include "cli/interrupt.hpp"
#include "cli/plot/render.hpp"
#include "cli/progress.hpp"
#include "cli/replace_file.hpp"
#include "cli/studies/findings.hpp"
#include "cli/terminal.hpp"
#include "compiler/fault.hpp"
#include "runtime/cluster/cluster.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

using namespace studies;

Findings findings_of(const Problem& problem, const Certificate& certificate,
                     const StudyArguments& arguments) {
    const Model& model = problem.compilation.model;
    ProgressDisplay display;
    const InterruptScope interrupts(arguments.at_prompt ? SecondInterrupt::is_ignored
                                                        : SecondInterrupt::ends_process);
    const ShowProgress progress = [&](double fraction, std::string_view doing) {
        if (caught_signal() != 0)
            throw Stopped();
        if (!arguments.quiet)
            display.show([&](std::size_t width) { return with_bar(std::string(doing), fraction, width); });
    };
    progress(0, "planning");
    if (arguments.kind == StudyKind::map)
        return mode_findings(model, arguments, progress);

    Effort effort{.threads = arguments.threads, .seed = arguments.seed};
    effort.draws = arguments.draws.value_or(arguments.kind == StudyKind::calibrate ? 64 : effort.draws);
    CalibrationRequest calibration;
    calibration.replicates = arguments.replicates.value_or(calibration.replicates);
    calibration.false_alarm_rate = arguments.false_alarm_rate.value_or(calibration.false_alarm_rate);
    if (arguments.kind == StudyKind::calibrate && arguments.cluster != nullptr)
        arguments.cluster->share(problem, arguments.sampler, effort, calibration);
    Study study = study_of(model, effort, arguments.sampler);
    study.progress = progress;
    if (arguments.kind == StudyKind::calibrate)
        return calibration_findings(study, calibration);
    return (arguments.kind == StudyKind::stability ? stability_findings
                                                   : refinement_findings)(study, arguments, certificate);
}

// The JSON of `map` holds the model's own names, and so nothing else.
void show(Findings findings, const StudyArguments& arguments) {
    if (!arguments.json) {
        const std::string picture =
            findings.figure && !arguments.svg
                ? plot::terminal_text(*findings.figure, plot::screen_of(stdout)) + "\n"
                : "";
        fmt::print("{}\n{}{}", findings.table, picture, findings.conclusion);
    } else {
        if (arguments.kind != StudyKind::map)
            findings.json.update({{"doubts", findings.doubts.reasons}, {"seed", arguments.seed}});
        fmt::print("{}\n", findings.json.dump());
    }
    std::fflush(stdout);
    for (const std::string& reason : findings.doubts.reasons)
        report({.message = reason, .severity = Severity::warning});
    if (!arguments.svg)
        return;
    if (!findings.figure)
        fail("this result has no plot to write");
    if (Result<void> written = replace_file(*arguments.svg, plot::svg_text(*findings.figure)); !written)
        throw Fault(std::move(written.error()));
}

} // namespace

Exit study_command(const ModelArguments& model, const StudyArguments& arguments) {
    std::optional<Problem> problem = open_model(model);
    return problem ? study_problem(*problem, arguments) : Exit::fault;
}

Exit study_problem(Problem& problem, const StudyArguments& arguments) {
    const Sources& sources = problem.request.sources;
    if (arguments.svg && arguments.svg->extension() != ".svg") {
        report({.message = "a plot is written as SVG", .help = "end the file's name in .svg"});
        return Exit::usage;
    }
    const std::optional<Certificate> certificate = certificate_or_report(problem);
    if (!certificate)
        return Exit::fault;
    if (!certificate->admits_sampling() && !arguments.force)
        return refuse_to_sample(*certificate, sources, arguments.at_prompt);
    try {
        Findings findings = findings_of(problem, *certificate, arguments);
        if (!certificate->admits_sampling()) {
            findings.doubts.reasons.emplace_back("made with --force: this may describe no posterior at all");
            if (findings.figure)
                findings.figure->warning = "FORCED: the check does not admit this model";
        }
        const bool has_converged = findings.doubts.has_converged;
        show(std::move(findings), arguments);
        return has_converged ? Exit::done : Exit::not_converged;
    } catch (const Fault& fault) {
        report(fault.diagnostic, sources);
    } catch (const Stopped&) {
        report({.message = "stopped before the study had a result"});
    } catch (const std::runtime_error& error) {
        report({.message = error.what()});
    }
    return Exit::fault;
}

} // namespace bip
