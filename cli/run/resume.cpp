#include "cli/run/resume.hpp"

#include "cli/terminal.hpp"
#include "grammar/characters.hpp"
#include "runtime/data/read.hpp"
#include "runtime/run/earlier_run.hpp"

#include <fmt/core.h>

namespace bip {

Result<void> adopt_earlier_run(ModelArguments& model, RunArguments& arguments) {
    RunOptions& options = arguments.options;
    const Result<std::vector<EarlierRun>> runs = earlier_runs(options.folder, model.path);
    if (!runs)
        return std::unexpected(runs.error());
    if (runs->empty()) {
        report({.message = "there is no run to resume, so a new one starts", .severity = Severity::warning});
        return {};
    }
    const auto is_given = [&](std::string_view flag) { return std::ranges::contains(arguments.given, flag); };

    // The newest that fits what was typed, or else the newest: the run then says what differs.
    const std::string text = read_bytes(model.path).value_or("");
    const EarlierRun& run = *std::ranges::max_element(*runs, {}, [&](const EarlierRun& one) {
        return std::pair((model.assignments.empty() || model.assignments == one.assignments) &&
                             (!is_given("--seed") || options.seed == one.options.seed),
                         one.model_text == text);
    });
    const auto inherit = [&](std::string_view flag, auto& value, const auto& earlier) {
        if (!is_given(flag))
            value = earlier;
    };
    options.folder = run.options.folder;
    inherit("--set", model.assignments, run.assignments);
    inherit("--seed", options.seed, run.options.seed);
    inherit("--chains", options.chains, run.options.chains);
    inherit("--warmup", options.warm_up, run.options.warm_up);
    inherit("--sampler", arguments.choices.sampler, run.sampler);
    inherit("--prior", arguments.choices.prior_only, run.prior_only);
    inherit("--init", arguments.choices.starts, run.starts);
    inherit("--force", arguments.force, run.forced);
    inherit("--ess", options.ess, run.options.ess);
    if (!is_given("--ess"))
        inherit("--draws", options.draws, run.options.draws);
    if (!arguments.quiet)
        fmt::print("resume:  {}\n", printable(options.folder->string()));
    return {};
}

} // namespace bip
