// Coordinates in which the largest group of latents acts on the data by a diagonal matrix.
//
// Take the patterns of that group and of the noise into A, and let the group's columns be Uᵀ S V. With its
// factor τ, the noise's factor σ, and the other latents β (the border), each row u of U sees
//
//     u · data = τ s (v · ξ) + u · A_border (scales ∘ β) + σ N(0, 1).
//
// Further orthonormal rows, with s = 0, span the rest of the border's columns. What is left is pure noise.
#pragma once

#include "runtime/kernels/gaussian/structure.hpp"

namespace bip::gaussian {

struct RotatedData {
    Buffer coordinates; // along each row of the basis
    double outside = 0; // the sum of squares of what is left
};

struct Spectrum {
    explicit Spectrum(Structure structure);

    RotatedData rotate(std::vector<double> residuals) const;

    LinearModelRef model;
    Group weights;
    std::size_t leader = 0;          // the latent whose scale is τ
    std::vector<std::size_t> seen;   // the group's latents whose columns are not negligible
    std::vector<std::size_t> border; // the latents outside the group

    Matrix basis;     // U, and the further rows
    Buffer values;    // s, for each row of the basis
    Matrix right;     // V, with a column for each seen latent
    Matrix coupling;  // basis · A_border
    RotatedData data; // unless the offsets vary

private:
    void diagonalise(const Matrix& matrix, const Group& group);
    void add_border(const Matrix& matrix);
    Buffer project_out(std::span<double> vector) const;
};

} // namespace bip::gaussian
