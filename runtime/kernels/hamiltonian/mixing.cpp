#include "runtime/kernels/hamiltonian/mixing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace bip::hamiltonian {

std::span<double> Mixing::row(Row which) const {
    const std::size_t size = (sums_.size() - 4) / 5;
    return sums_.subspan(4 + which * size, size);
}

void Mixing::clear() const {
    std::ranges::fill(sums_, 0);
}

// Offsets are from the chain's first place, which keeps their digits.
void Mixing::add(std::span<const double> from, std::span<const double> to, std::size_t steps,
                 bool is_longer) const {
    const std::span<double> origin = row(origins);
    if (paths(false) + paths(true) == 0)
        std::ranges::copy(to, origin.begin());
    ++sums_[is_longer ? 1 : 0];
    sums_[is_longer ? 3 : 2] += static_cast<double>(steps);
    const std::span<double> sum = row(offsets);
    const std::span<double> square = row(squares);
    const std::span<double> moves = row(is_longer ? longer_moves : usual_moves);
#pragma omp simd
    for (std::size_t i = 0; i < to.size(); ++i) {
        const double offset = to[i] - origin[i];
        sum[i] += offset;
        square[i] += offset * offset;
        moves[i] += (to[i] - from[i]) * (to[i] - from[i]);
    }
}

// Variances are within chains, which may be in different modes. The slowest few coordinates are averaged, so
// that chance among thousands counts for little.
double Mixing::slowness(std::span<const Mixing> chains, bool are_longer) {
    const std::size_t size = chains.front().row(origins).size();
    std::vector<double> deviations(size);
    std::vector<double> ratios(size);
    double freedom = 0;
    double moved = 0;
    for (const Mixing& chain : chains) {
        const double count = std::max(chain.paths(false) + chain.paths(true), 1.0);
        freedom += count - 1;
        moved += chain.paths(are_longer);
        for (std::size_t i = 0; i < size; ++i) {
            deviations[i] += chain.row(squares)[i] - std::pow(chain.row(offsets)[i], 2) / count;
            ratios[i] += chain.row(are_longer ? longer_moves : usual_moves)[i];
        }
    }
    for (std::size_t i = 0; i < size; ++i)
        ratios[i] = ratios[i] > 0 ? 2 * deviations[i] / freedom * moved / ratios[i] : 1;
    const auto slowest = std::min(std::ssize(ratios), 1 + std::ssize(ratios) / 256);
    std::ranges::partial_sort(ratios, ratios.begin() + slowest, std::greater<>());
    return std::reduce(ratios.begin(), ratios.begin() + slowest) / static_cast<double>(slowest);
}

} // namespace bip::hamiltonian
