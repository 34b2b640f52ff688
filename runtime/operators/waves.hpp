// Sums of sines and cosines of whole frequencies.
#pragma once

#include "runtime/operators/operator.hpp"

#include <complex>

namespace bip {

// The function t ↦ Re(amplitude · exp(2πi · frequency · t)), of period 1.
struct Wave {
    std::size_t frequency = 0;
    std::complex<double> amplitude;
};

// From a coefficient for each wave to the sum's values at these t.
OperatorRef waves_at(std::span<const Wave> waves, std::span<const double> points);

// The same, by FFT, at t = (j + offset) / steps for each j < count and then each offset. count ≤ steps.
OperatorRef waves_on_grid(std::span<const Wave> waves, std::size_t steps, std::size_t count,
                          std::span<const double> offsets);

} // namespace bip
