// The singular value decomposition, from Gram matrices. One Gram matrix resolves the values within a factor
// of 1000 of the largest, so these are peeled off in layers.
#include "runtime/operators/columns.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <random>

namespace bip {
namespace {

constexpr double layer_depth = 1e-3;
constexpr double negligible = 1e-14;
constexpr std::size_t sketch_size = 48;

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
    if (rest.rows == 0)
        return false;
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

Svd by_layers(Matrix rest) {
    Svd svd{{}, Matrix(0, rest.rows), Matrix(0, rest.columns)};
    double floor = 0;
    while (peel_layer(rest, floor, svd) && svd.values.size() < rest.rows) {
        floor = negligible * svd.values[0];
        project_out(rest, svd);
    }
    return svd;
}

// Orthonormal rows that span these, less their parts along `basis`.
Matrix new_directions(Matrix rows, const Matrix& basis) {
    // A direction that is only rounding may lie along the basis, and then shrinks in the second pass.
    for (const double least : {0.0, 0.5}) {
        add_product(rows.values, product(rows.view(), basis.transposed()).view(), basis.view(), -1);
        Svd svd = by_layers(std::move(rows));
        rows = std::move(svd.right);
        rows.rows =
            static_cast<std::size_t>(std::ranges::count_if(svd.values, [&](double x) { return x > least; }));
        rows.values.resize(rows.rows * rows.columns);
    }
    return rows;
}

// Random sums of its columns span the range of a smoothing map, at a cost that is linear in the rank
// (Martinsson and Voronin, 2016). Nothing if the rank is over a quarter of the rows.
std::optional<Svd> by_sketches(Matrix rest) {
    Matrix basis(0, rest.rows);
    Matrix reduced(0, rest.columns);
    Matrix signs(sketch_size, rest.columns);
    std::mt19937_64 bits(rest.columns);
    double largest = 0;
    while (4 * basis.rows <= rest.rows) {
        std::ranges::generate(signs.values, [&] { return bits() % 2 == 0 ? 1 : -1; });
        const Matrix directions = new_directions(product(signs.view(), rest.transposed()), basis);
        const Matrix parts = product(directions.view(), rest.view());
        double longest = 0;
        for (std::size_t k = 0; k < parts.rows; ++k)
            longest = std::max(longest, std::sqrt(dot(parts.row(k), parts.row(k))));
        largest = std::max(largest, longest);
        append_rows(basis, directions);
        append_rows(reduced, parts);
        if (longest <= negligible * largest) {
            Svd svd = by_layers(std::move(reduced));
            svd.left = product(svd.left.view(), basis.view());
            return svd;
        }
        add_product(rest.values, directions.transposed(), parts.view(), -1);
    }
    return std::nullopt;
}

} // namespace

Svd thin_svd(MatrixView matrix) {
    if (matrix.rows > matrix.columns) {
        Svd svd = thin_svd(matrix.transposed());
        std::swap(svd.left, svd.right);
        return svd;
    }
    Matrix scaled(matrix);
    double unit = 0; // keeps the squares within range
    for (const double entry : scaled.values)
        unit = std::max(unit, std::abs(entry));
    if (unit == 0)
        return {{}, Matrix(0, matrix.rows), Matrix(0, matrix.columns)};
    for (double& entry : scaled.values)
        entry /= unit;

    std::optional<Svd> sketched = matrix.rows >= 8 * sketch_size ? by_sketches(scaled) : std::nullopt;
    Svd svd = sketched ? *std::move(sketched) : by_layers(std::move(scaled));
    // Rounding can swap values that are all but equal.
    double previous = std::numeric_limits<double>::infinity();
    for (double& value : svd.values)
        previous = value = std::min(previous, value * unit);
    return svd;
}

std::size_t likely_rank(const Matrix& matrix) {
    constexpr std::size_t tried = 8 * sketch_size;
    const std::size_t most = std::min(matrix.rows, matrix.columns);
    if (most < 3 * tried)
        return most;
    Matrix some(0, matrix.columns);
    for (const std::size_t row : scattered_places(matrix.rows, tried)) {
        some.values.append_range(matrix.row(row));
        ++some.rows;
    }
    const std::size_t rank = thin_svd(some.view()).values.size();
    return 4 * rank < 3 * some.rows ? rank : most;
}

} // namespace bip
