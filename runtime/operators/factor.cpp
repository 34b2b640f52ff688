#include "runtime/operators/factor.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <utility>

namespace bip {
namespace {

// Eigen stores columns, so it sees the transpose.
Eigen::Map<Eigen::MatrixXd> transpose_of(Matrix& matrix) {
    return {matrix.values.data(), static_cast<Eigen::Index>(matrix.columns),
            static_cast<Eigen::Index>(matrix.rows)};
}

Eigen::Map<const Eigen::MatrixXd> transpose_of(const Matrix& matrix) {
    return {matrix.values.data(), static_cast<Eigen::Index>(matrix.columns),
            static_cast<Eigen::Index>(matrix.rows)};
}

} // namespace

bool cholesky(Matrix& matrix) {
    // Eigen is several times faster on a lower triangle of its own layout.
    auto stored = transpose_of(matrix);
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (std::size_t j = 0; j < i; ++j)
            matrix(j, i) = matrix(i, j);
    Eigen::Ref<Eigen::MatrixXd> in_place(stored);
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(in_place).info() != Eigen::Success)
        return false;
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (std::size_t j = 0; j < i; ++j)
            matrix(i, j) = std::exchange(matrix(j, i), 0);
    return stored.diagonal().allFinite();
}

void solve_lower(const Matrix& lower, std::span<double> right) {
    for (std::size_t i = 0; i < lower.rows; ++i)
        right[i] = (right[i] - dot(right.first(i), lower.row(i))) / lower(i, i);
}

void solve_lower_transposed(const Matrix& lower, std::span<double> right) {
    for (std::size_t i = lower.rows; i-- > 0;) {
        right[i] /= lower(i, i);
        add_scaled(right, -right[i], lower.row(i).first(i));
    }
}

void solve_lower(const Matrix& lower, Matrix& right) {
    if (!right.values.empty())
        transpose_of(lower).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
            transpose_of(right));
}

void solve_lower_transposed(const Matrix& lower, Matrix& right) {
    if (!right.values.empty())
        transpose_of(lower).transpose().triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(
            transpose_of(right));
}

Matrix gram_factor(Matrix matrix) {
    Matrix lower(matrix.rows, matrix.rows);
    if (matrix.values.empty())
        return lower;
    auto stored = transpose_of(matrix);
    Eigen::Ref<Eigen::MatrixXd> in_place(stored);
    const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> reflections(in_place);
    for (std::size_t i = 0; i < matrix.rows; ++i)
        for (std::size_t j = 0; j <= i && j < matrix.columns; ++j)
            lower(i, j) = matrix(j, j) < 0 ? -matrix(i, j) : matrix(i, j);
    return lower;
}

SymmetricEigen symmetric_eigen(const Matrix& matrix) {
    SymmetricEigen result{std::vector<double>(matrix.rows), Matrix(matrix.rows, matrix.rows)};
    if (matrix.rows == 0)
        return result;
    const Eigen::MatrixXd copy = transpose_of(matrix).transpose();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(copy);
    std::ranges::reverse_copy(solver.eigenvalues(), result.values.begin());
    transpose_of(result.vectors) = solver.eigenvectors().rowwise().reverse();
    return result;
}

} // namespace bip
