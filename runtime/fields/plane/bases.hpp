// Orthonormal bases of the plane, truncated to a grid of modes.
#pragma once

#include "runtime/fields/bases.hpp"
#include "runtime/fields/plane/source.hpp"

namespace bip {

struct PlaneBasis {
    Value indexes;
    Value eigenvalues; // of −Δ; null for wavelets
    std::function<FieldSourceRef(const Value& coefficients)> series;
    // Of a known field.
    std::function<Value(const Field&)> coefficients_of;
};

// The products of the first functions along each axis, with the y's running fastest.
PlaneBasis plane_eigenbasis(std::array<Eigenbasis, 2> kinds, const Domain& domain, CellGrid modes);

// In the order of `plane_wavelet_synthesis`.
PlaneBasis plane_wavelet_basis(const Domain& domain, std::size_t moments, std::size_t side,
                               Quadrature& quadrature);

// The coefficients of a source up to these indexes. A series in the same basis gives all its own, exactly.
CellValues plane_eigen_coefficients(const PlaneSource& source, std::array<Eigenbasis, 2> kinds,
                                    const std::function<std::size_t(std::size_t axis)>& highest_index);

} // namespace bip
