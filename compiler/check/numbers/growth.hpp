// Growth bounds, tail classes, and the one comparison between them: moments against growth.
#pragma once

#include "compiler/check/numbers/real.hpp"

namespace bip::checking {

// A set of unknowns, a bit for each. The last bit stands for all that have none of their own.
using Unknowns = std::uint64_t;

// A bound on a quantity f ≥ 0 in terms of t, the greatest norm among `unknowns`. For each ε > 0 there is a C
// with
//   bounded: f ≤ c       logarithmic: f ≤ c·log(1 + t) + C
//   power: f ≤ (c + ε)·t^p + C       exponential: f ≤ C·exp((c + ε)·t^p).
// With c = ∞ the bound holds for some constant, in some norm that the prior's draws have. A finite c of a
// power or an exponential refers to the L² or Euclidean norm.
struct Growth {
    enum class Level { bounded, logarithmic, power, exponential, unknown };

    Level level = Level::unknown;
    Real factor = infinity;
    Real exponent = 0;
    Unknowns unknowns = 0;

    static Growth bounded(const Real& bound = infinity) { return {Level::bounded, bound}; }
    static Growth linear(Unknowns unknowns) { return {Level::power, 1, 1, unknowns}; }

    bool is_bounded() const { return level == Level::bounded; }
    bool is_zero() const { return is_bounded() && factor == 0; }
    bool known() const { return level != Level::unknown; }
    // The same, with the constant forgotten.
    Growth loosened() const;
    std::string text(std::string_view variable = "t") const;
};

Growth operator+(const Growth& a, const Growth& b);
Growth operator*(const Growth& a, const Growth& b);
Growth max(const Growth& a, const Growth& b);
// Either of two bounds that both hold: the one that is plainly slower, else the first.
Growth slower(const Growth& a, const Growth& b);
Growth pow(const Growth& a, const Real& exponent); // exponent ≥ 0
Growth exp(const Growth& a);
Growth log(const Growth& a); // of max(f, 1)

// As an upper bound: E t^r < ∞ for r < order, and E exp(c·t^r) < ∞ if r < exponent, or r = exponent and
// c·scale^r < 1. So scale 0 admits every c, scale ∞ only some c, and exponent ∞ means bounded.
// As a lower bound: E t^r = ∞ for r ≥ order, and E exp(c·t^r) = ∞ if r > exponent, or r = exponent and
// c·scale^r > 1.
struct Tail {
    Real order = 0;
    Real exponent = 0;
    Real scale = infinity;

    static Tail bounded() { return {infinity, infinity, 0}; }
    static Tail power(const Real& order) { return {order, 0, 0}; }
    static Tail stretched(const Real& exponent, const Real& scale) { return {infinity, exponent, scale}; }

    bool is_bounded() const { return exponent == infinity; }
    Tail times(const Real& factor) const { return {order, exponent, scale * factor}; }
    std::string text() const;
};

// Upper bounds: of the greater of two quantities, of their sum, and of the product of two independent ones.
Tail heavier(const Tail& a, const Tail& b);
Tail operator+(const Tail& a, const Tail& b);
Tail operator*(const Tail& a, const Tail& b);

// The share of the prior's moments that a bound uses: E f^q < ∞ whenever q·load < 1. By Hölder's inequality a
// product has a finite mean if the loads of its factors sum to less than 1.
Real load(const Growth& growth, const Tail& tail);

// The tail of a quantity of this growth.
Tail tail_of(const Growth& growth, const Tail& tail);

} // namespace bip::checking
