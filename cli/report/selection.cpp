// Choosing what to draw of a run.
#include "cli/report/run_figures.hpp"
#include "compiler/fault.hpp"
#include "compiler/lower/names.hpp"
#include "grammar/characters.hpp"
#include "grammar/parse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace bip {
namespace {

using syntax::Form;

bool is_field(const Variable& variable) {
    return !variable.axes.empty() && !variable.axes.front().name.empty();
}

void add_variable(Selection& selection, const SavedRun& run, std::size_t variable) {
    if (run.variables[variable].axes.empty())
        selection.numbers.emplace_back(variable, 0);
    else if (run.variables[variable].size() > 0)
        selection.arrays.push_back(variable);
}

// A constant has no ESS, and comes last.
double pace_of(const EntrySummary& summary) {
    return std::isnan(summary.ess_bulk) ? std::numeric_limits<double>::infinity() : summary.ess_bulk;
}

// NaN unless it is a number as written.
double literal(const syntax::Expression& expression) {
    if (expression.form == Form::unary)
        return (expression.text == "-" ? -1 : 1) * literal(expression.children.front());
    double value = EntrySummary::none;
    if (expression.form == Form::number)
        std::from_chars(expression.text.data(), expression.text.data() + expression.text.size(), value);
    return value;
}

// Along one axis, which is drawn over `drawn`.
std::size_t cell_at(const std::vector<double>& centres, const std::vector<double>& drawn, double place) {
    const double half =
        centres.size() > 1 ? (centres[1] - centres[0]) / 2 : (drawn.back() - drawn.front()) / 2;
    const double reach = half * (1 + 1e-9);
    if (!(centres.front() - reach <= place && place <= centres.back() + reach))
        fail(fmt::format("the place must be a number from {:.6g} to {:.6g}", centres.front() - half,
                         centres.back() + half));
    return std::min(
        static_cast<std::size_t>(std::ranges::upper_bound(centres, place - half) - centres.begin()),
        centres.size() - 1);
}

// The saved entry whose cell holds this place: x, or in the plane x and y, with or without brackets.
std::size_t entry_at(const Variable& field, const Places& places, std::span<const syntax::Expression> place) {
    if (place.size() == 1 && place.front().form == Form::list && field.axes.size() == 2)
        place = place.front().children;
    if (place.size() != field.axes.size())
        fail(field.axes.size() == 2 ? "a place in the plane is written `u(0.3, 0.5)`"
                                    : "only a field is read at a place, and at one",
             "an entry is written `v[2]`");
    std::size_t entry = 0;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
        const std::vector<double>& centres = field.axes[axis].coordinates;
        entry = entry * centres.size() +
                cell_at(centres, axis == 1 && places.is_image() ? places.y : places.x, literal(place[axis]));
    }
    return entry;
}

// One index is flat, as in summary.csv.
std::size_t entry_indexed(const Variable& variable, std::span<const syntax::Expression> indexes) {
    if (indexes.size() != 1 && indexes.size() != variable.axes.size())
        fail("it has the wrong number of indexes");
    std::size_t entry = 0;
    for (std::size_t axis = 0; axis < indexes.size(); ++axis) {
        const std::size_t size =
            indexes.size() == 1 ? variable.size() : variable.axes[axis].coordinates.size();
        const double index = literal(indexes[axis]);
        if (!(index >= 1 && index <= static_cast<double>(size)) || index != std::floor(index))
            fail(fmt::format("the index must be a whole number from 1 to {}", size));
        entry = entry * size + static_cast<std::size_t>(index) - 1;
    }
    return entry;
}

[[noreturn]] void refuse_name(const SavedRun& run, std::string_view name) {
    std::vector<std::string> known;
    known.reserve(run.variables.size() + run.sketch.fits.size());
    for (const Variable& variable : run.variables)
        known.push_back(excerpt(variable.name));
    for (const Fit& fit : run.sketch.fits)
        known.push_back(excerpt(fit.name));
    const std::string near = suggestion(name, known);
    fail("the run has nothing of that name",
         near.empty() ? fmt::format("it has {}; `report` saves other quantities", fmt::join(known, ", "))
                      : near);
}

void add_named(Selection& selection, const SavedRun& run, const std::string& name) {
    const std::size_t fits_before = selection.fits.size();
    for (std::size_t i = 0; i < run.sketch.fits.size(); ++i)
        if (run.sketch.fits[i].name == name)
            selection.fits.push_back(i);
    if (selection.fits.size() > fits_before)
        return;
    Diagnostics faults;
    const syntax::Expression written = parse_expression({{"", name}}, 0, faults);
    const bool is_entry = written.form == Form::call || written.form == Form::index;
    const syntax::Expression& whole = is_entry ? written.children.front() : written;
    const auto found = std::ranges::find(run.variables, whole.text, &Variable::name);
    if (!faults.empty() || whole.form != Form::name || found == run.variables.end())
        refuse_name(run, whole.form == Form::name ? whole.text : name);
    const auto variable = static_cast<std::size_t>(found - run.variables.begin());
    if (!is_entry)
        add_variable(selection, run, variable);
    else if (written.form == Form::index)
        selection.numbers.emplace_back(variable,
                                       entry_indexed(*found, std::span(written.children).subspan(1)));
    else if (is_field(*found) && found->size() > 0)
        selection.numbers.emplace_back(variable, entry_at(*found, run.sketch.spreads[variable].places,
                                                          std::span(written.children).subspan(1)));
    else
        fail("only a field is read at a place, and at one", "an entry is written `v[2]`");
}

} // namespace

Selection everything_in(const SavedRun& run) {
    Selection selection;
    for (std::size_t i = 0; i < run.variables.size(); ++i)
        add_variable(selection, run, i);
    std::ranges::stable_sort(selection.arrays, {}, [&](std::size_t i) {
        return std::pair(!is_field(run.variables[i]), !run.variables[i].is_report);
    });
    for (std::size_t i = 0; i < run.sketch.fits.size(); ++i)
        selection.fits.push_back(i);
    return selection;
}

Result<Selection> selection_of(const SavedRun& run, std::span<const std::string> names) {
    Selection selection{.is_named = true};
    for (const std::string& name : names) {
        try {
            add_named(selection, run, name);
        } catch (Fault& fault) {
            fault.diagnostic.message =
                fmt::format("cannot plot `{}`: {}", excerpt(name), fault.diagnostic.message);
            return std::unexpected(std::move(fault.diagnostic));
        }
    }
    return selection;
}

Entry slowest_entry(const SavedRun& run, std::size_t variable) {
    const std::span<const EntrySummary> summaries = run.summaries_of(variable);
    return {variable,
            static_cast<std::size_t>(std::ranges::min_element(summaries, {}, pace_of) - summaries.begin())};
}

std::vector<Entry> slowest_entries(const SavedRun& run, std::size_t most) {
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < run.variables.size(); ++i)
        if (run.variables[i].size() > 0)
            entries.push_back(slowest_entry(run, i));
    std::ranges::stable_sort(
        entries, {}, [&](Entry entry) { return pace_of(run.summaries_of(entry.variable)[entry.index]); });
    entries.resize(std::min(entries.size(), most));
    return entries;
}

} // namespace bip
