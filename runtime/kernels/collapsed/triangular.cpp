// Built on the shared factorisations.
#include "runtime/kernels/collapsed/triangular.hpp"

#include <cmath>

namespace bip::collapsed {

Matrix identity(std::size_t size) {
    Matrix result(size, size);
    for (std::size_t i = 0; i < size; ++i)
        result(i, i) = 1;
    return result;
}

Matrix lower_inverse(const Matrix& lower) {
    Matrix result = identity(lower.rows);
    solve_lower(lower, result);
    return result;
}

double log_diagonal(const Matrix& lower) {
    double sum = 0;
    for (std::size_t i = 0; i < lower.rows; ++i)
        sum += std::log(lower(i, i));
    return sum;
}

bool cholesky_keeping_digits(Matrix& matrix) {
    if (!cholesky(matrix))
        return false;
    for (std::size_t i = 0; i < matrix.rows; ++i)
        if (matrix(i, i) * matrix(i, i) < 1e-6 * dot(matrix.row(i), matrix.row(i)))
            return false;
    return true;
}

} // namespace bip::collapsed
