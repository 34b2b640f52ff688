#include "runtime/kernels/collapsed/fit_error.hpp"

#include <algorithm>
#include <cmath>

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

Bounded FitError::bounded(double latent) const {
    const double place = (std::log(std::abs(latent)) - lowest_log) * cells_per_unit;
    const bool in_table = place >= 2 && place < static_cast<double>(cells_.size() - 3);
    if (!in_table)
        return {exact(latent)};
    const auto i = static_cast<std::size_t>(place);
    const double share = place - static_cast<double>(i);
    return {cells_[i].value + share * (cells_[i + 1].value - cells_[i].value), cells_[i].margin};
}

} // namespace bip::collapsed
