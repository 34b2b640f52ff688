#include "runtime/laws/random.hpp"
#include "runtime/operators/factor.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace bip {
namespace {

Matrix normal_matrix(std::size_t rows, std::size_t columns) {
    Matrix matrix(rows, columns);
    Random(rows, columns).fill_normal(matrix.values);
    return matrix;
}

Matrix diagonal(const std::vector<double>& values) {
    Matrix matrix(values.size(), values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        matrix(i, i) = values[i];
    return matrix;
}

// The first orthonormal cosine vectors, as rows.
Matrix cosines(std::size_t count, std::size_t size) {
    Matrix matrix(count, size);
    const auto length = static_cast<double>(size);
    for (std::size_t k = 0; k < count; ++k)
        for (std::size_t i = 0; i < size; ++i)
            matrix(k, i) = std::sqrt((k == 0 ? 1 : 2) / length) *
                           std::cos(std::numbers::pi * static_cast<double>(k * (2 * i + 1)) / (2 * length));
    return matrix;
}

Matrix compose(const Matrix& left, const std::vector<double>& values, const Matrix& right) {
    return product(product(left.transposed(), diagonal(values).view()).view(), right.view());
}

double distance(const Matrix& first, const Matrix& second) {
    REQUIRE(first.values.size() == second.values.size());
    double largest = 0;
    for (std::size_t i = 0; i < first.values.size(); ++i) {
        const double gap = std::abs(first.values[i] - second.values[i]);
        largest = std::isnan(gap) ? HUGE_VAL : std::max(largest, gap);
    }
    return largest;
}

double distance_from_orthonormal(const Matrix& rows) {
    return distance(product(rows.view(), rows.transposed()), diagonal(std::vector(rows.rows, 1.0)));
}

TEST_CASE("triangular factors reproduce their matrix and solve systems") {
    const std::size_t size = GENERATE(0U, 1U, 7U, 70U);
    const Matrix root = normal_matrix(size, size + 9);
    const Matrix gram = product(root.view(), root.transposed());
    Matrix lower = gram;
    REQUIRE(cholesky(lower));
    CHECK(distance(product(lower.view(), lower.transposed()), gram) < 1e-12);
    CHECK(distance(gram_factor(root), lower) < 1e-12);

    const Matrix right = normal_matrix(size, 3);
    Matrix solution = right;
    solve_lower(lower, solution);
    solve_lower_transposed(lower, solution);
    CHECK(distance(product(gram.view(), solution.view()), right) < 1e-12);

    const Matrix column = normal_matrix(size, 1);
    solution = column;
    solve_lower(lower, solution.values);
    solve_lower_transposed(lower, solution.values);
    CHECK(distance(product(gram.view(), solution.view()), column) < 1e-12);

    const SymmetricEigen eigen = symmetric_eigen(gram);
    CHECK(std::ranges::is_sorted(eigen.values, std::greater{}));
    CHECK(distance(compose(eigen.vectors, eigen.values, eigen.vectors), gram) < 1e-11);
}

TEST_CASE("Cholesky's method refuses what is not positive definite") {
    Matrix matrix = diagonal({1, GENERATE(0.0, -1.0, std::nan(""), HUGE_VAL), 1});
    CHECK_FALSE(cholesky(matrix));
}

TEST_CASE("the SVD keeps small singular values") {
    const auto [rows, columns] =
        GENERATE(table<std::size_t, std::size_t>({{60, 150}, {90, 60}, {60, 60}, {400, 450}}));
    const double decay = GENERATE(1.0, 0.8, 0.3);
    const double unit = GENERATE(1.0, 1e200);
    std::vector<double> values{unit};
    while (values.size() < 60)
        values.push_back(values.back() * decay);
    const Matrix matrix = compose(cosines(60, rows), values, cosines(60, columns));

    const Svd svd = thin_svd(matrix.view());
    for (std::size_t k = 0; k < values.size(); ++k)
        CHECK(std::abs((k < svd.values.size() ? svd.values[k] : 0) - values[k]) < 1e-13 * unit);
    CHECK(distance(compose(svd.left, svd.values, svd.right), matrix) < 1e-13 * unit);
    CHECK(distance_from_orthonormal(svd.left) < 1e-9);
    CHECK(distance_from_orthonormal(svd.right) < 1e-9);
}

TEST_CASE("the SVD of a large matrix with repeated rows has orthonormal vectors") {
    Matrix blur(400, 500);
    for (std::size_t i = 0; i < blur.rows; ++i)
        for (std::size_t j = 0; j < blur.columns; ++j)
            blur(i, j) = std::exp(
                -std::pow(static_cast<double>(i % 25) / 25 - static_cast<double>(j) / 500, 2) / 0.045);
    const Svd svd = thin_svd(blur.view());
    CHECK(distance_from_orthonormal(svd.left) < 1e-9);
    CHECK(distance(compose(svd.left, svd.values, svd.right), blur) < 1e-13 * svd.values[0]);
}

TEST_CASE("the SVD finds the rank") {
    CHECK(thin_svd(Matrix(0, 4).view()).values.empty());
    CHECK(thin_svd(Matrix(3, 4).view()).values.empty());
    CHECK(thin_svd(product(normal_matrix(30, 4).view(), normal_matrix(4, 50).view()).view()).values.size() ==
          4);
    CHECK(thin_svd(normal_matrix(390, 400).view()).values.size() == 390);
}

} // namespace
} // namespace bip
