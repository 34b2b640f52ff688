// Panels of values against their places: fields, vectors, data and residuals.
#include "cli/plot/axes.hpp"
#include "cli/plot/builders.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace bip::plot {
namespace {

using Kind = Mark::Kind;
using Room = Mark::Room;
using Weight = Mark::Weight;
using Values = std::vector<double>;

constexpr std::size_t most_intervals = 130;

bool are_separate(const Places& places) {
    return places.kind == Places::Kind::entries && places.size() <= most_intervals;
}

Axis axis_of(const Places& places) {
    const bool whole = std::ranges::all_of(places.x, [](double x) { return x == std::round(x); });
    return {.label = places.label, .whole = whole && places.kind == Places::Kind::entries};
}

// The mark, through these values: as steps on cells, as points if they are separate, else as a line.
Mark curve(const Places& places, Values values, Mark mark) {
    mark.kind = are_separate(places) || places.x.size() == 1 ? Kind::points : Kind::line;
    mark.steps = places.kind == Places::Kind::cells;
    mark.x = places.x;
    mark.y = std::move(values);
    return mark;
}

Mark between(const Places& places, Values low, Values high, Mark mark) {
    mark = curve(places, std::move(low), std::move(mark));
    mark.kind = mark.kind == Kind::points ? Kind::intervals : Kind::band;
    mark.top = std::move(high);
    return mark;
}

void add_bands(Panel& panel, const Places& places, const Band& band, Colour colour) {
    if (band.q50.empty())
        return;
    panel.marks.push_back(
        between(places, band.q05, band.q95,
                {.colour = colour, .weight = Weight::faint, .room = Room::bulk, .label = "90%"}));
    panel.marks.push_back(
        between(places, band.q25, band.q75, {.colour = colour, .weight = Weight::light, .label = "50%"}));
}

void add_truth(Panel& panel, const std::optional<Curve>& truth) {
    if (truth)
        panel.marks.push_back(curve(truth->places, truth->values,
                                    {.colour = Colour::truth, .room = Room::bulk, .label = "truth"}));
}

// Lines need their places in order.
Fit sorted_by_place(Fit fit) {
    if (std::ranges::is_sorted(fit.places.x))
        return fit;
    std::vector<std::size_t> order(fit.data.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
        return std::is_lt(std::strong_order(fit.places.x[a], fit.places.x[b]));
    });
    const auto rearrange = [&](Values& values) {
        if (!values.empty())
            values = order | std::views::transform([&](std::size_t i) { return values[i]; }) |
                     std::ranges::to<Values>();
    };
    rearrange(fit.places.x);
    rearrange(fit.data);
    for (Band* band : {&fit.prediction, &fit.new_data})
        for (Values* values : {&band->q05, &band->q25, &band->q50, &band->q75, &band->q95})
            rearrange(*values);
    return fit;
}

Mark data_mark(Values x, Values y, std::string label) {
    constexpr std::size_t most_distinct = 300;
    const Weight weight = x.size() > most_distinct ? Weight::light : Weight::normal;
    return {.kind = Kind::points,
            .x = std::move(x),
            .y = std::move(y),
            .colour = Colour::ink,
            .weight = weight,
            .room = Room::bulk,
            .label = std::move(label)};
}

Mark new_data_mark(const Places& places, Values low, Values high) {
    return between(
        places, std::move(low), std::move(high),
        {.colour = Colour::grey, .weight = Weight::faint, .room = Room::bulk, .label = "90% of new data"});
}

} // namespace

Panel spread_panel(const std::string& name, const Spread& spread) {
    Panel panel{.x = axis_of(spread.places), .y = {name}};
    add_bands(panel, spread.places, spread.band, Colour::blue);
    if (spread.places.kind != Places::Kind::entries)
        for (const Values& draw : spread.draws)
            panel.marks.push_back(curve(
                spread.places, draw,
                {.colour = Colour::grey, .weight = Weight::faint, .room = Room::spare, .label = "draws"}));
    if (!spread.band.q50.empty())
        panel.marks.push_back(curve(spread.places, spread.band.q50, {.label = "median"}));
    add_truth(panel, spread.truth);
    return panel;
}

