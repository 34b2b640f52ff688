#include "runtime/problem.hpp"

#include "compiler/check/faults.hpp"
#include "runtime/equations/externals.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/run/workers.hpp"
#include "runtime/sketch/sketcher.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace bip {
namespace {

std::string outline_of(const Plan& plan) {
    return fmt::format("`{}` on {} numbers at mesh level {} ({})", plan.target.sampler,
                       plan.target.state_size, plan.model->discretiser->quadrature.level,
                       plan.target.kernel->description());
}

std::string details_of(const Model& model, const SamplingChoices& choices, const std::string& outline) {
    nlohmann::ordered_json details;
    details["model_hash"] = model_hash(model);
    details["plan_hash"] = hexadecimal(hash_of(outline));
    details["prior_only"] = choices.prior_only;
    details["sampler_asked"] = choices.sampler.value_or("");
    details["init"] = choices.starts;
    std::size_t dropped = 0;
    for (const Likelihood& likelihood : model.likelihoods)
        dropped += likelihood.dropped;
    details["dropped_observations"] = dropped;
    return details.dump();
}

Certificate certificate_of_prior(Problem& problem) {
    Model model = problem.compilation.model;
    model.likelihoods.clear();
    return check(model, problem.request, problem.host);
}

void mark_moments(Variable& variable, const Certificate& certificate) {
    variable.lacks_mean = certificate.each_entry_lacks(ClaimKind::mean, variable.name);
    variable.lacks_variance =
        variable.lacks_mean || certificate.each_entry_lacks(ClaimKind::variance, variable.name);
    variable.moments_proved = certificate.status(ClaimKind::variance, variable.name) == Status::proved;
}

// A start is read as the value that --set would pin the unknown to.
Result<std::vector<GivenStart>> starts_of(Problem& problem, std::span<const std::string> texts) {
    std::vector<GivenStart> starts;
    if (texts.empty())
        return starts;
    Request pinned = problem.request;
    for (const std::string& text : texts) {
        pinned.add_assignment(text);
        pinned.sources.back().name = "--init";
        std::string name = text.substr(0, text.find('='));
        std::erase(name, ' ');
        const Span span{pinned.assignments.back(), 0, static_cast<std::uint32_t>(text.size())};
        starts.push_back({.unknown = std::move(name), .span = span});
    }
    problem.request.sources = pinned.sources;
    for (const GivenStart& start : starts)
        if (!std::ranges::contains(problem.compilation.model.priors, start.unknown, &Prior::name))
            return std::unexpected(Diagnostic{
                .message = "--init takes an unknown and its value, as NAME=EXPR", .span = start.span});
    const Compilation compiled = compile(pinned, problem.host);
    if (!compiled.diagnostics.empty())
        return std::unexpected(compiled.diagnostics.front());
    for (GivenStart& start : starts)
        start.value = std::ranges::find(compiled.model.definitions, start.unknown, &Named::name)->value;
    return starts;
}

} // namespace

std::vector<std::string> Problem::assignments() const {
    std::vector<std::string> texts;
    texts.reserve(request.assignments.size());
    for (const std::uint32_t source : request.assignments)
        texts.push_back(request.sources[source].text);
    return texts;
}

std::string model_hash(const Model& model) {
    std::string parts;
    const auto add = [&](const NodeRef& node) { parts += hexadecimal(node ? node->hash : Hash{}); };
    for (const Prior& prior : model.priors)
        add(prior.unknown);
    for (const Likelihood& likelihood : model.likelihoods)
        for (const NodeRef& node : {likelihood.data, likelihood.location, likelihood.scale, likelihood.law})
            add(node);
    for (const Named& report : model.reports)
        add(report.value);
    return hexadecimal(hash_of(parts));
}

Problem compile_problem(const std::filesystem::path& path, std::string text,
                        std::span<const std::string> assignments, std::span<const std::string> questions,
                        std::optional<RuntimeHost> host) {
    Problem problem{path, Request::of_model(path.string(), std::move(text)),
                    host ? *std::move(host) : RuntimeHost(path.parent_path())};
    for (const std::string& assignment : assignments)
        problem.request.add_assignment(assignment);
    for (const std::string& question : questions)
        problem.request.add_question(question);
    problem.compilation = compile(problem.request, problem.host);
    return problem;
}

std::expected<Certificate, Diagnostics> certify(Problem& problem) {
    if (problem.compilation.model.priors.empty())
        return std::unexpected(
            Diagnostics{{.message = problem.request.sources.front().name + " has no unknowns",
                         .help = "add one, as in `prior u ~ normal(0, 1)`"}});
    Certificate certificate = problem.certificate();
    if (Diagnostics faults = faults_in(certificate); !faults.empty())
        return std::unexpected(std::move(faults));
    return certificate;
}

Result<PlannedRun> plan_run(Problem& problem, const Certificate& certificate,
                            const SamplingChoices& choices) {
    const double start = process_cpu_seconds();
    const Model& model = problem.compilation.model;
    const Sources& sources = problem.request.sources;
    const std::shared_ptr<const Externals> externals = problem.host.externals();
    const std::shared_ptr<SolverRecord> solvers = externals ? externals->record : nullptr;
    if (solvers)
        solvers->restart({});
    Result<Plan> planned = starts_of(problem, choices.starts).and_then([&](std::vector<GivenStart> starts) {
        return plan(model, {choices.sampler, choices.prior_only, std::move(starts)});
    });
    if (!planned)
        return std::unexpected(std::move(planned.error()));
    const double seconds = process_cpu_seconds() - start;

    const Certificate of_draws = choices.prior_only ? certificate_of_prior(problem) : certificate;
    for (Variable& variable : planned->target.saved)
        mark_moments(variable, of_draws);
    const std::string outline = outline_of(*planned);
    RunSubject subject{.model_path = problem.path,
                       .model_text = sources.front().text,
                       .assignments = problem.assignments(),
                       .checksums = model.checksums,
                       .check_json = certificate_json(certificate, sources),
                       .details_json = details_of(model, choices, outline),
                       .meshes = {planned->finest_mesh, planned->quadrature_error},
                       .forced = !choices.is_admitted(certificate),
                       .planning_cpu_seconds = seconds,
                       .sketcher = sketcher_of(problem.request, problem.host, model, planned->model),
                       .solvers = solvers};
    return PlannedRun{std::move(planned->target), std::move(subject), planned->model, outline};
}

} // namespace bip
