// Function spaces, and what is known of the spaces in which a field lies with probability 1.
#pragma once

#include "compiler/check/numbers/real.hpp"

#include <array>

namespace bip::checking {

struct Space {
    // L(p) and ell(p); B(s, p), with H(s) at p = 2 and Holder(s) at p = ∞; C; BV.
    enum class Kind { lebesgue, besov, continuous, variation };

    Kind kind = Kind::lebesgue;
    Real smoothness = 0;
    Real p = 2;

    static Space lebesgue(const Real& p) { return {Kind::lebesgue, 0, p}; }
    static Space sobolev(const Real& smoothness) { return {Kind::besov, smoothness, 2}; }
    static Space continuous() { return {Kind::continuous, 0, infinity}; }
    static Space variation() { return {Kind::variation, 1, 1}; }

    bool is_square() const { return p == 2 && smoothness == 0; }
    std::string text(bool sequences = false) const;
};

struct Integrability {
    Real power = 0; // in L^q for q < power
    bool bounded = false;

    static Integrability uniform() { return {infinity, true}; }
    bool summable() const { return power > 1; }
};

// The default knows nothing. A number is a constant field, so formulas need no rules of their own.
struct Regularity {
    Real sobolev = -infinity; // in H(s) for s < sobolev
    Real holder = 0;          // in Holder(s) for s < holder
    Integrability size;
    Integrability inverse;      // of 1 / |f|
    int point_derivatives = -1; // the derivatives up to this one have values at each fixed point
    bool continuous = false;
    bool variation = false;
    bool flat = false;        // the same at every point
    bool coordinate = false;  // affine in a coordinate, and not constant
    bool inside_only = false; // point values may fail on the boundary
    bool pinned = false;      // values on the boundary may not be random
    bool spectral = false;    // a trigonometric series, which can be differentiated term by term
    Real sequence = infinity; // a sequence is in ell(q) for finite q ≥ this

    static Regularity smooth();
    static Regularity constant();
    static Regularity piecewise_constant();
    static Regularity piecewise_linear();

    bool is_function() const { return size.power > 0 || point_derivatives >= 0; }
    bool lies_in(const Space& space) const;
    // After a map that is Lipschitz and no smoother, and after one that is only continuous or measurable.
    Regularity kinked() const;
    Regularity roughened(bool still_continuous) const;
};

// What holds for both, and so for their sum.
Regularity meet(const Regularity& a, const Regularity& b);

// The error of truncating at N modes is of size N^-rate, when it is measured in each of these ways. A
// positive rate also shows that a series converges in that sense.
struct Rates {
    enum Sense {
        uniform,
        point,
        square,    // in L²
        kernel,    // against a bounded function
        steps,     // against one of bounded variation
        smooth,    // against a smooth one, periodic if the domain is
        dirichlet, // against the heat kernel of fixed ends, or the periodic one
        neumann,
        senses
    };

    std::array<Real, senses> of;
    int derivative_cost = 1;

    Rates() : Rates(infinity) {}
    explicit Rates(const Real& rate) { of.fill(rate); }
    const Real& operator[](Sense sense) const { return of[sense]; }
    void set_from(Sense first, const Real& rate);
};

Rates min(const Rates& a, const Rates& b);

} // namespace bip::checking
