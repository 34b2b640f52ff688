// Interval arithmetic: where a quantity lies with probability 1.
#pragma once

#include "compiler/check/numbers/real.hpp"

namespace bip::checking {

struct Range {
    Real low = -infinity;
    Real high = infinity;
    bool low_open = false; // the end is not attained
    bool high_open = false;
    bool avoids_zero = false;
    bool finite = true;  // never ±∞, which 1/0 and log(0) give
    bool defined = true; // never "not a number"

    static Range point(const Real& value) { return {value, value, false, false, false, value.finite()}; }
    static Range open(const Real& low, const Real& high) { return {low, high, true, true}; }
    static Range above(const Real& low) { return open(low, infinity); }
    static Range from(const Real& low) { return {low, infinity}; }

    bool positive() const { return low > 0 || (low >= 0 && (low_open || avoids_zero)); }
    bool negative() const { return high < 0 || (high <= 0 && (high_open || avoids_zero)); }
    bool nonzero() const { return avoids_zero || positive() || negative(); }
    bool is_number() const { return finite && defined; }
    bool bounded() const { return low.finite() && high.finite(); }
    bool is(const Real& value) const { return low == value && high == value; }
    // One number, but for rounding.
    bool thin() const;
    // The number that a thin range holds.
    Real value() const;
    Real magnitude() const { return max(abs(low), abs(high)); }
    Range closure() const { return {low, high, false, false, false, finite, defined}; }
    bool within(const Range& outer) const;
    bool misses(const Range& other) const;
    std::string text() const;
};

Range hull(const Range& a, const Range& b);
// The two must meet.
Range intersection(const Range& a, const Range& b);

Range operator-(const Range& a);
Range operator+(const Range& a, const Range& b);
Range operator-(const Range& a, const Range& b);
Range operator*(const Range& a, const Range& b);
Range operator/(const Range& a, const Range& b);
Range reciprocal(const Range& a);
Range abs(const Range& a);
Range min(const Range& a, const Range& b);
Range max(const Range& a, const Range& b);
Range exp(const Range& a);
Range log(const Range& a);
Range pow(const Range& base, const Range& exponent);
Range sin(const Range& a);
// Of a strictly increasing function whose values lie strictly inside `image`.
Range increasing(double (*function)(double), const Range& a, const Range& image);

} // namespace bip::checking
