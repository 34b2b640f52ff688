// The isotropic wavelet transform of a square.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// From orthonormal coefficients on the unit torus to the a[k, l] of Σ a[k, l] · φ(side · x − k) ·
// φ(side · y − l). `side` is a power of 2. The constant comes first; then each level has three square blocks,
// row by row: φ(x)ψ(y), ψ(x)φ(y) and ψ(x)ψ(y).
OperatorRef plane_wavelet_synthesis(std::span<const double> mask, std::size_t side);

} // namespace bip
