// Zolotarev's representation of a stable law above its pivot ζ = −β · tan(πα / 2), in a form that keeps its
// digits near α = 1, α = 2 and β = ±1. The law below the pivot is the mirror image of that for −β.
//
// Let tan φ = −ζ and y = (x − ζ) · cos φ. An angle u runs from 0 to the length L = π / 2 + φ / α, and fixes
// a triangle with the angles A = α · u, B = L − u and C. Then
//
//     log g = α / (α − 1) · log y + bend,   bend = α / (α − 1) · log(sin B / sin A) + log(sin C / (sin B ·
//     cos φ))
//
// is monotone in u. If u is uniform and g is standard exponential, then x has the law, given that x > ζ.
#pragma once

#include <span>

namespace bip::stable {

class Triangle {
public:
    Triangle(double alpha, double beta);

    double alpha() const { return alpha_; }
    double pivot() const { return -sine_ / cosine_; }
    // Places are given as offsets from this: the pivot if the density has fine detail there, else 0.
    double centre() const { return is_centred_on_pivot() ? pivot() : 0; }
    double length() const { return length_; }             // π · P(x > ζ)
    double length_below() const { return length_below_; } // π · P(x < ζ)
    // Whether g falls as x rises.
    bool is_bounded_below() const { return excess_ < 0; }

    double height(double offset) const; // y
    // log g − bend, and the logarithm of its derivative's size. Here y is raised to at least `least`.
    struct Level {
        double value = 0;
        double log_slope = 0;
    };
    Level level(double offset, double least) const;
    double offset_at(double level) const;

    // The length is cut in two, `before` at the end where g is least. The bend rises with `before`.
    double bend(double before, double after) const;
    void bends(std::span<const double> before, std::span<const double> after, std::span<double> out) const;

private:
    bool is_centred_on_pivot() const { return alpha_ < 0.75; }

    double alpha_;
    double excess_; // α − 1, but never quite 0
    double cosine_; // of φ
    double sine_;
    double sine_deficit_; // 1 − sin φ
    double length_;
    double length_below_;
    double least_corner_; // C at the end where g is least
};

} // namespace bip::stable
