#include "cli/studies/distances.hpp"

#include "grammar/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

using plot::Mark;

// Points, with strokes of two standard errors each way.
void add_estimates(plot::Panel& panel, std::span<const double> sizes,
                   const std::vector<Jackknifed>& estimates, const std::string& label, std::size_t series) {
    Mark points{.kind = Mark::Kind::points, .colour = plot::series_colour(series), .label = label};
    Mark strokes{.colour = points.colour, .weight = Mark::Weight::light};
    for (const auto& [size, estimate] : std::views::zip(sizes, estimates)) {
        if (estimate.value() < least_distance)
            continue;
        const double reach = std::min(2 * estimate.error() / estimate.value(), 2.0) / std::numbers::ln10;
        points.x.push_back(std::log10(size));
        points.y.push_back(std::log10(estimate.value()));
        strokes.x.insert(strokes.x.end(), 3, points.x.back());
        strokes.y.insert(strokes.y.end(), {points.y.back() - reach, points.y.back() + reach, std::nan("")});
    }
    panel.marks.insert(panel.marks.end(), {std::move(strokes), std::move(points)});
}

std::vector<Jackknifed> column_of(std::span<const Distance> distances, Jackknifed Distance::* which) {
    return {std::from_range, std::views::transform(distances, which)};
}

std::vector<Jackknifed> column_of(std::span<const std::vector<Move>> moves, std::size_t probe) {
    return {std::from_range, std::views::transform(
                                 moves, [&](const std::vector<Move>& row) { return row[probe].in_spreads; })};
}

void add_arrays(nlohmann::ordered_json& json, const std::string& key,
                const std::vector<Jackknifed>& estimates) {
    json[key] = std::vector(std::from_range, std::views::transform(estimates, &Jackknifed::value));
    json[key + "_error"] = std::vector(std::from_range, std::views::transform(estimates, &Jackknifed::error));
}

} // namespace

std::string estimate_text(double value, double error) {
    if (std::abs(value) < least_distance && error < least_distance)
        return "0";
    if (!(error > 0) || !std::isfinite(error))
        return fmt::format("{:.3g}", value);
    const int decimals = std::max(static_cast<int>(-std::floor(std::log10(error / 3))), 0);
    return decimals > 6 ? fmt::format("{:.2e} ± {:.0e}", value, error)
                        : fmt::format("{:.{}f} ± {:.{}f}", value, decimals, error, decimals);
}

// The moves of many quantities are split over several tables, to keep the lines short.
std::string Comparisons::table() const {
    constexpr std::size_t most_columns = 4;
    const auto table_of = [&](const std::vector<std::pair<std::string, std::vector<Jackknifed>>>& columns) {
        TextTable rows{{size_name}};
        for (const double size : sizes)
            rows.push_back({fmt::format("{:.{}g}", size, size == std::round(size) ? 9 : 4)});
        for (const auto& [heading, estimates] : columns) {
            rows.front().push_back(heading);
            for (std::size_t i = 0; i < sizes.size(); ++i)
                rows[i + 1].push_back(estimate_text(estimates[i]));
        }
        return aligned(rows);
    };
    std::string text;
    if (!distances.empty())
        text = table_of({{"Hellinger", column_of(distances, &Distance::hellinger)},
                         {"total variation", column_of(distances, &Distance::total_variation)}}) +
               "\n";
    text += "How far each mean moves, in posterior sds (for several entries, the root mean square):\n";
    for (std::size_t first = 0; first < probes.size(); first += most_columns) {
        std::vector<std::pair<std::string, std::vector<Jackknifed>>> columns;
        for (std::size_t i = first; i < std::min(first + most_columns, probes.size()); ++i)
            columns.emplace_back(excerpt(probes[i].name), column_of(moves, i));
        text += (first > 0 ? "\n" : "") + table_of(columns);
    }
    return text;
}

void Comparisons::add_to(nlohmann::ordered_json& json) const {
    add_arrays(json, "hellinger", column_of(distances, &Distance::hellinger));
    add_arrays(json, "total_variation", column_of(distances, &Distance::total_variation));
    add_arrays(json, "log_evidence_ratio", column_of(distances, &Distance::log_evidence_ratio));
    for (std::size_t i = 0; i < probes.size(); ++i)
        add_arrays(json["moves"][probes[i].name], "in_sds", column_of(moves, i));
}

plot::Panel Comparisons::panel() const {
    constexpr std::size_t most_series = 6;
    plot::Panel panel{.title = distances.empty() ? "move of the mean, in posterior sds" : "distance",
                      .x = {.label = size_name, .logarithmic = true},
                      .y = {.logarithmic = true}};
    if (distances.empty()) {
        for (std::size_t i = 0; i < std::min(probes.size(), most_series); ++i)
            add_estimates(panel, sizes, column_of(moves, i), probes[i].name, i);
    } else {
        add_estimates(panel, sizes, column_of(distances, &Distance::total_variation), "total variation", 1);
        add_estimates(panel, sizes, column_of(distances, &Distance::hellinger), "Hellinger", 0);
    }
    return panel;
}

void add_laws(plot::Panel& panel, std::span<const double> sizes, const PowerLaw& fitted,
              std::optional<double> proved_exponent, double anchor) {
    const auto add_line = [&](double exponent, plot::Colour colour, const std::string& kind) {
        Mark line{.colour = colour,
                  .weight = Mark::Weight::light,
                  .room = Mark::Room::spare,
                  .label = fmt::format("{} slope {:.3g}", kind, exponent)};
        for (const double size : sizes) {
            line.x.push_back(std::log10(size));
            line.y.push_back(std::log10(saturated(fitted.at(anchor) * std::pow(size / anchor, exponent))));
        }
        panel.marks.insert(panel.marks.begin(), std::move(line));
    };
    add_line(fitted.exponent, plot::Colour::blue, "fitted");
    if (proved_exponent && std::isfinite(*proved_exponent))
        add_line(*proved_exponent, plot::Colour::grey, "proved");
}

} // namespace bip::studies
