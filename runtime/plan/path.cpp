// Finding a Markov path in a linear model: running sums of the latents, of which each datum sees one or a
// few.
#include "runtime/operators/columns.hpp"
#include "runtime/plan/split.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

constexpr std::size_t nowhere = MarkovPath::nowhere;

// For a matrix with at most one entry a row: its column and its value.
struct Picks {
    std::vector<std::size_t> columns;
    std::vector<double> values;
};

std::optional<Picks> picks_of(std::span<const OperatorRef> maps, std::size_t size) {
    const std::optional<Sparse> entries = chained(maps, size)->entries();
    if (!entries)
        return std::nullopt;
    Picks picks{std::vector(entries->rows(), nowhere), std::vector(entries->rows(), 0.0)};
    for (std::size_t row = 0; row < entries->rows(); ++row) {
        for (std::size_t at = entries->starts[row]; at < entries->starts[row + 1]; ++at) {
            if (picks.columns[row] != nowhere && picks.columns[row] != entries->places[at])
                return std::nullopt;
            picks.columns[row] = entries->places[at];
            picks.values[row] += entries->values[at];
        }
    }
    return picks;
}

// The cells that each datum sees, in rising order.
std::optional<Sparse> sight_of(std::span<const OperatorRef> maps, std::size_t size, Sight sight) {
    if (sight == Sight::one_cell)
        return picks_of(maps, size).transform([&](const Picks& picks) {
            Sparse rows{size};
            for (std::size_t row = 0; row < picks.columns.size(); ++row) {
                if (picks.columns[row] != nowhere)
                    rows.add(picks.columns[row], picks.values[row]);
                rows.end_row();
            }
            return rows;
        });
    constexpr double negligible = 1e-11;
    constexpr double most_a_row = 512;
    constexpr double most_work = 2e10;
    const OperatorRef map = chained(maps, size);
    if (size * map->rows() > 1U << 20U) {
        const ColumnReader::Forecast forecast = ColumnReader(map, negligible).forecast();
        if (forecast.entries > most_a_row * static_cast<double>(map->rows()) || forecast.work > most_work)
            return std::nullopt;
    }
    return transposed(columns_of(map, negligible));
}

// A term that is: one latent for each cell, a running sum, perhaps centring, some cells for each datum.
struct PathTerm {
    Picks steps;
    bool centred = false;
    Sight sight;
    Sparse seen;
};

std::optional<PathTerm> as_path(const AffineTerm& term, std::size_t size, Sight sight) {
    const auto sum = std::ranges::find(term.maps, Operator::Form::running_sum, &Operator::form);
    if (sum == term.maps.end())
        return std::nullopt;
    const bool centred = sum + 1 != term.maps.end() && sum[1]->form() == Operator::Form::centring;
    std::optional<Picks> steps = picks_of({term.maps.begin(), sum}, size);
    if (!steps)
        return std::nullopt;
    std::vector<std::size_t> used = steps->columns;
    std::erase(used, nowhere);
    std::ranges::sort(used);
    if (used.size() != size || std::ranges::adjacent_find(used) != used.end())
        return std::nullopt;
    return sight_of({sum + (centred ? 2 : 1), term.maps.end()}, (*sum)->rows(), sight)
        .transform([&](Sparse seen) { return PathTerm{*std::move(steps), centred, sight, std::move(seen)}; });
}

