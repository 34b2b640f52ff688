// Finds a mode of a log density in a few dimensions, and its shape there, from values alone.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <functional>

namespace bip {

// Up to a constant. −∞ and NaN both mean that the point is impossible.
using LogDensity = std::function<double(std::span<const double>)>;

struct HyperPoint {
    std::vector<double> hyper;
    double log_density = 0;
};

// Moves a possible point uphill. Returns a lower triangular L such that N(point, L Lᵀ) resembles the density
// there. In d dimensions it takes about 5 d² + 50 d evaluations, and never over 40 (d² + 130 d).
Matrix climb_to_mode(HyperPoint& point, const LogDensity& density);

} // namespace bip
