// Convolution in the plane. On a torus, the kernel is summed over periods.
#pragma once

#include "runtime/fields/plane/source.hpp"

namespace bip {

Field blurred(const Field& field, const Value& width, Quadrature& quadrature);

// The kernel is a field on a box of lags, and 0 outside it.
Field convolved(const Field& field, const Field& kernel, Quadrature& quadrature);

// For a field on this domain. On a torus, the formula is read at lags within half of each side.
Field formula_kernel(const Domain& domain, const Formula& formula, Quadrature& quadrature);

} // namespace bip
