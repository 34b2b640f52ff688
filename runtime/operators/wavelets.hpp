// Periodic wavelet transforms, and the values of functions with φ(x) = Σ mask[k] · φ(2x − k).
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// Of the Daubechies scaling function with 1 to 10 vanishing moments. It sums to 2.
std::vector<double> daubechies_mask(std::size_t moments);

// From orthonormal wavelet coefficients on [0, 1), coarsest first, to the a[k] of Σ a[k] · φ(size · x − k).
// `size` is a power of 2.
OperatorRef wavelet_synthesis(std::span<const double> mask, std::size_t size);

// From the a[k] of Σ a[k] · φ(size · x − k) to those for twice the size.
OperatorRef subdivision(std::span<const double> mask, std::size_t size);

// A continuous φ with ∫ φ = 1.
class Refinable {
public:
    explicit Refinable(std::vector<double> mask);

    std::span<const double> mask() const { return mask_; }
    // φ(t), φ(t + 1), … over its support, for 0 ≤ t < 1.
    std::vector<double> values_from(double t) const;
    // x ↦ ∫ φ over [x − 1, x].
    Refinable averaged() const;
    // The θ with φ′(x) = θ(x) − θ(x − 1).
    Refinable differentiated() const;

private:
    std::vector<double> halved(const std::vector<double>& values, std::size_t digit) const;

    std::vector<double> mask_;
    std::vector<double> at_integers_;
};

} // namespace bip
