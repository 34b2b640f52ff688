#include "runtime/kernels/column_lengths.hpp"

#include "runtime/laws/random.hpp"

#include <algorithm>

namespace bip {

// For white noise e, the mean of (Aᵀ e)² is the diagonal of Aᵀ A.
Buffer squared_lengths(const Operator& map, std::span<const double> units, std::size_t probes) {
    Random random(0);
    Buffer noise(map.rows());
    Buffer pulled(map.columns());
    Buffer squares(map.columns());
    for (std::size_t probe = 0; probe < probes; ++probe) {
        random.fill_normal(noise);
        std::ranges::transform(noise, units, noise.begin(), std::divides{});
        map.adjoint(noise, pulled);
        for (std::size_t j = 0; j < pulled.size(); ++j)
            squares[j] += pulled[j] * pulled[j] / static_cast<double>(probes);
    }
    return squares;
}

} // namespace bip
