#include "runtime/studies/mode/mode.hpp"

#include "cli/plot/builders.hpp"
#include "cli/report/numbers.hpp"
#include "cli/report/table.hpp"
#include "cli/studies/findings.hpp"
#include "grammar/characters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

// A number, an array, or an array of rows.
nlohmann::ordered_json json_of(const Estimate& estimate) {
    const std::vector<Axis>& axes = estimate.variable.axes;
    if (axes.size() < 2)
        return axes.empty() ? nlohmann::ordered_json(estimate.values.front())
                            : nlohmann::ordered_json(estimate.values);
    nlohmann::ordered_json rows;
    for (const auto row : std::views::chunk(estimate.values, std::ssize(axes.back().coordinates)))
        rows.push_back(std::vector(std::from_range, row));
    return rows;
}

// Of a long vector that is mostly 0, the entries that are not.
std::vector<std::size_t> entries_of(const Estimate& estimate) {
    constexpr std::size_t most = 12;
    std::vector<std::size_t> others;
    for (std::size_t i = 0; i < estimate.values.size(); ++i)
        if (estimate.values[i] != 0)
            others.push_back(i);
    const bool is_sparse =
        !others.empty() && others.size() <= most && estimate.values.size() > 2 * others.size();
    const std::vector<std::size_t> usual = entries_shown(estimate.variable);
    return is_sparse && usual.size() < estimate.values.size() ? others : usual;
}

std::string table_of(const Mode& mode) {
    TextTable rows{{"", mode.is_regularised ? "estimate" : "mode"}};
    for (const Estimate& estimate : mode.estimates) {
        const std::vector<std::size_t> shown = entries_of(estimate);
        for (const std::size_t entry : shown)
            rows.push_back(
                {entry_label(estimate.variable, entry), fmt::format("{:.7g}", estimate.values[entry])});
        if (shown.size() < estimate.values.size())
            rows.push_back({fmt::format("… of {}", estimate.values.size())});
    }
    return aligned(rows);
}

std::optional<plot::Figure> figure_of(const Mode& mode) {
    constexpr std::size_t most_panels = 4;
    std::vector<plot::Panel> images;
    std::vector<plot::Panel> panels;
    for (const auto& [variable, values] : mode.estimates) {
        const Curve curve{saved_places(variable), values};
        if (curve.places.is_image() && images.size() < most_panels)
            images.push_back(plot::image_panel(variable.name, curve));
        else if (!curve.places.is_image() && !variable.axes.empty() && panels.size() < most_panels)
            panels.push_back(plot::curves_panel(std::array{plot::NamedCurve{variable.name, curve}}));
    }
    for (plot::Panel& panel : panels)
        for (plot::Mark& mark : panel.marks)
            mark.room = plot::Mark::Room::all;
    if (!images.empty())
        return plot::images_figure(std::move(images));
    if (panels.empty())
        return std::nullopt;
    return panels.size() == 1 ? plot::figure_of(std::move(panels.front())) : plot::grid_of(std::move(panels));
}

} // namespace

Findings mode_findings(const Model& model, const StudyArguments& arguments, const ShowProgress& progress) {
    const Mode mode =
        find_mode(model, {arguments.starts, arguments.epsilon.value_or(0), arguments.seed, progress});
    Findings findings{.table = table_of(mode), .figure = figure_of(mode), .doubts = mode.doubts};
    for (const Estimate& estimate : mode.estimates)
        findings.json[estimate.variable.name] = json_of(estimate);

    std::string& text = findings.conclusion;
    if (mode.is_regularised)
        text = fmt::format(
            "This is Hosseini's ε-regularised estimate, with ε = {}; the posterior has no mode.\n",
            *arguments.epsilon);
    for (const Sparsity& sparsity : mode.sparsities)
        text += fmt::format("zeros:   {} of the {} {} are exactly 0\n", sparsity.zeros, sparsity.count,
                            printable(sparsity.name));
    text += fmt::format("fit:     the log likelihood is {:.6g}; the conditions for a mode hold to {:.1g}\n",
                        mode.log_likelihood, mode.residual);
    text += mode.is_convex
                ? "search:  the problem is convex, so no mode is higher\n"
                : fmt::format("search:  {} of {} starts reach this height, the greatest found; seed {}\n",
                              mode.agreeing, mode.starts, arguments.seed);
    return findings;
}

} // namespace bip::studies
