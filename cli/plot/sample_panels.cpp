// Panels of the draws of numbers: histograms, pairs, traces and ranks.
#include "cli/plot/builders.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::plot {
namespace {

using Kind = Mark::Kind;
using Weight = Mark::Weight;
using Values = std::vector<double>;

Values finite_sorted(Values values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(values);
    return values;
}

bool are_whole(const Values& values) {
    return std::ranges::all_of(
        values, [](double value) { return value == std::round(value) && std::abs(value) < 1e15; });
}

// Of normal draws it holds nearly all, and of Cauchy draws 95%. It reaches a truth that is not far off.
Range bulk_of(const Values& sorted, std::optional<double> truth) {
    constexpr double vast = 1e300;
    if (sorted.empty())
        return {};
    const auto at = [&](double level) { return std::clamp(quantile(sorted, level), -vast, vast); };
    const double length = at(0.95) - at(0.05);
    const double reach = length > 0 ? 0.6 * length + (are_whole(sorted) ? 3 : 0) : vast;
    Range range{std::max(at(0), at(0.05) - reach), std::min(at(1), at(0.95) + reach)};
    if (truth && std::abs(*truth - at(0.5)) < 3 * (range.high - range.low))
        range = {std::min(range.low, *truth), std::max(range.high, *truth)};
    return range;
}

Range widened(Range range) {
    const double margin = 0.03 * (range.high - range.low);
    return {range.low - margin, range.high + margin};
}

struct Atom {
    double value;
    double share;
};

// Takes out the values that a twentieth of the draws share.
std::vector<Atom> take_atoms(Values& sorted, std::size_t draws) {
    std::vector<Atom> atoms;
    Values rest;
    for (const auto equal : sorted | std::views::chunk_by(std::equal_to())) {
        if (equal.size() >= std::max(draws / 20, std::min(draws, 3UZ)))
            atoms.emplace_back(equal.front(), static_cast<double>(equal.size()) / static_cast<double>(draws));
        else
            rest.append_range(equal);
    }
    sorted = std::move(rest);
    return atoms;
}

// Freedman and Diaconis's width. Whole numbers lie at the centres of bins that hold equally many.
Values edges_for(const Values& sorted, Range range, bool whole) {
    constexpr double most_bins = 60;
    const double length = range.high - range.low;
    if (sorted.empty() || (!whole && length <= 0))
        return {};
    const double fine = 2 * (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / std::cbrt(sorted.size());
    double width =
        length / std::clamp(std::ceil(length / std::max(fine, length / most_bins)), 8.0, most_bins);
    auto bins = static_cast<int>(whole ? 0 : std::round(length / width));
    if (whole) {
        width = length < most_bins ? 1 : std::ceil(width);
        range.low = std::floor(range.low) - 0.5;
        bins = static_cast<int>(std::ceil((range.high - range.low) / width));
    }
    Values edges;
    for (int i = 0; i <= bins; ++i)
        edges.push_back(range.low + i * width);
    edges.back() = std::max(edges.back(), range.high);
    return edges;
}

Values densities(const Values& sorted, const Values& edges, std::size_t draws) {
    Values heights;
    for (std::size_t i = 1; i < edges.size(); ++i) {
        const auto end = i + 1 == edges.size() ? std::ranges::upper_bound(sorted, edges[i])
                                               : std::ranges::lower_bound(sorted, edges[i]);
        const auto count = static_cast<double>(end - std::ranges::lower_bound(sorted, edges[i - 1]));
        heights.push_back(count / static_cast<double>(draws) / (edges[i] - edges[i - 1]));
    }
    return heights;
}

std::string percent(double share) {
    return fmt::format("{:.{}f}%", 100 * share, share < 0.095 || (share > 0.99 && share < 1) ? 1 : 0);
}

Mark truth_mark(Kind kind, Values x, Values y) {
    return {.kind = kind,
            .x = std::move(x),
            .y = std::move(y),
            .colour = Colour::truth,
            .room = Mark::Room::bulk,
            .label = "truth"};
}

std::span<const double> chain_of(const Sample& sample, std::size_t chain) {
    const std::size_t length = sample.values.size() / sample.chains;
    return std::span(sample.values).subspan(chain * length, length);
}

// Colours repeat, so only the first few chains are named.
Mark chain_mark(std::size_t chain, std::size_t chains) {
    return {.colour = series_colour(chain),
            .weight = Weight::light,
            .label = chains > 1 && chains <= 6 ? fmt::format("chain {}", chain + 1) : ""};
}

std::size_t chains_shown(const Sample& sample) {
    return std::min(sample.chains, 12UZ);
}

} // namespace

Panel histogram_panel(std::span<const Sample> samples) {
    std::vector<Values> sorted;
    Range range{HUGE_VAL, -HUGE_VAL};
    bool whole = true;
    for (const Sample& sample : samples) {
        sorted.push_back(finite_sorted(sample.values));
        const Range bulk = bulk_of(sorted.back(), sample.truth);
        range = {std::min(range.low, bulk.low), std::max(range.high, bulk.high)};
        whole = whole && are_whole(sorted.back());
    }
    const bool alone = samples.size() == 1;
    Panel panel{.x = {alone ? samples.front().name : "", widened(range), whole}, .y = {.numbered = false}};
    std::vector<std::string> notes;
    double most_hidden = 0;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::size_t draws = samples[i].values.size();
        const auto shown =
            std::ranges::upper_bound(sorted[i], range.high) - std::ranges::lower_bound(sorted[i], range.low);
        const auto share_of = [&](std::size_t count) {
            return static_cast<double>(count) / static_cast<double>(draws);
        };
        most_hidden = std::max(most_hidden, share_of(sorted[i].size() - static_cast<std::size_t>(shown)));
        if (sorted[i].size() < draws)
            notes.push_back(percent(share_of(draws - sorted[i].size())) + " not finite");
        const std::vector<Atom> atoms = whole ? std::vector<Atom>{} : take_atoms(sorted[i], draws);
        Mark bars{.kind = alone ? Kind::bars : Kind::line,
                  .x = edges_for(sorted[i], range, whole),
                  .steps = true,
                  .colour = series_colour(i),
                  .label = alone ? "" : samples[i].name};
        bars.y = densities(sorted[i], bars.x, draws);
        if (whole && !bars.x.empty()) {
            panel.x.range = widened(
                {std::min(bars.x.front(), panel.x.range->low), std::max(bars.x.back(), panel.x.range->high)});
            panel.y = {.label = "probability"};
        }
        panel.marks.push_back(std::move(bars));
        for (const Atom& atom : atoms) {
            panel.marks.push_back({.kind = Kind::rules, .x = {atom.value}, .colour = series_colour(i)});
            notes.push_back(fmt::format("{} at {:.4g}", percent(atom.share), atom.value + 0.0));
        }
        if (samples[i].truth)
            panel.marks.push_back(truth_mark(Kind::rules, {*samples[i].truth}, {}));
    }
    if (most_hidden >= 0.01)
        notes.push_back(percent(most_hidden) + " off the axis");
    panel.note = fmt::to_string(fmt::join(notes, ", "));
    return panel;
}

