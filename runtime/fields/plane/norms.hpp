// Inner products and norms of fields in the plane. Each raises a Fault where it cannot be computed.
#pragma once

#include "runtime/fields/plane/source.hpp"

namespace bip {

// With each product of one of the functions of x and one of y.
Value inner_products(const Field& field, const std::array<AxisFunctions, 2>& axes);

Value plane_integral(const Field& field);

// For 0 < p ≤ ∞.
Value plane_lebesgue_norm(const Field& field, double p, Quadrature& quadrature);
Value plane_sobolev_norm(const Field& field, double s, Quadrature& quadrature);
Value plane_variation_norm(const Field& field, Quadrature& quadrature);

} // namespace bip
