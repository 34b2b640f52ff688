// Norms of vectors, sequences and fields. Each raises a Fault where the norm is infinite or cannot be
// computed.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

// For 0 < p ≤ ∞.
Value entries_norm(const Value& entries, double p);
Value lebesgue_norm(const Field& field, double p, Quadrature& quadrature);

Value sobolev_norm(const Field& field, double s, Quadrature& quadrature);
Value variation_norm(const Field& field, Quadrature& quadrature);

// smoothness_norms.cpp: the L(p) norms of the field and of its derivatives below s, plus a seminorm of the
// last.
Value besov_norm(const Field& field, double s, double p, Quadrature& quadrature);
Value holder_norm(const Field& field, double s, Quadrature& quadrature);

// graded_norms.cpp: for a known field with a cusp, a narrow peak or short waves, which an even grid would
// miss.
bool has_fine_detail(const Field& field);
// That of B(s, p), by differences of this order; for p = ∞, the greatest quotient.
double graded_seminorm(const Field& field, double s, double p, std::size_t order);
// On a circle, the power of k with which the squared terms of the H(s) norm from frequency k on fall.
double measured_tail_exponent(const Field& field, double s);

} // namespace bip
