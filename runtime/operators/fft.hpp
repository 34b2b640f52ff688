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
    explicit RealFft(std::size_t size) : RealFft(1, size) {}
    // Of a matrix, row by row. Its spectrum has as many rows, of columns / 2 + 1 frequencies.
    RealFft(std::size_t rows, std::size_t columns);

    std::size_t size() const { return rows_ * columns_; }
    std::size_t frequencies() const { return rows_ * (columns_ / 2 + 1); }

    // spectrum[k] = Σ values[j] · exp(−2πi jk / size). Each argument has at least the transform's length.
    void forward(const Buffer& values, Spectrum& spectrum) const;
    // size times the inverse of `forward`. It overwrites the spectrum.
    void backward(Spectrum& spectrum, Buffer& values) const;

private:
    struct Plans;
    std::size_t rows_;
    std::size_t columns_;
    std::shared_ptr<const Plans> plans_;
};

} // namespace bip
