#include "cli/commands.hpp"

#include "cli/terminal.hpp"
#include "runtime/data/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip {

std::optional<Problem> open_model(const ModelArguments& model, std::span<const std::string> questions) {
    Result<std::string> text = read_bytes(model.path);
    if (!text) {
        report(text.error());
        return std::nullopt;
    }
    Problem problem = compile_problem(
        model.path, *std::move(text), model.assignments, questions,
        model.connects ? std::optional(RuntimeHost::connected(model.path.parent_path(), model.hosts))
                       : std::nullopt);
    report_all(problem.compilation.diagnostics, problem.request.sources);
    return problem.compilation.diagnostics.empty() ? std::optional(std::move(problem)) : std::nullopt;
}

Exit exit_of(Verdict verdict) {
    if (verdict == Verdict::ill_posed)
        return Exit::ill_posed;
    return verdict == Verdict::well_posed ? Exit::done : Exit::unproved;
}

std::optional<Certificate> certificate_or_report(Problem& problem) {
    std::expected<Certificate, Diagnostics> certificate = certify(problem);
    if (certificate)
        return *std::move(certificate);
    report_all(certificate.error(), problem.request.sources);
    return std::nullopt;
}

Exit refuse_to_sample(const Certificate& certificate, const Sources& sources, bool at_prompt) {
    report_all(certificate.findings, sources);
    const bool refuted = certificate.verdict() == Verdict::ill_posed;
    report({.message = refuted ? "the model is ill-posed, so it is not sampled"
                               : "the posterior is not proved to exist, so it is not sampled",
            .help = fmt::format("`{}` gives the reasons; `--force` samples anyway, and marks the outputs",
                                at_prompt ? ":explain" : "bip check --explain")});
    return exit_of(certificate.verdict());
}

Exit check_command(ModelArguments model, const CheckArguments& arguments) {
    model.connects = false;
    std::optional<Problem> problem = open_model(model);
    return problem ? check_problem(*problem, arguments) : Exit::fault;
}

Exit check_problem(Problem& problem, const CheckArguments& arguments) {
    if (arguments.ir) {
        fmt::print("{}", print_ir(problem.compilation.model));
        return Exit::done;
    }
    const Sources& sources = problem.request.sources;
    const std::optional<Certificate> found = certificate_or_report(problem);
    if (!found)
        return Exit::fault;
    const Certificate& certificate = *found;
    if (arguments.json) {
        fmt::print("{}\n", certificate_json(certificate, sources));
    } else {
        report_all(certificate.findings, sources);
        fmt::print("{}", certificate_text(certificate, sources, arguments.explain));
    }
    const bool met = std::ranges::all_of(
        arguments.required, [&](ClaimKind claim) { return certificate.status(claim) == Status::proved; });
    return certificate.verdict() == Verdict::well_posed && !met ? Exit::unproved
                                                                : exit_of(certificate.verdict());
}

Exit eval_command(const ModelArguments& model, const std::string& expression) {
    std::optional<Problem> problem = open_model(model, {&expression, 1});
    if (!problem)
        return Exit::fault;
    Result<Array> array = problem->host.value(problem->compilation.answers.front());
    if (!array) {
        report(array.error(), problem->request.sources);
        return Exit::fault;
    }
    // The sign of a NaN means nothing.
    std::ranges::replace_if(array->values, [](double value) { return std::isnan(value); }, NAN);
    const std::size_t columns = array->shape.columns;
    for (std::size_t row = 0; row < array->shape.rows; ++row)
        fmt::print("{}\n", fmt::join(std::span(array->values).subspan(row * columns, columns), ","));
    return Exit::done;
}

} // namespace bip