Panel chance_panel(const std::string& name, const Curve& chances, const std::optional<Curve>& truth) {
    const Values& x = chances.places.x;
    Mark bars{.kind = Kind::bars, .x = x, .y = chances.values};
    if (chances.places.kind != Places::Kind::cells && !x.empty())
        bars.x = edges_around(x);
    Panel panel{.x = axis_of(chances.places), .y = {"P(" + name + ")"}, .marks = {std::move(bars)}};
    add_truth(panel, truth);
    return panel;
}

Figure draws_figure(std::span<const NamedSpread> spreads) {
    Figure figure{.aspect = spreads.size() > 1 ? 0.3 : 0.42};
    for (const auto& [name, spread] : spreads) {
        Panel& panel = figure.panels.emplace_back(Panel{.title = name, .x = axis_of(spread.places)});
        add_bands(panel, spread.places, spread.band, Colour::grey);
        for (std::size_t i = 0; i < spread.draws.size(); ++i)
            panel.marks.push_back(curve(spread.places, spread.draws[i],
                                        {.colour = series_colour(i),
                                         .weight = Weight::light,
                                         .room = spread.band.q50.empty() ? Room::all : Room::spare,
                                         .label = i == 0 ? "draws" : ""}));
        add_truth(panel, spread.truth);
    }
    return figure;
}

Panel curves_panel(std::span<const NamedCurve> curves) {
    if (curves.empty())
        return {};
    Panel panel{.x = axis_of(curves.front().curve.places),
                .y = {curves.size() == 1 ? curves.front().name : ""}};
    for (const auto& [name, known] : curves) {
        Mark mark = known.places.kind == Places::Kind::entries ? data_mark(known.places.x, known.values, "")
                                                               : curve(known.places, known.values, {});
        if (curves.size() > 1) {
            mark.colour = series_colour(panel.marks.size());
            mark.label = name;
        }
        panel.marks.push_back(std::move(mark));
    }
    return panel;
}

Panel fit_panel(const Fit& fit, const std::string& instead) {
    const Fit sorted = sorted_by_place(fit);
    const auto& [name, places, data, prediction, new_data] = sorted;
    Panel panel{.x = axis_of(places), .y = {name}};
    if (!new_data.q50.empty())
        panel.marks.push_back(new_data_mark(places, new_data.q05, new_data.q95));
    if (!prediction.q50.empty())
        panel.marks.push_back(between(places, prediction.q05, prediction.q95,
                                      {.weight = Weight::light,
                                       .room = Room::bulk,
                                       .label = "90% of " + (instead.empty() ? "predictions" : instead)}));
    if (!sorted.median().empty())
        panel.marks.push_back(curve(places, sorted.median(),
                                    {.label = "median " + (instead.empty() ? "prediction" : instead)}));
    // A cloud of data goes under the line, and a few go over it.
    Mark points = data_mark(places.x, data, "data");
    const bool goes_under = points.weight == Weight::light && !panel.marks.empty();
    panel.marks.insert(panel.marks.end() - (goes_under ? 1 : 0), std::move(points));
    return panel;
}

Panel residual_panel(const Fit& fit) {
    const Fit sorted = sorted_by_place(fit);
    const auto less_median = [&](const Values& values) {
        return std::views::zip_transform(std::minus(), values, sorted.median()) | std::ranges::to<Values>();
    };
    Panel panel{.x = axis_of(sorted.places), .y = {"residual"}};
    const Band& band = sorted.new_data;
    const Values low = less_median(band.q05);
    const Values high = less_median(band.q95);
    // The axis holds the band where it is typical, and not where a jump's place is in doubt.
    Mark typical{.kind = Kind::rules, .y = {0}};
    for (const Values& edge : {low, high})
        if (!edge.empty())
            typical.y.push_back(1.3 * band_of(MatrixView::of(edge, edge.size(), 1)).q50.front());
    Mark points = data_mark(sorted.places.x, less_median(sorted.data), "data");
    panel.y.range = y_range({.marks = {typical, points}});
    if (!low.empty())
        panel.marks.push_back(new_data_mark(sorted.places, low, high));
    panel.marks.push_back({.kind = Kind::rules, .y = {0}, .weight = Weight::light});
    panel.marks.push_back(std::move(points));
    return panel;
}

} // namespace bip::plot
