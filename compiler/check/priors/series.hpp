// Random series Σ (shift(k) + scale(k)·ξ_k) ψ_k: their bases, the decay of their scales, and where they live.
#pragma once

#include "compiler/check/numbers/expansion.hpp"
#include "compiler/check/priors/law.hpp"

namespace bip::checking {

struct Basis {
    enum class Family { trigonometric, wavelet, legendre, canonical };

    Family family = Family::trigonometric;
    Domain domain;
    int first = 0;          // index; with 0 the first function is constant
    bool insulated = false; // it diagonalises the heat flow with insulated ends
    int moments = 0;        // of a wavelet
    Range holder{infinity}; // encloses the exponent at which its functions stop being smooth
    Range sobolev{infinity};

    static Basis of(Analysis& analysis, const NodeRef& node);
    int dimension() const { return domain.dimension(); }
    bool is_haar() const { return family == Family::wavelet && moments == 1; }
    // Whether its functions lie in the space.
    std::optional<bool> inside(const Space& space) const;
    const Rule& rule() const;
};

// One side of a bound by n^-power·(log n)^-logs, where n counts the functions.
struct Decay {
    Real power = -infinity;
    Real logs = 0;
    bool strict = false; // the true power is beyond this one
};

// How fast a sequence falls: at least as fast as `upper`, and no faster than `lower`.
struct Falloff {
    Decay upper;
    Decay lower{infinity};
    bool nonzero = false; // from some index on

    static Falloff of(const Expansion& expansion, const Basis& basis);
};

// The decay at which a series enters a space. On the power itself the logarithms decide.
struct Threshold {
    Real power = infinity;
    Real enough = infinity;
    Real too_few = -infinity;
    bool inclusive = false; // `enough` itself is enough, and `too_few` itself is not too few
    bool necessary = true;

    bool passed_by(const Decay& upper) const;
    bool failed_by(const Decay& lower) const;
};

// For (w_k ξ_k) in ell(q), where w_k falls like the scales divided by n^-offset.
Threshold sequence_threshold(const Real& offset, const Real& q, const Tail& tail);
// For coefficients of this tail. The basis's functions must lie in the space.
Threshold threshold(const Basis& basis, const Space& space, const Tail& tail, bool symmetric);
// For the values of the derivative of this order at a point inside the domain.
Threshold point_threshold(const Basis& basis, int derivatives, const Tail& tail, bool symmetric);

// A series, or its shift alone, which is a series whose coefficients are all 1.
struct Terms {
    Basis basis;
    Falloff falloff;
    Tail upper = Tail::bounded(); // of the coefficients
    Tail lower = Tail::bounded();
    bool symmetric = false;
    bool random = false;   // so that a lower bound on the scales can refute
    bool dominated = true; // one tail bounds all the coefficients
    bool one_sign = false; // of all terms from some index on

    bool lies_in(const Space& space) const;
    Regularity regularity() const;
    Rates rates() const;
    // The decay in the words of the index: "k^-1.5", "2^(-2·j)".
    std::string decay_text(const Real& power, const Real& logs) const;
};

struct Series {
    NodeRef call;
    NodeRef scale;  // as a function's body, with the coefficients' own scale
    NodeRef shift;  // likewise; null if there is none
    NodeRef common; // the factors of the scale that do not hold the index; null if there are none
    Law coefficients;
    Terms noise;
    std::optional<Terms> mean;
    Judgement finite; // whether every term is
    Conditions conditions;
    bool complete = false; // no scale is 0
    bool factored = false; // only `common` holds unknowns
    bool alike = false;    // the coefficients have one law
    bool on_grid = false;  // the scale indexes a finite vector
    Tail tail;             // of its norms

    // `factor` multiplies the whole; it may be null.
    static Series of(Analysis& analysis, const NodeRef& call, const NodeRef& factor);
    Range scale_at(Analysis& analysis, const Range& indexes) const;
    // Where its values lie, if its coefficients are bounded and its terms can be summed.
    Range amplitude(Analysis& analysis) const;
};

Judgement membership(const Series& series, const Space& space);

// Edits that give the scale this decay, or the coefficients light tails.
std::vector<Edit> repairs(const Series& series, const Real& power);

} // namespace bip::checking
