// The pictures of a finished run.
#pragma once

#include "cli/plot/figure.hpp"
#include "runtime/run/saved_run.hpp"

#include <array>

namespace bip {

enum class PlotKind { field, histogram, pairs, fit, residuals, trace, rank };

inline constexpr std::array<std::string_view, 7> plot_kind_names{"field",     "histogram", "pairs", "fit",
                                                                 "residuals", "trace",     "rank"};

struct Entry {
    std::size_t variable = 0;
    std::size_t index = 0; // flat, from 0
};

// What is to be drawn. Each kind of plot takes from it what it can show.
struct Selection {
    std::vector<std::size_t> arrays; // fields, vectors and matrices, whole
    std::vector<Entry> numbers;
    std::vector<std::size_t> fits;
    bool is_named = false; // by the user, so nothing is left out
};

// What is likeliest to be the answer comes first: fields before vectors, and reports before unknowns.
Selection everything_in(const SavedRun& run);

// Each name is that of a variable or of observed data, or an entry such as `v[2]`, `A[1, 3]` or `u(0.25)`.
Result<Selection> selection_of(const SavedRun& run, std::span<const std::string> names);

// The entry of a variable that has the least ESS.
Entry slowest_entry(const SavedRun& run, std::size_t variable);

// That entry of each of the slowest variables, the slowest first.
std::vector<Entry> slowest_entries(const SavedRun& run, std::size_t most);

// Of simulated data.
std::optional<double> true_value(const SavedRun& run, Entry entry);

struct RunFigure {
    std::string subject; // the name of its variable or data, if it has only one
    PlotKind kind = PlotKind::field;
    plot::Figure figure;
};

// None if the selection has nothing for this kind. Histograms and pairs look into the arrays only if there
// are no numbers, or the arrays are named.
std::vector<RunFigure> figures_of(const SavedRun& run, const Selection& selection, PlotKind kind);

// Whether each of its entries is 0 or 1 in every draw. It is then drawn as probabilities.
bool is_indicator(const SavedRun& run, std::size_t variable);

} // namespace bip
