// Discrete convolution of a matrix, directly or by FFT. Matrices are flat, row by row.
#pragma once

#include "runtime/operators/fft.hpp"
#include "runtime/operators/operator.hpp"

#include <array>

namespace bip {

// out[p, q] = Σ taps[a, b] · in[p − first[0] − a, q − first[1] − b], for an output of the input's size.
struct StencilShape {
    std::array<std::size_t, 2> cells;
    std::array<std::size_t, 2> taps;
    std::array<std::ptrdiff_t, 2> first;
    bool periodic = false; // or else zeros lie outside
};

struct Stencil {
    StencilShape shape;
    Buffer taps;
};

OperatorRef stencil_operator(Stencil stencil);
// Adds the row of its matrix that gives this cell.
void add_stencil_row(Sparse& matrix, const Stencil& stencil, std::size_t cell);

// The convolution as a product of spectra, on a torus that is wide enough to leave it unchanged.
class StencilTransform {
public:
    explicit StencilTransform(const StencilShape& shape);

    enum class Part { cells, taps };
    Spectrum of(Part part, std::span<const double> values) const;
    // Adds the part whose spectrum is first · second, or first · conj(second).
    void add_product(Part part, Spectrum first, const Spectrum& second, bool conjugate,
                     std::span<double> out) const;
    double cost() const; // of two transforms

private:
    void for_each_entry(Part part, const auto& use) const;

    StencilShape shape_;
    std::array<std::size_t, 2> size_;
    RealFft fft_;
};

} // namespace bip
