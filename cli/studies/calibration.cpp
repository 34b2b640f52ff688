#include "runtime/studies/calibration.hpp"

#include "cli/report/table.hpp"
#include "cli/studies/findings.hpp"
#include "grammar/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

using plot::Mark;

// Less the uniform law's, from the level 0 to 1.
std::vector<double> ecdf_difference(std::span<const std::size_t> cumulative) {
    std::vector<double> differences{0};
    for (std::size_t rank = 0; rank < rank_bins; ++rank)
        differences.push_back(static_cast<double>(cumulative[rank]) / static_cast<double>(cumulative.back()) -
                              static_cast<double>(rank + 1) / rank_bins);
    return differences;
}

plot::Panel ecdf_panel(const RankedQuantity& quantity, const RankBand& band) {
    std::vector<double> levels;
    for (std::size_t rank = 0; rank <= rank_bins; ++rank)
        levels.push_back(static_cast<double>(rank) / rank_bins);
    return {.title = quantity.label,
            .x = {.label = "rank"},
            .marks = {{.kind = Mark::Kind::band,
                       .x = levels,
                       .y = ecdf_difference(band.least),
                       .top = ecdf_difference(band.most),
                       .colour = plot::Colour::grey,
                       .weight = Mark::Weight::faint,
                       .label = "band for uniform ranks"},
                      {.x = levels,
                       .y = ecdf_difference(cumulative_counts(quantity.ranks, rank_bins)),
                       .colour = quantity.is_uniform ? plot::Colour::blue : plot::Colour::orange,
                       .label = quantity.is_uniform ? "ECDF less uniform" : "one that leaves it"}}};
}

// The log likelihood, and the others that are furthest from uniform.
plot::Figure ecdf_figure(Calibration result) {
    constexpr std::size_t most_panels = 4;
    std::ranges::stable_sort(result.quantities | std::views::drop(1), {}, &RankedQuantity::p_value);
    std::vector<plot::Panel> panels;
    for (const RankedQuantity& quantity : result.quantities | std::views::take(most_panels))
        panels.push_back(ecdf_panel(quantity, result.band));
    return plot::grid_of(std::move(panels));
}

// The share of true values in the middle of the draws, which is 1/2 for uniform ranks.
double central_share(std::span<const std::size_t> ranks) {
    const auto is_central = [](std::size_t rank) {
        return rank >= rank_bins / 4 && rank < 3 * rank_bins / 4;
    };
    return static_cast<double>(std::ranges::count_if(ranks, is_central)) / static_cast<double>(ranks.size());
}

} // namespace

Findings calibration_findings(const Study& study, const CalibrationRequest& request) {
    const Calibration result = calibrate(study, request);
    const std::size_t count = result.quantities.front().ranks.size();

    Findings findings{.figure = ecdf_figure(result), .doubts = result.doubts};
    findings.json = {{"uniform", result.is_uniform},
                     {"false_alarm_rate", request.false_alarm_rate},
                     {"replicates", count}};
    TextTable rows{{"", "in the central 50%", "p-value"}};
    for (const RankedQuantity& quantity : result.quantities) {
        findings.json["quantities"].push_back({{"name", quantity.label},
                                               {"uniform", quantity.is_uniform},
                                               {"p_value", quantity.p_value},
                                               {"ranks", quantity.ranks}});
        rows.push_back({printable(quantity.label),
                        fmt::format("{:.0f}% ± {:.0f}", 100 * central_share(quantity.ranks),
                                    50 / std::sqrt(static_cast<double>(count))),
                        fmt::format("{:.2g}", quantity.p_value), quantity.is_uniform ? "" : "NOT uniform"});
    }
    findings.table =
        fmt::format("Ranks of the true values among {} posterior draws, for {} sets of data:\n{}",
                    rank_bins - 1, count, aligned(rows));
    findings.conclusion = fmt::format(
        "{}\nA right sampler fails with a chance of at most {}, over all {} quantities; seed {}\n",
        result.is_uniform ? "uniform: the ranks show no fault in the sampler"
                          : "NOT uniform: the draws do not follow the posterior",
        request.false_alarm_rate, result.quantities.size(), study.effort.seed);
    return findings;
}

} // namespace bip::studies
