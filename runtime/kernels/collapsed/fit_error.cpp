// Tabulates the error of a ladder, with a bound for each cell.
#include "runtime/kernels/collapsed/fit_error.hpp"

#include "runtime/operators/vector_math.hpp"

#include <algorithm>

namespace bip::collapsed {
namespace {

constexpr double lowest_log = -26;
constexpr double highest_log = 12;

} // namespace

// A margin falls with the square of a cell's width, so the sum of `count` margins stays small.
FitError::FitError(LawRef law, Ladder ladder, std::size_t count)
    : law_(std::move(law)), ladder_(std::move(ladder)),
      cells_per_unit_(std::clamp(5 * std::sqrt(static_cast<double>(count)), 80.0, 400.0)),
      cells_per_side_(static_cast<std::size_t>((highest_log - lowest_log) * cells_per_unit_)) {
    tabulate(1);
    if (!ladder_.means.empty())
        tabulate(-1);
}

void FitError::tabulate(double sign) {
    std::vector<Cell> cells(cells_per_side_);
    for (std::size_t i = 0; i < cells.size(); ++i)
        cells[i].value =
            exact(ladder_.centre + sign * std::exp(lowest_log + static_cast<double>(i) / cells_per_unit_));
    // The error of a chord is about half of this at a corner, and an eighth of it on a smooth curve.
    const auto bend = [&](std::size_t i) {
        return std::abs(cells[i - 1].value - 2 * cells[i].value + cells[i + 1].value);
    };
    for (std::size_t i = 2; i + 3 < cells.size(); ++i)
        cells[i].margin = std::max({bend(i - 1), bend(i), bend(i + 1), bend(i + 2)}) + 1e-8;
    cells_.append_range(cells);
}

double FitError::exact(double latent) const {
    if (latent == 0 && ladder_.variances.front() == 0)
        return 0;                                                     // the atom has its true weight
    const double value = std::abs(latent) < 1e-150 ? 1e-150 : latent; // rounding may land on a pole
    return law_->log_density(value) - ladder_.log_density(value);
}

Bounded FitError::bounded_sum(std::span<const double> latents, std::span<const std::size_t> sites) const {
    std::vector<double> places(sites.size());
    std::ranges::transform(sites, places.begin(), [&](std::size_t site) { return latents[site]; });
    for (double& place : places)
        place = (std::log(std::abs(place - ladder_.centre)) - lowest_log) * cells_per_unit_;

    Bounded sum;
    const auto end = static_cast<double>(cells_per_side_ - 3);
    for (std::size_t i = 0; i < places.size(); ++i) {
        const bool in_table = places[i] >= 2 && places[i] < end;
        if (!in_table) {
            sum.value += exact(latents[sites[i]]);
            continue;
        }
        const auto index = static_cast<int>(places[i]);
        const std::size_t side = latents[sites[i]] < ladder_.centre ? cells_.size() - cells_per_side_ : 0;
        const Cell* const cell = &cells_[side + static_cast<std::size_t>(index)];
        sum.value += cell[0].value + (places[i] - index) * (cell[1].value - cell[0].value);
        sum.margin += cell[0].margin;
    }
    return sum;
}

} // namespace bip::collapsed
