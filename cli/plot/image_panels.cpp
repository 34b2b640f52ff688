// Figures of values on pixels: fields in the plane, sinograms and residuals.
#include "cli/plot/axes.hpp"
#include "cli/plot/builders.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::plot {
namespace {

using Values = std::vector<double>;

constexpr std::size_t draws_shown = 2;

// Of the finite values, less this share at each end.
Values ends_of(Values values, double tail = 0) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(values);
    return values.empty() ? values : Values{quantile(values, tail), quantile(values, 1 - tail)};
}

// Outwards, to the second or third digit of its length, so that a value of 0.9998 gets a tick at 1.
Range rounded(Range range) {
    range = with_length(range);
    const double step = std::pow(10, std::floor(std::log10((range.high - range.low) / 3)) - 1);
    const Range wider{step * std::floor(range.low / step + 1e-6), step * std::ceil(range.high / step - 1e-6)};
    return std::isfinite(wider.high - wider.low) ? wider : Range{-1e300, 1e300};
}

// Values that come near 0 are shown from there.
Range range_of(const Values& values) {
    const Values ends = ends_of(values);
    if (ends.empty())
        return {};
    return rounded({ends[0] > 0 && ends[0] < 0.15 * ends[1] ? 0 : ends[0], ends[1]});
}

Values less(const Values& values, const Values& others) {
    return std::views::zip_transform(std::minus(), values, others) | std::ranges::to<Values>();
}

Axis axis_over(const Values& edges, const std::string& label) {
    const bool counts = std::abs(edges[0] - 0.5) < 1e-9 && std::abs(edges[1] - 1.5) < 1e-9;
    return {label, Range{edges.front(), edges.back()}, counts};
}

struct Heading {
    std::string part;
    std::string title = part;
};

Panel panel_of(Heading heading, const Places& places, Values values, Range range,
               Palette palette = Palette::values) {
    const double aspect =
        places.is_to_scale ? (places.y.back() - places.y.front()) / (places.x.back() - places.x.front()) : 1;
    return {.title = std::move(heading.title),
            .x = axis_over(places.x, places.label),
            .y = axis_over(places.y, places.y_label),
            .image =
                Image{places.x.size() - 1, std::move(values), range, palette,
                      std::isfinite(aspect) ? std::clamp(aspect, 0.125, 8.0) : 1, std::move(heading.part)}};
}

// The scale is even about 0, and a few far values do not wash out the rest.
Panel difference_panel(Heading heading, const Places& places, Values values) {
    const Values ends = ends_of(values, 0.001);
    const double reach = ends.empty() ? 0 : std::max(-ends[0], ends[1]);
    double squares = 0;
    for (const double value : values)
        squares += value * value / static_cast<double>(values.size());
    Panel panel = panel_of(std::move(heading), places, std::move(values), rounded({-reach, reach}),
                           Palette::differences);
    panel.note = std::isfinite(squares) ? fmt::format("rms {:.2g}", std::sqrt(squares)) : "";
    return panel;
}

// From 0, so that an even width does not show its Monte Carlo error as a pattern.
Panel width_panel(const Places& places, const Band& band) {
    Values widths = less(band.q95, band.q05);
    const Values ends = ends_of(widths, 0.001);
    const Range range = rounded({0, ends.empty() || ends[1] == 0 ? 1 : ends[1]});
    return panel_of({"width", "width of the 90% band"}, places, std::move(widths), range, Palette::widths);
}

void add_draws(std::vector<Panel>& panels, const Spread& spread, Range range) {
    for (std::size_t i = 0; i < std::min(draws_shown, spread.draws.size()); ++i)
        panels.push_back(
            panel_of({"draw"}, spread.places, spread.draws[i * spread.draws.size() / draws_shown], range));
}

} // namespace

Figure images_figure(std::vector<Panel> panels) {
    return {.panels = std::move(panels), .columns = 2};
}

Panel image_panel(const std::string& name, const Curve& image) {
    return panel_of({"values", name}, image.places, image.values, range_of(image.values));
}

Figure image_spread_figure(const std::string& name, const Spread& spread) {
    const auto& [places, band, draws, truth] = spread;
    Values ends = ends_of(band.q50);
    if (truth)
        ends.append_range(ends_of(truth->values));
    for (const Values& draw : draws)
        ends.append_range(ends_of(draw, 0.02));
    const Range range = range_of(ends);
    std::vector panels{panel_of({"median", name + ": median"}, places, band.q50, range),
                       width_panel(places, band)};
    if (truth) {
        panels.push_back(panel_of({"truth"}, truth->places, truth->values, range));
        panels.push_back(
            difference_panel({"error", "median less truth"}, places,
                             less(band.q50, resampled(truth->values, truth->places.x.size() - 1,
                                                      places.x.size() - 1, places.y.size() - 1))));
    }
    add_draws(panels, spread, range);
    return images_figure(std::move(panels));
}

Figure image_chance_figure(const std::string& name, const Curve& chances, const Spread& spread) {
    std::vector panels{panel_of({"probability", "P(" + name + ")"}, chances.places, chances.values, {})};
    if (spread.truth)
        panels.push_back(panel_of({"truth"}, spread.truth->places, spread.truth->values, {}));
    add_draws(panels, spread, {});
    panels.resize(panels.size() == 3 ? 2 : panels.size());
    return images_figure(std::move(panels));
}

Figure image_fit_figure(const Fit& fit) {
    Values ends = ends_of(fit.data, 0.001);
    ends.append_range(ends_of(fit.median()));
    const Range range = range_of(ends);
    std::vector panels{panel_of({"data", fit.name + ": data"}, fit.places, fit.data, range)};
    if (!fit.median().empty())
        panels.push_back(panel_of({"prediction", "median prediction"}, fit.places, fit.median(), range));
    return images_figure(std::move(panels));
}

Figure image_residual_figure(const Fit& fit) {
    if (fit.median().empty())
        return image_fit_figure(fit);
    const Values residuals = less(fit.data, fit.median());
    std::vector panels{difference_panel({"residual", fit.name + ": residual"}, fit.places, residuals)};
    if (const Band& band = fit.new_data; !band.q50.empty()) {
        // A normal law's central 90% is 3.29 sd wide. Counts may have no spread.
        Values scaled = less(band.q95, band.q05);
        std::ranges::transform(residuals, scaled, scaled.begin(), [](double residual, double width) {
            return width > 0 ? 3.29 * residual / width : 0;
        });
        panels.push_back(
            difference_panel({"standardised", "in sd of new data"}, fit.places, std::move(scaled)));
    }
    return images_figure(std::move(panels));
}

} // namespace bip::plot
