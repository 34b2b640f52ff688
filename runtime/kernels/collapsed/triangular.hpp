// Small operations on the lower triangular factors of covariance matrices.
#pragma once

#include "runtime/operators/factor.hpp"

namespace bip::collapsed {

Matrix identity(std::size_t size);
Matrix lower_inverse(const Matrix& lower);
double log_diagonal(const Matrix& lower); // the sum of the logarithms

// As `cholesky`, but also false if cancellation has cost a pivot about half of its digits.
[[nodiscard]] bool cholesky_keeping_digits(Matrix& matrix);

} // namespace bip::collapsed
