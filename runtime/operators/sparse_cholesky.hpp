// Solving with the Gram matrix of a sparse matrix.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

struct CholeskyCost {
    double entries = 0;       // of the factor
    double factorisation = 0; // as Operator::cost counts it
};

// Of `inverse_gram`, from the places of the entries alone.
CholeskyCost cholesky_cost(const Sparse& matrix);

// (matrixᵀ · matrix)⁻¹, by a Cholesky factor in an order of minimum degree. Null if it is singular to
// rounding.
OperatorRef inverse_gram(const Sparse& matrix);

} // namespace bip
