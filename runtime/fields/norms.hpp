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

} // namespace bip
