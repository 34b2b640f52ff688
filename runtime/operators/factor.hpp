// Factorisations of dense matrices. Eigen's are instantiated once, behind these functions.
#pragma once

#include "runtime/operators/matrix.hpp"

namespace bip {

// Replaces a symmetric matrix, of which only the lower triangle is read, by L with L Lᵀ = matrix and zeros
// above the diagonal. False, with the matrix spoilt, unless it is finite and positive definite.
[[nodiscard]] bool cholesky(Matrix& matrix);

// right ← L⁻¹ · right
void solve_lower(const Matrix& lower, std::span<double> right);
void solve_lower(const Matrix& lower, Matrix& right);

// right ← L⁻ᵀ · right
void solve_lower_transposed(const Matrix& lower, std::span<double> right);
void solve_lower_transposed(const Matrix& lower, Matrix& right);

// The square L with L Lᵀ = matrix · matrixᵀ, lower triangular with no negative diagonal entry. It is found
// by reflections, so it keeps the digits that forming the product would lose.
Matrix gram_factor(Matrix matrix);

// matrix = vectorsᵀ · diag(values) · vectors
struct SymmetricEigen {
    std::vector<double> values; // decreasing
    Matrix vectors;             // orthonormal rows
};

// Reads only the lower triangle, which must be finite.
SymmetricEigen symmetric_eigen(const Matrix& matrix);

// matrix = leftᵀ · diag(values) · right, to about 1e-13 of the largest value. Smaller values are left out,
// so there are as many as the numerical rank.
struct Svd {
    std::vector<double> values; // decreasing, positive
    Matrix left;                // rows orthonormal to about 1e-10
    Matrix right;               // likewise
};

// The entries must be finite.
Svd thin_svd(MatrixView matrix);

// A guess from a few hundred rows, for counting costs. A small matrix counts as of full rank.
std::size_t likely_rank(const Matrix& matrix);

} // namespace bip
