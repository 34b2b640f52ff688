#include "cli/report/page.hpp"
#include "library/bip.hpp"
#include "library/errors.hpp"
#include "runtime/data/read.hpp"
#include "runtime/equations/externals.hpp"
#include "runtime/problem.hpp"

#include <fmt/core.h>

#include <ranges>

namespace bip {
namespace {

DataFile file_of(const std::string& name, std::span<const double> values, Shape shape) {
    if (values.empty() || shape.size() != values.size())
        throw Error(
            fmt::format("cannot bind {} numbers to `{}` in rows of {}", values.size(), name, shape.columns));
    const auto place = [name](std::size_t entry) { return fmt::format("`{}`, entry {}", name, entry + 1); };
    const std::string bytes(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    return {std::make_shared<const Data>(Numbers{{shape, {std::from_range, values}}, place}),
            hexadecimal(hash_of(fmt::format("{} {} {}", shape.rank, shape.columns, bytes)))};
}

Certificate certificate_of(Problem& problem) {
    auto certificate = certify(problem);
    if (!certificate)
        throw Error(rendered(certificate.error(), problem.request.sources));
    return *std::move(certificate);
}

} // namespace

// Bound data are files that the host holds in memory, so they take the path of any other data.
struct InverseProblem::State {
    std::filesystem::path path;
    std::string text;
    std::map<std::string, std::string> assignments; // NAME=EXPR, by name
    std::map<std::string, DataFile> files;
    Externals externals{.hosts = std::vector<std::string>()};

    void bind(const std::string& name, DataFile file) {
        files["memory:" + name] = std::move(file);
        assignments[name] = fmt::format("{0}=read(\"memory:{0}\")", name);
    }

    Problem compiled(const Externals& allowed, std::span<const std::string> questions = {}) const {
        RuntimeHost host(path.parent_path(), std::make_shared<const Externals>(allowed.hosts, allowed.maps));
        for (const auto& [name, file] : files)
            host.provide(name, file);
        const std::vector<std::string> texts(std::from_range, std::views::values(assignments));
        Problem problem = compile_problem(path, text, texts, questions, std::move(host));
        if (!problem.compilation.diagnostics.empty())
            throw Error(rendered(problem.compilation.diagnostics, problem.request.sources));
        return problem;
    }
};

InverseProblem InverseProblem::from_file(const std::filesystem::path& path) {
    return from_text(or_throw(read_bytes(path)), path);
}

InverseProblem InverseProblem::from_text(std::string text, const std::filesystem::path& path) {
    return InverseProblem(std::make_shared<const State>(path, std::move(text)));
}

InverseProblem::State& InverseProblem::edit() {
    const auto copy = std::make_shared<State>(*state_);
    state_ = copy;
    return *copy;
}

void InverseProblem::set(const std::string& name, const std::string& expression) {
    edit().assignments[name] = name + "=" + expression;
}

void InverseProblem::bind(const std::string& name, std::span<const double> vector) {
    edit().bind(name, file_of(name, vector, Shape::vector(vector.size())));
}

void InverseProblem::bind(const std::string& name, std::span<const double> rows, std::size_t columns) {
    edit().bind(name, file_of(name, rows, Shape::matrix(rows.size() / std::max(columns, 1UZ), columns)));
}

void InverseProblem::bind_table(const std::string& name,
                                const std::map<std::string, std::vector<double>>& columns) {
    Table table;
    std::string checksums;
    for (const auto& [column, values] : columns) {
        const DataFile file =
            file_of(fmt::format("{}.{}", name, column), values, Shape::vector(values.size()));
        table.entries.emplace_back(column, file.data);
        checksums += column + file.checksum;
    }
    edit().bind(name, {std::make_shared<const Data>(std::move(table)), hexadecimal(hash_of(checksums))});
}

void InverseProblem::supply(const std::string& name, Map map, Gradient gradient) {
    edit().externals.maps[name] = {std::move(map), std::move(gradient)};
}

void InverseProblem::allow_host(const std::string& host) {
    edit().externals.hosts->push_back(host);
}

std::vector<double> InverseProblem::evaluate(const std::string& expression) const {
    Problem problem = state_->compiled(state_->externals, {&expression, 1});
    return or_throw(problem.host.value(problem.compilation.answers.front()), problem.request.sources).values;
}

CheckResult InverseProblem::check() const {
    Problem problem = state_->compiled({.maps = state_->externals.maps});
    const Certificate certificate = certificate_of(problem);
    const Sources& sources = problem.request.sources;
    return {certificate.verdict() == Verdict::well_posed, certificate.admits_sampling(),
            rendered(certificate.findings, sources) + certificate_text(certificate, sources, false),
            certificate_json(certificate, sources)};
}

RunResult InverseProblem::run(const RunSettings& settings) const {
    Problem problem = state_->compiled(state_->externals);
    const Sources& sources = problem.request.sources;
    const Certificate certificate = certificate_of(problem);
    const SamplingChoices choices{settings.sampler, settings.prior, settings.starts};
    if (!choices.is_admitted(certificate) && !settings.force)
        throw Error(rendered(certificate.findings, sources) +
                    "the check does not admit this model, so it is not sampled");
    const PlannedRun planned = or_throw(plan_run(problem, certificate, choices), sources);
    const RunOptions options{.chains = settings.chains,
                             .threads = settings.threads,
                             .seed = settings.seed,
                             .ess = settings.ess,
                             .draws = settings.draws,
                             .warm_up = settings.warm_up,
                             .folder = settings.folder,
                             .resume = settings.resume,
                             .report_page = report_page};
    std::stop_source stop;
    const auto between_rounds = [&](const Progress& progress) {
        if (settings.progress && !settings.progress(progress.fraction))
            stop.request_stop();
    };
    return RunResult(
        or_throw(bip::run(planned.target, options, planned.subject, between_rounds, stop.get_token()),
                 sources)
            .folder);
}

} // namespace bip
