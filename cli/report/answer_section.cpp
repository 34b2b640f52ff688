// The page's first two sections: what the run says of the unknowns, and how well that fits the data.
#include "cli/plot/builders.hpp"
#include "cli/report/numbers.hpp"
#include "cli/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace bip {
namespace {

constexpr std::size_t most_wide_figures = 8;
constexpr std::size_t most_numbers = 40;

std::string left_out(std::span<const std::string> names) {
    if (names.empty())
        return {};
    return fmt::format("<p class=\"aside\">Not drawn here: {}. <code>bip plot</code> draws them.</p>\n",
                       fmt::join(names | std::views::transform(code), ", "));
}

std::string array_caption(const SavedRun& run, std::size_t variable) {
    const std::string name = code(run.variables[variable].name);
    if (is_indicator(run, variable))
        return fmt::format("The probability that {} is 1.", name);
    if (const Spread& spread = run.sketch.spreads[variable]; spread.places.is_image())
        return fmt::format(
            "The {} of {}: its median at each place, and the width of the interval that holds 90% "
            "of the draws there.{}",
            run.prior_only ? "prior" : "posterior", name,
            spread.draws.empty() ? "" : " The two draws have the median's colour scale.");
    const bool is_field = !run.sketch.spreads[variable].draws.empty();
    const char* entries =
        run.variables[variable].axes.size() == 2 ? "of each entry, row by row" : "of each entry";
    return fmt::format("The {} of {}: the median {}, and the intervals that hold 50% and 90% of the draws.",
                       run.prior_only ? "prior" : "posterior", name, is_field ? "at each place" : entries);
}

// Each number, then the entries of short vectors.
std::vector<Entry> entries_to_list(const SavedRun& run, const Selection& all) {
    std::vector<Entry> entries = all.numbers;
    for (const std::size_t variable : all.arrays)
        if (const std::vector<std::size_t> shown = entries_shown(run.variables[variable]);
            shown.size() == run.variables[variable].size())
            for (const std::size_t index : shown)
                entries.emplace_back(variable, index);
    return entries;
}

std::string numbers_table(const SavedRun& run, std::span<const Entry> entries) {
    if (entries.empty())
        return {};
    constexpr std::size_t estimates = 6; // the columns before the diagnostics
    const bool simulated =
        std::ranges::any_of(entries, [&](Entry entry) { return true_value(run, entry).has_value(); });
    const auto row_html = [&](SummaryRow row, std::string truth, bool is_heading) {
        row[estimates] = std::move(truth);
        return table_row(std::span(row).first(estimates + (simulated ? 1 : 0)), is_heading);
    };
    std::string rows = row_html(summary_heading, "truth", true);
    std::vector<std::string> unproved;
    for (const Entry entry : entries | std::views::take(most_numbers)) {
        const Variable& variable = run.variables[entry.variable];
        const EntrySummary& summary = run.summaries_of(entry.variable)[entry.index];
        rows += row_html(
            summary_row(variable, entry.index, summary),
            number_text(true_value(run, entry).value_or(EntrySummary::none), summary.q95 - summary.q05),
            false);
        if (!variable.moments_proved && entry.index == 0)
            unproved.push_back(code(variable.name));
    }
    std::string html = table(rows);
    if (entries.size() > most_numbers)
        html += fmt::format("<p class=\"aside\">summary.csv has the other {}.</p>\n",
                            entries.size() - most_numbers);
    if (!unproved.empty())
        html += fmt::format(
            "<p class=\"aside\">Read the medians: the check does not prove a variance for {}, so a mean "
            "or sd of the draws may never settle.</p>\n",
            fmt::join(unproved, ", "));
    return html;
}

std::string coverage_text(const Fit& fit, bool prior_only) {
    if (fit.new_data.q50.empty())
        return {};
    std::size_t inside = 0;
    for (const auto [datum, low, high] : std::views::zip(fit.data, fit.new_data.q05, fit.new_data.q95))
        inside += static_cast<std::size_t>(low <= datum && datum <= high);
    const auto count = static_cast<double>(fit.data.size());
    // Three binomial standard errors, and a little for the band's own error.
    const bool too_few = static_cast<double>(inside) / count < 0.88 - 0.9 / std::sqrt(count);
    return fmt::format(
        " Of these {} data, {} ({:.0f}%) lie {}where 90% of new data would.{}", fit.data.size(), inside,
        100 * static_cast<double>(inside) / count, fit.places.is_image() ? "" : "in the grey band, ",
        too_few && !prior_only
            ? " <strong>That is too few: the noise may be larger than the model allows, or the model may "
              "miss something in the data.</strong>"
            : "");
}

plot::Figure fit_figure(const Fit& fit, bool with_residuals) {
    if (fit.places.is_image()) {
        plot::Figure figure = plot::image_fit_figure(fit);
        if (with_residuals && !fit.median().empty())
            figure.panels.append_range(plot::image_residual_figure(fit).panels);
        return figure;
    }
    plot::Figure figure{.panels = {plot::fit_panel(fit)}, .aspect = 0.32};
    if (with_residuals) {
        figure.panels.front().x.label.clear();
        figure.panels.push_back(plot::residual_panel(fit));
    }
    return figure;
}

} // namespace

std::string answer_section(const SavedRun& run) {
    const Selection all = everything_in(run);
    std::string html;
    std::vector<std::string> others;
    for (const auto [place, variable] : std::views::enumerate(all.arrays)) {
        if (std::cmp_less(place, most_wide_figures))
            html += figure_html(figures_of(run, {.arrays = {variable}}, PlotKind::field).front().figure,
                                array_caption(run, variable));
        else
            others.push_back(run.variables[variable].name);
    }
    html += left_out(others) + numbers_table(run, entries_to_list(run, all));

    const Selection numbers{.numbers = all.numbers};
    const bool pairs_fit = all.numbers.size() > 2 && all.numbers.size() <= 4;
    for (const RunFigure& drawn :
         figures_of(run, numbers, pairs_fit ? PlotKind::pairs : PlotKind::histogram)) {
        const char* caption = drawn.figure.panels.size() < all.numbers.size()
                                  ? "The draws of the first few numbers."
                                  : "The draws of each number.";
        html +=
            figure_html(drawn.figure, pairs_fit ? "The draws of each number, and of each pair." : caption);
    }
    return section(run.prior_only ? "The prior" : "The answer", html);
}

std::string data_section(const SavedRun& run) {
    std::string html;
    for (const Fit& fit : run.sketch.fits | std::views::take(most_wide_figures)) {
        html += figure_html(fit_figure(fit, !run.prior_only),
                            fmt::format("The data {} and what the {} predicts{}.{}", code(fit.name),
                                        run.prior_only ? "prior" : "posterior",
                                        run.prior_only ? "" : "; below, the data less the median prediction",
                                        coverage_text(fit, run.prior_only)));
    }
    html += left_out(run.sketch.fits | std::views::drop(most_wide_figures) |
                     std::views::transform(&Fit::name) | std::ranges::to<std::vector>());
    if (run.dropped_observations > 0)
        html += fmt::format("<p class=\"aside\">Missing observations dropped: {}.</p>\n",
                            run.dropped_observations);
    for (const KernelEstimate& estimate : run.outcome.estimates)
        html += fmt::format(
            "<p>{} is {:.3f}, with a standard error of {:.2g}.{}</p>\n", code(estimate.name), estimate.value,
            estimate.standard_error,
            estimate.name == "log_evidence"
                ? " Between two models of the same data, its difference is the log of their Bayes factor."
                : "");
    return section("The data", html);
}

} // namespace bip
