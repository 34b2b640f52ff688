// Asymptotic expansions in a variable k → ∞: the index of a series, or a coordinate that runs away.
#pragma once

#include "compiler/check/numbers/range.hpp"

#include <array>
#include <vector>

namespace bip::checking {

// exp(beyond·A(k) + rate·k + between·B(k)) · k^power · (log k)^logs · (log log k)^loglogs, for some A ≫ k and
// some log k ≪ B ≪ k. Only the signs of `beyond` and `between` have meaning.
struct Order {
    enum Part { beyond, rate, between, power, logs, loglogs };

    std::array<Range, 6> parts;

    Order() { parts.fill(Range::point(0)); }
    static Order of(Part part, const Range& exponent = Range::point(1));
    const Range& operator[](Part part) const { return parts[part]; }
};

enum class Relation { smaller, equal, larger, unknown };
Relation compare(const Order& a, const Order& b);

// From some k on, the coefficient stays in a compact subset of its range. So the whole line makes the term an
// O(·).
struct Term {
    Range coefficient;
    Order order;
};

// A sum of terms, each of smaller order than the one before. With none it is 0 from some k on.
struct Expansion {
    std::vector<Term> terms;
    bool known = true;

    static Expansion unknown() { return {{}, false}; }
    static Expansion constant(const Range& value);
    static Expansion number(const Real& value) { return constant(Range::point(value)); }
    static Expansion variable() { return {{{Range::point(1), Order::of(Order::power)}}}; }

    bool is_zero() const { return known && terms.empty(); }
    // Whether the first term bounds it on both sides.
    bool two_sided() const { return !terms.empty() && terms.front().coefficient.nonzero(); }
    bool positive() const { return !terms.empty() && terms.front().coefficient.positive(); }
    bool negative() const { return !terms.empty() && terms.front().coefficient.negative(); }
    bool bounded() const;
    bool vanishes() const;
    bool diverges() const;
    // Where its values lie from some k on.
    Range eventually() const;
};

Expansion operator-(const Expansion& a);
Expansion operator+(const Expansion& a, const Expansion& b);
Expansion operator-(const Expansion& a, const Expansion& b);
Expansion operator*(const Expansion& a, const Expansion& b);
Expansion abs(const Expansion& a);
Expansion max(const Expansion& a, const Expansion& b);
// 1 where a > 0, or where a ≥ 0 if the step is closed; else 0.
Expansion step(const Expansion& a, bool closed);
Expansion exp(const Expansion& a);
Expansion log(const Expansion& a);
Expansion pow(const Expansion& base, const Expansion& exponent);

} // namespace bip::checking