std::vector<double> row_totals(const Sparse& matrix) {
    std::vector<double> sums(matrix.rows());
    for (std::size_t row = 0; row < sums.size(); ++row)
        for (std::size_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
            sums[row] += matrix.values[at];
    return sums;
}

// The g with column = g · weights, but for rounding.
std::optional<double> multiple_of(std::span<const double> column, std::span<const double> weights) {
    const double factor = dot(column, weights) / dot(weights, weights);
    for (std::size_t i = 0; i < column.size(); ++i)
        if (std::abs(column[i] - factor * weights[i]) > 1e-9 * std::abs(column[i]))
            return std::nullopt;
    return std::isfinite(factor) && factor != 0 ? std::optional(factor) : std::nullopt;
}

// One latent entry's place in the path. Cell 0 stands before the first cell, for what shifts the whole path.
struct PathStep {
    std::size_t cell = 0;
    const Vertex* input = nullptr;
    std::size_t entry = 0;
    double gain = 0;
};

// A latent's steps, if it can join this path. A centred or pinned path takes no second sum.
std::vector<PathStep> steps_of(const Latent& latent, const AffineTerm& term, const Latent& main,
                               const PathTerm& path) {
    const Vertex* input = latent.input.get();
    const std::optional<PathTerm> own =
        input == main.input.get() ? path : as_path(term, input->size, path.sight);
    std::vector<PathStep> steps;
    if (own) {
        const bool plain = !path.centred && !own->centred && !main.sums_to_zero && !latent.sums_to_zero;
        if (own->seen.starts != path.seen.starts || own->seen.places != path.seen.places)
            return {};
        const std::optional<double> factor = multiple_of(own->seen.values, path.seen.values);
        if (!factor || (!plain && input != main.input.get()))
            return {};
        for (std::size_t cell = 0; cell < own->steps.columns.size(); ++cell)
            if (own->steps.columns[cell] != nowhere)
                steps.push_back(
                    {cell + 1, input, own->steps.columns[cell], *factor * own->steps.values[cell]});
    } else if (input->size == 1 && !term.maps.empty()) {
        if (const std::optional<double> gain =
                multiple_of(written_out(*chain(term.maps)).values, row_totals(path.seen)))
            steps.push_back({0, input, 0, *gain});
    }
    return steps;
}

PathSplit assemble(Split split, std::vector<PathStep> steps, const PathTerm& main) {
    std::ranges::stable_sort(steps, {}, &PathStep::cell);
    std::unordered_map<const Vertex*, std::size_t> offsets;
    std::size_t offset = 0;
    for (const Latent& latent : split.latents(true)) {
        offsets[latent.input.get()] = offset;
        offset += latent.input->size;
    }
    MarkovPath path{.first_is_mean = main.centred};
    for (const PathStep& step : steps) {
        path.latents.push_back(offsets.at(step.input) + step.entry);
        path.gains.push_back(step.gain);
    }
    Sparse sight{steps.size()};
    for (std::size_t row = 0; row < main.seen.rows(); ++row) {
        for (std::size_t at = main.seen.starts[row]; at < main.seen.starts[row + 1]; ++at) {
            const auto after = std::ranges::upper_bound(steps, main.seen.places[at] + 1, {}, &PathStep::cell);
            if (after != steps.begin())
                sight.add(static_cast<std::size_t>(after - steps.begin()) - 1, main.seen.values[at]);
        }
        const bool is_blind = sight.values.size() == sight.starts.back();
        path.seen.push_back(is_blind ? nowhere : sight.places.back());
        path.weights.push_back(is_blind ? 0 : sight.values.back());
        sight.end_row();
    }
    return {std::move(split), std::move(path), std::move(sight)};
}

} // namespace

std::expected<PathSplit, std::string> find_path(const Split& split, Sight sight) {
    const std::vector<Latent> linear = split.latents(true);
    const auto term_of = [&](const Latent& latent) {
        const auto found = split.form.terms.find(latent.input.get());
        return found == split.form.terms.end() ? AffineTerm{} : found->second;
    };
    std::optional<PathTerm> main;
    const Latent* longest = nullptr;
    for (const Latent& latent : linear) {
        std::optional<PathTerm> own = as_path(term_of(latent), latent.input->size, sight);
        if (own && (!longest || latent.input->size > longest->input->size)) {
            main = std::move(own);
            longest = &latent;
        }
    }
    if (!main)
        return std::unexpected(sight == Sight::one_cell
                                   ? "the prior is not a path whose cells the data see one by one"
                                   : "the prior is not a path of which each datum sees a short stretch");
    std::vector<PathStep> steps;
    InputSet members;
    std::size_t shifts = 0;
    for (const Latent& latent : linear) {
        const std::vector<PathStep> own = steps_of(latent, term_of(latent), *longest, *main);
        const bool is_shift = !own.empty() && own.front().cell == 0;
        // A shift would move the pinned end too.
        if (own.empty() || (is_shift && (main->centred ? shifts > 0 : longest->sums_to_zero)))
            continue;
        shifts += is_shift ? 1 : 0;
        steps.append_range(own);
        members.insert(latent.input.get());
    }
    if (!members.contains(longest->input.get()))
        return std::unexpected("the data do not see the path");
    if (main->centred && (shifts == 0 || main->steps.columns.front() != nowhere))
        return std::unexpected(
            "the path is closed into a loop, or its level is not a scale mixture of normals");
    Split kept = narrowed(split, [&](const Latent& latent) { return members.contains(latent.input.get()); });
    return assemble(std::move(kept), std::move(steps), *main);
}

} // namespace bip
