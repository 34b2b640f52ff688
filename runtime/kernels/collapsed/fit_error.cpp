// Tabulates the error of a ladder, with a bound for each cell.
#include "runtime/kernels/collapsed/fit_error.hpp"

#include "runtime/operators/vector_math.hpp"

#include <algorithm>

namespace bip::collapsed {
namespace {

constexpr double lowest_log = -26;
constexpr double highest_log = 12;
constexpr double cells_per_unit = 80;

} // namespace

FitError::FitError(LawRef law, Ladder ladder)
    : law_(std::move(law)), ladder_(std::move(ladder)),
      cells_(static_cast<std::size_t>((highest_log - lowest_log) * cells_per_unit)) {
    for (std::size_t i = 0; i < cells_.size(); ++i)
        cells_[i].value = exact(std::exp(lowest_log + static_cast<double>(i) / cells_per_unit));
    // The error of a chord is at most this at a corner, and a quarter of it on a smooth curve.
    const auto bend = [&](std::size_t i) {
        return std::abs(cells_[i - 1].value - 2 * cells_[i].value + cells_[i + 1].value);
    };
    for (std::size_t i = 2; i + 3 < cells_.size(); ++i)
        cells_[i].margin = std::max({bend(i - 1), bend(i), bend(i + 1), bend(i + 2)}) / 2 + 1e-9;
}

double FitError::exact(double latent) const {
    const double distance = std::max(std::abs(latent), 1e-200); // rounding may land on a pole
    return law_->log_density(distance) - ladder_.log_density(distance);
}

Bounded FitError::bounded_sum(std::span<const double> latents, std::span<const std::size_t> sites) const {
    std::vector<double> places(sites.size());
    std::ranges::transform(sites, places.begin(), [&](std::size_t site) { return latents[site]; });
    for (double& place : places)
        place = (std::log(std::abs(place)) - lowest_log) * cells_per_unit;

    Bounded sum;
    const auto end = static_cast<double>(cells_.size() - 3);
    for (std::size_t i = 0; i < places.size(); ++i) {
        const bool in_table = places[i] >= 2 && places[i] < end;
        if (!in_table) {
            sum.value += exact(latents[sites[i]]);
            continue;
        }
        const auto index = static_cast<int>(places[i]);
        const Cell* const cell = &cells_[static_cast<std::size_t>(index)];
        sum.value += cell[0].value + (places[i] - index) * (cell[1].value - cell[0].value);
        sum.margin += cell[0].margin;
    }
    return sum;
}

} // namespace bip::collapsed
