// The discrete Fourier transform of real values. Only fft.cpp knows which library computes it.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <complex>
#include <memory>

namespace bip {

using Spectrum = std::vector<std::complex<double>, CacheAligned<std::complex<double>>>;

// Immutable, so threads may share one.
class RealFft {
public:
    explicit RealFft(std::size_t size);

    std::size_t size() const { return size_; }
    std::size_t frequencies() const { return size_ / 2 + 1; }

    // spectrum[k] = Σ values[j] · exp(−2πi jk / size). Each argument has at least the transform's length.
    void forward(const Buffer& values, Spectrum& spectrum) const;
    // size times the inverse of `forward`. It overwrites the spectrum.
    void backward(Spectrum& spectrum, Buffer& values) const;

private:
    struct Plans;
    std::size_t size_;
    std::shared_ptr<const Plans> plans_;
};

} // namespace bip
