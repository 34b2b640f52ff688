// Orthonormal bases, and the fields that their series make.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

struct Basis {
    // The index of the function at each position, from 0.
    std::function<double(std::size_t position)> index;
    std::function<FieldSourceRef(const Value& coefficients)> series;
    double wave_number = 0; // of an eigenbasis: −Δ has the eigenvalue (wave_number · index)²

    Value indexes(std::size_t modes) const {
        Buffer all(modes);
        for (std::size_t position = 0; position < modes; ++position)
            all[position] = index(position);
        return constant(std::move(all));
    }
    Value eigenvalues(const Value& of_indexes) const {
        return power(multiply(filled(wave_number), of_indexes), 2);
    }
};

// eigenbases.cpp
Basis eigenbasis(Eigenbasis kind, const Domain& domain);
FieldSourceRef eigen_series(Eigenbasis kind, const Domain& domain, const Value& coefficients,
                            std::size_t resolution);
// The coefficients of any source up to this index. A series in the same basis gives all its own, exactly.
Value eigen_coefficients(const FieldSource& source, Eigenbasis kind,
                         const std::function<std::size_t()>& highest_index);

// wavelet_bases.cpp; Haar's has one moment.
Basis wavelet_basis(const Domain& domain, std::size_t moments, Quadrature& quadrature);
// Σ weights[k] · φ(size · t − k) for their scaling function φ, periodic in t = (x − low) / length.
FieldSourceRef scaling_series(const Domain& domain, std::size_t moments, const Value& weights,
                              std::size_t resolution, Quadrature& quadrature);

// plain_bases.cpp
Basis legendre_basis(const Domain& domain);
Basis canonical_basis(const Domain& domain);
// The sequence with these terms, and zeros after them.
FieldSourceRef finite_sequence(const Domain& domain, const Value& terms);

} // namespace bip
