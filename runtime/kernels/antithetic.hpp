// Successive draws that oppose each other have errors that cancel in a mean or a quantile. With a correlation
// of −ρ, a draw is worth (1 + ρ)/(1 − ρ) independent ones for a mean, but (1 − ρ²)/(1 + ρ²) for a variance,
// so ρ is kept moderate.
#pragma once

#include <cmath>
#include <span>

namespace bip {

// Gives fresh standard normals a correlation of −ρ with the last ones. That move is reversible.
inline void oppose(std::span<double> fresh, std::span<const double> last, double opposition) {
    const double renewal = std::sqrt(1 - opposition * opposition);
    for (std::size_t i = 0; i < fresh.size(); ++i)
        fresh[i] = renewal * fresh[i] - opposition * last[i];
}

} // namespace bip