Panel scatter_panel(const Sample& x, const Sample& y) {
    constexpr std::size_t most_points = 1000;
    const auto axis_of = [](const Sample& sample) {
        const Values sorted = finite_sorted(sample.values);
        return Axis{sample.name, widened(bulk_of(sorted, sample.truth)), are_whole(sorted)};
    };
    Panel panel{.x = axis_of(x), .y = axis_of(y)};
    const std::size_t draws = std::min(x.values.size(), y.values.size());
    const std::size_t count = std::min(draws, most_points);
    Mark points{.kind = Kind::points, .weight = Weight::faint};
    for (std::size_t i = 0; i < count; ++i) {
        points.x.push_back(x.values[i * draws / count]);
        points.y.push_back(y.values[i * draws / count]);
    }
    panel.marks.push_back(std::move(points));
    if (x.truth && y.truth)
        panel.marks.push_back(truth_mark(Kind::points, {*x.truth}, {*y.truth}));
    return panel;
}

Figure pair_figure(std::span<const Sample> samples) {
    const std::size_t count = samples.size();
    Figure figure{
        .panels = std::vector<Panel>(count * count), .columns = count, .aspect = 0.9, .is_table = true};
    for (std::size_t row = 0; row < count; ++row) {
        for (std::size_t column = 0; column <= row; ++column) {
            Panel& panel = figure.panels[row * count + column];
            panel = column == row ? histogram_panel(samples.subspan(row, 1))
                                  : scatter_panel(samples[column], samples[row]);
            panel.x.range = figure.panels[column * count + column].x.range;
            panel.note.clear();
            if (row + 1 < count)
                panel.x = {.range = panel.x.range, .numbered = false};
            if (column > 0 || row == 0)
                panel.y = {.range = panel.y.range, .numbered = false};
        }
    }
    return figure;
}

Panel trace_panel(const Sample& sample) {
    constexpr std::size_t most_points = 400;
    Panel panel{.title = sample.name, .x = {.label = "draw", .whole = true}};
    for (std::size_t chain = 0; chain < chains_shown(sample); ++chain) {
        const std::span<const double> draws = chain_of(sample, chain);
        Mark& line = panel.marks.emplace_back(chain_mark(chain, sample.chains));
        line.room = Mark::Room::bulk;
        line.is_trace = true;
        for (std::size_t i = 0; i < draws.size(); i += (draws.size() + most_points - 1) / most_points) {
            line.x.push_back(static_cast<double>(i + 1));
            line.y.push_back(draws[i]);
        }
    }
    return panel;
}

// Against the pooled distribution function F, the chain's own less F. Ties need no care in this form.
Panel rank_panel(const Sample& sample) {
    constexpr int levels = 50;
    constexpr double usual_ess = 100; // of a chain, by the default stopping rule
    const Values all = finite_sorted(sample.values);
    const auto share_below = [](const Values& sorted, double value) {
        return static_cast<double>(std::ranges::upper_bound(sorted, value) - sorted.begin()) /
               static_cast<double>(sorted.size());
    };
    const auto chains = static_cast<double>(sample.chains);
    const double ess = std::min(usual_ess, static_cast<double>(all.size()) / chains);
    Mark usual{
        .kind = Kind::band, .colour = Colour::grey, .weight = Weight::faint, .label = "chains that agree"};
    for (int i = 0; i <= levels; ++i) {
        const double level = static_cast<double>(i) / levels;
        usual.x.push_back(level);
        usual.top.push_back(3 * std::sqrt(level * (1 - level) * (1 - 1 / chains) / ess));
        usual.y.push_back(-usual.top.back());
    }
    Panel panel{.title = sample.name, .x = {"rank among all draws"}, .marks = {std::move(usual)}};
    for (std::size_t chain = 0; chain < chains_shown(sample) && !all.empty(); ++chain) {
        const Values own = finite_sorted({std::from_range, chain_of(sample, chain)});
        Mark& line = panel.marks.emplace_back(chain_mark(chain, sample.chains));
        line.x = line.y = {0};
        for (int i = 1; i <= levels; ++i) {
            const double threshold = quantile(all, static_cast<double>(i) / levels);
            line.x.push_back(share_below(all, threshold));
            line.y.push_back(share_below(own, threshold) - line.x.back());
        }
    }
    return panel;
}

} // namespace bip::plot
