#include "cli/report/run_text.hpp"

#include "cli/progress.hpp"
#include "cli/report/numbers.hpp"
#include "cli/report/table.hpp"
#include "cli/terminal.hpp"
#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace bip {
namespace {

using Row = SummaryRow;

std::string table_text(std::span<const Row> rows) {
    TextTable table;
    for (const Row& row : rows)
        table.emplace_back(std::from_range, row);
    return aligned(table);
}

using EntrySummaries = std::function<EntrySummary(std::size_t entry)>;

void add_rows(std::vector<Row>& rows, const Variable& variable, const EntrySummaries& summary_of) {
    const std::vector<std::size_t> shown = entries_shown(variable);
    for (const std::size_t entry : shown)
        rows.push_back(summary_row(variable, entry, summary_of(entry)));
    if (shown.size() < variable.size())
        rows.push_back({fmt::format("… of {}", variable.size())});
}

std::string variables_text(std::span<const Variable> variables, std::span<const EntrySummary> entries) {
    std::vector<Row> rows{summary_heading};
    std::vector<std::string> without_moments;
    for (const Variable& variable : variables) {
        add_rows(rows, variable, [&](std::size_t entry) { return entries[entry]; });
        entries = entries.subspan(variable.size());
        if (!variable.moments_proved)
            without_moments.push_back(excerpt(variable.name));
    }
    std::string text = table_text(rows);
    if (!without_moments.empty())
        text += fmt::format("  Read the medians: the check does not prove a variance for {}.\n",
                            fmt::join(without_moments, ", "));
    return text;
}

} // namespace

std::string progress_line(const Progress& progress, const RunOptions& options, std::size_t width) {
    std::string text =
        progress.warming_up ? "warming up" : fmt::format("{} draws", progress.draws * options.chains);
    if (progress.min_ess && std::isfinite(*progress.min_ess))
        text += fmt::format(", ESS {:.0f}{}", *progress.min_ess,
                            options.draws ? "" : fmt::format(" of {:.0f}", options.ess));
    if (progress.seconds_left)
        text += fmt::format(", {} left", duration_text(*progress.seconds_left));
    return with_bar(text, progress.fraction, width);
}

std::string summary_text(std::span<const Variable> variables, const RunOutcome& outcome,
                         std::span<const RunPart> parts) {
    std::string text = "\n" + variables_text(variables, outcome.summaries);
    for (const KernelEstimate& estimate : outcome.estimates)
        text += fmt::format("\n{}: {:.3f}, with standard error {:.2g}\n", printable(estimate.name),
                            estimate.value, estimate.standard_error);
    std::vector<std::string> sizes;
    std::vector<std::string> folders;
    for (const RunPart& part : parts) {
        sizes.push_back(fmt::format("{} × {}", part.options->chains, part.outcome->draws));
        folders.push_back(printable(part.outcome->folder.string()));
    }
    const auto seeds = parts | std::views::transform([](const RunPart& part) { return part.options->seed; });
    text +=
        fmt::format("\n{}: least ESS {}, greatest R-hat {}; {} draws in {}, seed{} {}\n",
                    outcome.converged ? "converged" : "NOT converged", ess_text(outcome.min_ess),
                    r_hat_text(outcome.max_r_hat), fmt::join(sizes, " + "),
                    duration_text(outcome.wall_seconds), parts.size() > 1 ? "s" : "", fmt::join(seeds, ", "));
    if (outcome.not_finite > 0)
        text += fmt::format("rejected: {} proposal{} at which the density was not finite\n",
                            outcome.not_finite, outcome.not_finite == 1 ? "" : "s");
    return text + fmt::format("results: {}\n", fmt::join(folders, ", "));
}

std::string variable_table(const Variable& variable, const EntrySummaries& summary_of, bool from_chains) {
    std::vector<Row> rows{summary_heading};
    add_rows(rows, variable, summary_of);
    if (!from_chains)
        for (Row& row : rows)
            std::ranges::fill(row | std::views::reverse | std::views::take(2), "");
    return table_text(rows);
}

void warn_of(const RunSubject& subject, const RunOutcome& outcome) {
    for (const std::string& caution : cautions_about(subject, outcome))
        report({.message = caution, .severity = Severity::warning});
}

} // namespace bip
