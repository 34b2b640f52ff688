#include "tests/support/model_text.hpp"

#include <cmath>

namespace bip::testing {
namespace {

std::string rendered(const Problem& problem) {
    std::string text;
    for (const Diagnostic& diagnostic : problem.compilation.diagnostics)
        text += render(diagnostic, problem.request.sources);
    return text;
}

} // namespace

Problem compiled(const std::string& model, const std::vector<std::string>& assignments,
                 const std::vector<std::string>& questions, const std::filesystem::path& folder) {
    Problem problem = compile_problem(folder / "m.bip", model, assignments, questions);
    if (!problem.compilation.diagnostics.empty())
        throw std::runtime_error(rendered(problem));
    return problem;
}

std::vector<double> evaluated(const std::string& expression, const std::string& model,
                              const std::vector<std::string>& assignments) {
    Problem problem = compiled(model, assignments, {expression});
    const Result<Array> array = problem.host.value(problem.compilation.answers.front());
    if (!array)
        throw std::runtime_error(render(array.error(), problem.request.sources));
    return array->values;
}

std::string faults_of(const std::string& model, const std::string& expression,
                      const std::filesystem::path& folder) {
    Problem problem = compile_problem(folder / "m.bip", model, {}, {&expression, 1});
    if (!problem.compilation.diagnostics.empty())
        return rendered(problem);
    const Result<Array> array = problem.host.value(problem.compilation.answers.front());
    return array ? "" : render(array.error(), problem.request.sources);
}

double distance(std::span<const double> first, std::span<const double> second) {
    double largest = first.size() == second.size() ? 0 : INFINITY;
    for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i)
        largest =
            std::isnan(first[i] - second[i]) ? INFINITY : std::max(largest, std::abs(first[i] - second[i]));
    return largest;
}

} // namespace bip::testing
