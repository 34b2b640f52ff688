// Dense matrices, stored row by row. Eigen's products are instantiated once, behind these functions.
#pragma once

#include <algorithm>
#include <new>
#include <span>
#include <vector>

namespace bip {

// Eigen's sums change with alignment, so buffers start on a cache line and draws repeat exactly.
template <typename T>
struct CacheAligned {
    using value_type = T;
    static constexpr std::align_val_t alignment{64};

    CacheAligned() = default;
    template <typename Other>
    explicit CacheAligned(const CacheAligned<Other>&) {}
    T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
    void deallocate(T* memory, std::size_t) { ::operator delete(memory, alignment); }
    friend bool operator==(const CacheAligned&, const CacheAligned&) = default;
};

using Buffer = std::vector<double, CacheAligned<double>>;

// Entry (i, j) is data[i · stride + j], or data[j · stride + i] if `flipped`.
struct MatrixView {
    const double* data = nullptr;
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t stride = 0;
    bool flipped = false;

    static MatrixView of(std::span<const double> values, std::size_t rows, std::size_t columns) {
        return {values.data(), rows, columns, columns};
    }
    MatrixView transposed() const { return {data, columns, rows, stride, !flipped}; }
    double operator()(std::size_t i, std::size_t j) const {
        return flipped ? data[j * stride + i] : data[i * stride + j];
    }
};

struct Matrix {
    std::size_t rows = 0;
    std::size_t columns = 0;
    Buffer values;

    Matrix() = default;
    Matrix(std::size_t row_count, std::size_t column_count)
        : rows(row_count), columns(column_count), values(row_count * column_count) {}
    explicit Matrix(MatrixView view);

    double& operator()(std::size_t i, std::size_t j) { return values[i * columns + j]; }
    double operator()(std::size_t i, std::size_t j) const { return values[i * columns + j]; }
    std::span<double> row(std::size_t i) { return {values.data() + i * columns, columns}; }
    std::span<const double> row(std::size_t i) const { return {values.data() + i * columns, columns}; }
    MatrixView view() const { return MatrixView::of(values, rows, columns); }
    MatrixView transposed() const { return view().transposed(); }
};

double dot(std::span<const double> first, std::span<const double> second);

// sum += factor · term
void add_scaled(std::span<double> sum, double factor, std::span<const double> term);

// out += factor · left · right, with `out` stored row by row.
void add_product(std::span<double> out, MatrixView left, MatrixView right, double factor = 1);

// out += factor · matrix · vector
void add_product(std::span<double> out, MatrixView matrix, std::span<const double> vector, double factor = 1);

Matrix product(MatrixView left, MatrixView right);

} // namespace bip
