#include "cli/report/run_figures.hpp"

#include "cli/plot/builders.hpp"
#include "cli/report/numbers.hpp"
#include "runtime/run/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip {
namespace {

constexpr std::size_t most_histograms = 12;
constexpr std::size_t most_paired = 5;
constexpr std::size_t most_traces = 6;

plot::Sample sample_of(const SavedRun& run, Entry entry) {
    const Variable& variable = run.variables[entry.variable];
    plot::Sample sample{entry_label(variable, entry.index),
                        std::vector<double>(run.draws->chains() * run.draws->draws()), run.draws->chains()};
    run.draws->read_entries(run.first_entry(entry.variable) + entry.index, sample.values);
    sample.truth = true_value(run, entry);
    return sample;
}

std::vector<plot::Sample> samples_of(const SavedRun& run, const Selection& selection,
                                     std::vector<Entry> entries, std::size_t most) {
    if (!selection.is_named)
        entries.resize(std::min(entries.size(), most));
    return entries | std::views::transform([&](Entry entry) { return sample_of(run, entry); }) |
           std::ranges::to<std::vector>();
}

std::vector<Entry> entries_to_compare(const SavedRun& run, const Selection& selection, std::size_t fewest) {
    std::vector<Entry> entries = selection.numbers;
    if (selection.is_named || entries.size() < fewest)
        for (const std::size_t variable : selection.arrays)
            for (const std::size_t index : entries_shown(run.variables[variable]))
                entries.emplace_back(variable, index);
    return entries;
}

std::vector<Entry> entries_to_diagnose(const SavedRun& run, const Selection& selection) {
    if (!selection.is_named)
        return slowest_entries(run, most_traces);
    std::vector<Entry> entries = selection.numbers;
    for (const std::size_t variable : selection.arrays) {
        const std::vector<std::size_t> shown = entries_shown(run.variables[variable]);
        if (shown.size() < run.variables[variable].size())
            entries.push_back(slowest_entry(run, variable));
        else
            for (const std::size_t index : shown)
                entries.emplace_back(variable, index);
    }
    return entries;
}

plot::Figure array_figure(const SavedRun& run, std::size_t variable) {
    const std::string& name = run.variables[variable].name;
    const Spread spread = run.spread_of(variable);
    const bool is_image = spread.places.is_image();
    if (!is_indicator(run, variable))
        return is_image ? plot::image_spread_figure(name, spread)
                        : plot::figure_of(plot::spread_panel(name, spread));
    Curve chances{run.variables[variable].axes.front().name.empty() ? spread.places
                                                                    : saved_places(run.variables[variable])};
    for (const EntrySummary& summary : run.summaries_of(variable))
        chances.values.push_back(summary.mean);
    return is_image ? plot::image_chance_figure(name, chances, spread)
                    : plot::figure_of(plot::chance_panel(name, chances, spread.truth));
}

plot::Figure data_figure(const Fit& fit, PlotKind kind) {
    if (fit.places.is_image())
        return kind == PlotKind::fit ? plot::image_fit_figure(fit) : plot::image_residual_figure(fit);
    return plot::figure_of(kind == PlotKind::fit ? plot::fit_panel(fit) : plot::residual_panel(fit));
}

std::vector<RunFigure> grid(const std::vector<plot::Sample>& samples, PlotKind kind,
                            plot::Panel (*panel_of)(const plot::Sample&)) {
    if (samples.empty())
        return {};
    return {{samples.size() == 1 ? samples.front().name : "", kind,
             plot::grid_of(samples | std::views::transform(panel_of) | std::ranges::to<std::vector>())}};
}

std::vector<RunFigure> unmarked_figures(const SavedRun& run, const Selection& selection, PlotKind kind) {
    std::vector<RunFigure> figures;
    switch (kind) {
    case PlotKind::field:
        for (const std::size_t variable : selection.arrays)
            figures.emplace_back(run.variables[variable].name, kind, array_figure(run, variable));
        break;
    case PlotKind::fit:
    case PlotKind::residuals:
        for (const std::size_t index : selection.fits)
            figures.emplace_back(run.sketch.fits[index].name, kind,
                                 data_figure(run.sketch.fits[index], kind));
        break;
    case PlotKind::histogram:
        return grid(samples_of(run, selection, entries_to_compare(run, selection, 1), most_histograms), kind,
                    [](const plot::Sample& sample) { return plot::histogram_panel({&sample, 1}); });
    case PlotKind::pairs:
        if (const auto samples =
                samples_of(run, selection, entries_to_compare(run, selection, 2), most_paired);
            samples.size() > 1)
            figures.emplace_back("", kind, plot::pair_figure(samples));
        break;
    case PlotKind::trace:
    case PlotKind::rank:
        return grid(samples_of(run, selection, entries_to_diagnose(run, selection), most_traces), kind,
                    kind == PlotKind::trace ? plot::trace_panel : plot::rank_panel);
    }
    return figures;
}

} // namespace

std::vector<RunFigure> figures_of(const SavedRun& run, const Selection& selection, PlotKind kind) {
    std::vector<RunFigure> figures = unmarked_figures(run, selection, kind);
    for (RunFigure& drawn : figures)
        drawn.figure.warning = run.subject.forced ? forced_mark : "";
    return figures;
}

std::optional<double> true_value(const SavedRun& run, Entry entry) {
    const std::optional<Curve>& truth = run.sketch.spreads[entry.variable].truth;
    const Variable& variable = run.variables[entry.variable];
    if (!truth || truth->values.empty())
        return std::nullopt;
    if (variable.axes.empty() || variable.axes.front().name.empty())
        return entry.index < truth->values.size() ? std::optional(truth->values[entry.index]) : std::nullopt;
    if (truth->places.is_image())
        return resampled(truth->values, truth->places.x.size() - 1, variable.axes.front().coordinates.size(),
                         variable.axes.back().coordinates.size())[entry.index];
    const double place = variable.axes.front().coordinates[entry.index];
    const std::vector<double>& x = truth->places.x;
    const auto after = std::clamp(static_cast<std::size_t>(std::ranges::upper_bound(x, place) - x.begin()),
                                  1UZ, std::max(x.size() - 1, 1UZ));
    if (truth->places.kind == Places::Kind::cells || x.size() == 1)
        return truth->values[after - 1];
    return std::lerp(truth->values[after - 1], truth->values[after],
                     (place - x[after - 1]) / (x[after] - x[after - 1]));
}

// Draws of 0 and 1 with mean m have the variance m (1 − m), which no others between 0 and 1 reach.
bool is_indicator(const SavedRun& run, std::size_t variable) {
    const auto draws = static_cast<double>(run.options.chains * run.outcome.draws);
    const auto is_binary = [&](const EntrySummary& entry) {
        const double variance = entry.sd * entry.sd * (draws - 1) / draws;
        return entry.q05 >= 0 && entry.q95 <= 1 &&
               std::abs(variance - entry.mean * (1 - entry.mean)) <= 1e-9 * variance;
    };
    return std::ranges::all_of(run.summaries_of(variable), is_binary);
}

} // namespace bip
