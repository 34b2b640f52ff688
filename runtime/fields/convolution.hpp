// Convolution with a kernel.
#pragma once

#include "runtime/fields/functionals.hpp"

namespace bip {

struct LagKernel {
    std::vector<Segment> segments; // rising lags on which it is smooth; it is 0 elsewhere
    std::size_t degree = smooth_degree;
    Formula formula;        // of the lag; its tags mean nothing
    double smooth_over = 0; // a length on which any convolution with it is smooth, if one is known
    Value normal_sd;        // null unless it is a normal density
};

LagKernel normal_lag_kernel(const Domain& domain, const Value& width, Quadrature& quadrature);
LagKernel sampled_lag_kernel(const Value& values, double spacing, double first);
// On a circle, the formula is read at lags within half the length.
LagKernel formula_lag_kernel(const Domain& domain, Formula formula, Quadrature& quadrature);

// On a circle, the kernel is summed over periods.
Field convolved(const Field& field, const LagKernel& kernel, Quadrature& quadrature);

} // namespace bip
