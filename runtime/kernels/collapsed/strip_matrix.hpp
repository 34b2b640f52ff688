// A symmetric matrix P, laid out for the two operations that take most of the kernel's time.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <array>

namespace bip::collapsed {

inline constexpr std::size_t block_size = 8;

// Vectors that meet P are padded with zeros to this length.
inline std::size_t padded(std::size_t size) {
    return (size + 7) / 8 * 8;
}

using BlockVectors = std::array<const double*, block_size>;

// out[i] = vector · rows[i], for the `block_size` padded rows that start at `rows`.
void block_dots(std::span<const double> vector, const double* rows, double* out);

// sum += Σ factors[i] · rows[i], for such rows.
void add_rows(std::span<double> sum, const double* factors, const double* rows);

class StripMatrix {
public:
    enum class Part { whole, lower };

    void set_zero(std::size_t size);
    void assign(const Matrix& matrix);
    Matrix lower_triangle(std::size_t size) const;

    void multiply(std::span<const double> vector, std::span<double> out) const;
    // Row i of `out` becomes P · vectors[i].
    void multiply(const BlockVectors& vectors, Matrix& out) const;
    // P += Σ factors[i] · vectors[i] · vectors[i]ᵀ
    void add(std::span<const double> factors, const BlockVectors& vectors, Part part = Part::whole);

private:
    std::size_t place(std::size_t row, std::size_t column) const;

    std::size_t size_ = 0;
    Buffer strips_; // strips of as many columns as a pack has lanes, each stored row by row
};

} // namespace bip::collapsed
