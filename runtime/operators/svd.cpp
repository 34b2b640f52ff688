// The singular value decomposition, from Gram matrices. One Gram matrix resolves the values within a factor
// of 1000 of the largest, so these are peeled off in layers.
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <limits>

namespace bip {
namespace {

constexpr double layer_depth = 1e-3;
constexpr double negligible = 1e-14;

// F with Fᵀ F = gram to rounding, and as few rows as that takes: Cholesky's method with pivots.
Matrix low_rank_factor(const Matrix& gram) {
    const std::size_t size = gram.rows;
    std::vector<double> unexplained(size);
    for (std::size_t i = 0; i < size; ++i)
        unexplained[i] = gram(i, i);
    const double floor = std::numeric_limits<double>::epsilon() * std::ranges::max(unexplained);

    Matrix factor(size, size);
    std::vector<double> column;
    for (factor.rows = 0; factor.rows < size; ++factor.rows) {
        const auto pivot =
            static_cast<std::size_t>(std::ranges::max_element(unexplained) - unexplained.begin());
        if (unexplained[pivot] <= floor)
            break;
        column.resize(factor.rows);
        for (std::size_t k = 0; k < factor.rows; ++k)
            column[k] = factor(k, pivot);
        const std::span row = factor.row(factor.rows);
        std::ranges::copy(gram.row(pivot), row.begin());
        add_product(row, factor.transposed(), column, -1);
        const double scale = 1 / std::sqrt(unexplained[pivot]);
        for (std::size_t i = 0; i < size; ++i) {
            row[i] *= scale;
            unexplained[i] -= row[i] * row[i];
        }
        unexplained[pivot] = 0;
    }
    return factor;
}

// Scales the row to length 1, and returns the length that it had.
double normalise(std::span<double> row) {
    const double length = std::sqrt(dot(row, row));
    for (double& entry : row)
        entry /= length;
    return length;
}

void append_rows(Matrix& matrix, const Matrix& more) {
    matrix.values.append_range(more.values);
    matrix.rows += more.rows;
}

// Adds the top layer of `rest`, down to `floor`, to the decomposition. False if there is none.
bool peel_layer(const Matrix& rest, double floor, Svd& svd) {
    const Matrix factor = low_rank_factor(product(rest.view(), rest.transposed()));
    if (factor.rows == 0)
        return false;
    const SymmetricEigen eigen = symmetric_eigen(product(factor.view(), factor.transposed()));
    const double least = std::max(layer_depth * layer_depth * eigen.values[0], floor * floor);
    const auto count = std::min(
        static_cast<std::size_t>(std::ranges::count_if(eigen.values, [&](double x) { return x > least; })),
        rest.rows - svd.values.size());
    if (count == 0)
        return false;

    Matrix left = product(MatrixView::of(eigen.vectors.values, count, factor.rows), factor.view());
    for (std::size_t k = 0; k < count; ++k)
        normalise(left.row(k));
    Matrix right = product(left.view(), rest.view());
    for (std::size_t k = 0; k < count; ++k)
        svd.values.push_back(normalise(right.row(k)));
    append_rows(svd.left, left);
    append_rows(svd.right, right);
    return true;
}

// rest ← (I − leftᵀ left) · rest · (I − rightᵀ right)
void project_out(Matrix& rest, const Svd& svd) {
    add_product(rest.values, svd.left.transposed(), product(svd.left.view(), rest.view()).view(), -1);
    add_product(rest.values, product(rest.view(), svd.right.transposed()).view(), svd.right.view(), -1);
}

} // namespace

Svd thin_svd(MatrixView matrix) {
    if (matrix.rows > matrix.columns) {
        Svd svd = thin_svd(matrix.transposed());
        std::swap(svd.left, svd.right);
        return svd;
    }
    Svd svd{{}, Matrix(0, matrix.rows), Matrix(0, matrix.columns)};
    Matrix rest(matrix);
    double unit = 0; // keeps the squares within range
    for (const double entry : rest.values)
        unit = std::max(unit, std::abs(entry));
    if (unit == 0)
        return svd;
    for (double& entry : rest.values)
        entry /= unit;

    double floor = 0;
    while (peel_layer(rest, floor, svd) && svd.values.size() < rest.rows) {
        floor = negligible * svd.values[0];
        project_out(rest, svd);
    }
    // Rounding can swap values that are all but equal.
    double previous = std::numeric_limits<double>::infinity();
    for (double& value : svd.values)
        previous = value = std::min(previous, value * unit);
    return svd;
}

} // namespace bip
