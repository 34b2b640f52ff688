#include "cli/run_text.hpp"

#include "grammar/characters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace bip {
namespace {

std::string duration_text(double seconds) {
    if (seconds < 90)
        return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : static_cast<int>(seconds < 10));
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

// Down to a hundredth of the spread, so that normal(1e6, 1) keeps its digits.
std::string figure(double value, double spread) {
    if (std::isnan(value))
        return "-";
    const double ratio = std::abs(value) / spread;
    const int digits = std::isfinite(ratio) && ratio > 1 ? 3 + static_cast<int>(std::log10(ratio)) : 3;
    return fmt::format("{:.{}g}", value, spread > 0 ? std::min(digits, 15) : 6);
}

std::string fixed(double value, int decimals) {
    return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
}

// Rounded down, so that a value under the limit of 1.01 never prints as 1.010.
std::string r_hat_text(double value) {
    return fixed(std::floor(value * 1000) / 1000, 3);
}

using Row = std::array<std::string, 8>;

Row row_of(std::string name, const EntrySummary& entry, bool with_moments) {
    const double spread = entry.q95 - entry.q05;
    const auto moment = [&](double value) { return with_moments ? figure(value, spread) : "-"; };
    return {std::move(name),           figure(entry.q50, spread), figure(entry.q05, spread),
            figure(entry.q95, spread), moment(entry.mean),        moment(entry.sd),
            fixed(entry.ess_bulk, 0),  r_hat_text(entry.r_hat)};
}

// A long variable shows a few evenly spaced entries.
void add_rows(std::vector<Row>& rows, const Variable& variable, std::span<const EntrySummary> entries) {
    constexpr std::size_t most_whole = 8;
    constexpr std::size_t shown_of_long = 5;
    const std::string name = excerpt(variable.name);
    const std::size_t shown = entries.size() <= most_whole ? entries.size() : shown_of_long;
    for (std::size_t i = 0; i < shown; ++i) {
        const std::size_t entry = (2 * i + 1) * entries.size() / (2 * shown);
        std::string label = name;
        if (variable.axes.size() == 2) {
            const std::size_t width = variable.axes.back().coordinates.size();
            label += fmt::format("[{}, {}]", entry / width + 1, entry % width + 1);
        } else if (!variable.axes.empty()) {
            const Axis& axis = variable.axes.front();
            label += axis.name.empty() ? fmt::format("[{}]", entry + 1)
                                       : fmt::format("({:.6g})", axis.coordinates[entry]);
        }
        rows.push_back(row_of(std::move(label), entries[entry], variable.moments_proved));
    }
    if (shown < entries.size())
        rows.push_back({fmt::format("… of {}", entries.size())});
}

std::string table_text(std::span<const Row> rows) {
    const auto characters = [](const std::string& text) {
        return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
    };
    std::array<std::size_t, Row().size()> widths{};
    for (const Row& row : rows)
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], characters(row[column]));
    std::string text;
    for (const Row& row : rows) {
        text += "  " + row.front() + std::string(widths.front() - characters(row.front()), ' ');
        for (std::size_t column = 1; column < row.size(); ++column)
            text += fmt::format("  {:>{}}", row[column], widths[column]);
        text.resize(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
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
    constexpr std::size_t bar = 24;
    if (text.size() + bar + 1 > width)
        return text.substr(0, width);
    const auto done = static_cast<std::size_t>(std::clamp(progress.fraction, 0.0, 1.0) * bar);
    return fmt::format("{:█<{}}{:░<{}} {}", "", done, "", bar - done, text);
}

std::string summary_text(const Target& target, const RunOptions& options, const RunOutcome& outcome) {
    std::vector<Row> rows{{"", "median", "5%", "95%", "mean", "sd", "ESS", "R-hat"}};
    std::span<const EntrySummary> entries = outcome.summaries;
    std::vector<std::string> without_moments;
    for (const Variable& variable : target.saved) {
        add_rows(rows, variable, entries.first(variable.size()));
        entries = entries.subspan(variable.size());
        if (!variable.moments_proved)
            without_moments.push_back(excerpt(variable.name));
    }
    std::string text = "\n" + table_text(rows);
    if (!without_moments.empty())
        text += fmt::format("  Read the medians: the check does not prove a variance for {}.\n",
                            fmt::join(without_moments, ", "));
    for (const KernelEstimate& estimate : outcome.estimates)
        text += fmt::format("\n{}: {:.3f}, with standard error {:.2g}\n", estimate.name, estimate.value,
                            estimate.standard_error);
    text += fmt::format("\n{}: least ESS {}, greatest R-hat {}; {} × {} draws in {}, seed {}\n",
                        outcome.converged ? "converged" : "NOT converged", fixed(outcome.min_ess, 0),
                        r_hat_text(outcome.max_r_hat), options.chains, outcome.draws,
                        duration_text(outcome.wall_seconds), options.seed);
    if (outcome.divergences > 0)
        text +=
            fmt::format("diverged: {} of {} paths, so a narrow part of the posterior may be undersampled\n",
                        outcome.divergences, options.chains * outcome.iterations);
    if (outcome.not_finite > 0)
        text += fmt::format("rejected: {} proposal{} at which the density was not finite\n",
                            outcome.not_finite, outcome.not_finite == 1 ? "" : "s");
    return text + fmt::format("results: {}\n", printable(outcome.folder.string()));
}

} // namespace bip
