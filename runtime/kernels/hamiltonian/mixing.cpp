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

// The slowest few are averaged, so that chance among thousands counts for little.
double Mixing::slowness(std::span<const Mixing> chains, bool are_longer) {
    const std::span<const double> origin = chains.front().row(origins);
    std::vector<double> sums(origin.size());
    std::vector<double> square_sums(origin.size());
    std::vector<double> ratios(origin.size());
    double count = 0;
    double moved = 0;
    for (const Mixing& chain : chains) {
        const double own = chain.paths(false) + chain.paths(true);
        count += own;
        moved += chain.paths(are_longer);
        for (std::size_t i = 0; i < origin.size(); ++i) {
            const double shift = chain.row(origins)[i] - origin[i];
            const double sum = chain.row(offsets)[i];
            sums[i] += sum + own * shift;
            square_sums[i] += chain.row(squares)[i] + shift * (2 * sum + own * shift);
            ratios[i] += chain.row(are_longer ? longer_moves : usual_moves)[i];
        }
    }
    for (std::size_t i = 0; i < origin.size(); ++i) {
        const double variance = (square_sums[i] - sums[i] * sums[i] / count) / count;
        ratios[i] = ratios[i] > 0 ? 2 * variance * moved / ratios[i] : 1;
    }
    const auto slowest = std::min(std::ssize(ratios), 1 + std::ssize(ratios) / 256);
    std::ranges::partial_sort(ratios, ratios.begin() + slowest, std::greater<>());
    return std::reduce(ratios.begin(), ratios.begin() + slowest) / static_cast<double>(slowest);
}

} // namespace bip::hamiltonian
