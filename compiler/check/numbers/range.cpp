#include "compiler/check/numbers/range.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip::checking {
namespace {

struct End {
    Real value;
    bool open = false;
};

End lower_end(const Range& a) {
    return {a.low, a.low_open};
}

End upper_end(const Range& a) {
    return {a.high, a.high_open};
}

End operator-(const End& a) {
    return {-a.value, a.open};
}

End least(const End& a, const End& b) {
    if (a.value < b.value || b.value < a.value)
        return a.value < b.value ? a : b;
    return {min(a.value, b.value), a.open && b.open};
}

End greatest(const End& a, const End& b) {
    return -least(-a, -b);
}

// The tighter of two lower ends that both hold.
End tighter(const End& a, const End& b) {
    if (a.value == b.value)
        return {a.value, a.open || b.open};
    return a.value >= b.value || (!(b.value >= a.value) && a.value.low() > b.value.low()) ? a : b;
}

End operator*(const End& a, const End& b) {
    const auto may_vanish = [](const End& end) { return !end.open && !(end.value > 0) && !(end.value < 0); };
    return {a.value * b.value, (a.open || b.open) && !may_vanish(a) && !may_vanish(b)};
}

Range spanning(const End& low, const End& high, const Range& a, const Range& b) {
    const bool finite = a.finite && b.finite;
    const auto open = [&](const End& end) { return end.open && (finite || end.value.finite()); };
    return {low.value, high.value, open(low), open(high), false, finite, a.defined && b.defined};
}

bool may_be_plus_infinity(const Range& a) {
    return !a.finite && !(a.high < infinity);
}

Range whole_power(const Range& base, const Real& exponent) {
    if (exponent < 0)
        return reciprocal(whole_power(base, -exponent));
    if (exponent == 0)
        return Range::point(1);
    Range result = *exponent.whole() % 2 == 0 ? abs(base) : base;
    result.avoids_zero = base.nonzero();
    result.low = pow(result.low, exponent);
    result.high = pow(result.high, exponent);
    return result;
}

} // namespace

bool Range::thin() const {
    const double width = high.high() - low.low();
    return defined && (low == high || (bounded() && width <= 1e-11 * magnitude().high()));
}

Real Range::value() const {
    return low == high ? low : Real::between(low.low(), high.high());
}

bool Range::within(const Range& outer) const {
    const auto starts_inside = [](const Range& inner, const Range& around) {
        const bool end_excluded = inner.low_open || (around.low == 0 && inner.avoids_zero);
        return around.low == -infinity || inner.low > around.low ||
               (inner.low >= around.low && (end_excluded || !around.low_open));
    };
    return defined && (finite || !outer.finite) && (nonzero() || !outer.avoids_zero) &&
           starts_inside(*this, outer) && starts_inside(-*this, -outer);
}

bool Range::misses(const Range& other) const {
    const auto ends_before = [](const Range& a, const Range& b) {
        return a.high < b.low || (a.high <= b.low && (a.high_open || b.low_open)) ||
               (a.negative() && b.low >= 0);
    };
    return ends_before(*this, other) || ends_before(other, *this) || (is(0) && other.avoids_zero);
}

std::string Range::text() const {
    if (thin())
        return value().text();
    return fmt::format("{}{}, {}{}", low_open || !low.finite() ? '(' : '[', low.text(), high.text(),
                       high_open || !high.finite() ? ')' : ']');
}

Range hull(const Range& a, const Range& b) {
    Range result = spanning(least(lower_end(a), lower_end(b)), greatest(upper_end(a), upper_end(b)), a, b);
    result.avoids_zero = a.nonzero() && b.nonzero();
    return result;
}

Range intersection(const Range& a, const Range& b) {
    Range result =
        spanning(tighter(lower_end(a), lower_end(b)), -tighter(-upper_end(a), -upper_end(b)), a, b);
    result.avoids_zero = a.nonzero() || b.nonzero();
    result.finite = a.finite || b.finite;
    return result;
}

Range operator-(const Range& a) {
    return {-a.high, -a.low, a.high_open, a.low_open, a.avoids_zero, a.finite, a.defined};
}

Range operator+(const Range& a, const Range& b) {
    const auto low = [](const Range& x, const Range& y) {
        const bool endless = x.low == -infinity || y.low == -infinity;
        return End{endless ? -infinity : x.low + y.low, x.low_open || y.low_open};
    };
    Range result = spanning(low(a, b), -low(-a, -b), a, b);
    const auto keeps_sign = [](const Range& x, const Range& y) {
        return (x.positive() && y.low >= 0) || (x.negative() && y.high <= 0) || (x.nonzero() && y.is(0));
    };
    result.avoids_zero = keeps_sign(a, b) || keeps_sign(b, a);
    if ((may_be_plus_infinity(a) && may_be_plus_infinity(-b)) ||
        (may_be_plus_infinity(-a) && may_be_plus_infinity(b)))
        result.defined = false;
    return result;
}

Range operator-(const Range& a, const Range& b) {
    return a + -b;
}

Range operator*(const Range& a, const Range& b) {
    const End first = lower_end(a) * lower_end(b);
    const End second = lower_end(a) * upper_end(b);
    const End third = upper_end(a) * lower_end(b);
    const End fourth = upper_end(a) * upper_end(b);
    Range result = spanning(least(least(first, second), least(third, fourth)),
                            greatest(greatest(first, second), greatest(third, fourth)), a, b);
    result.avoids_zero = a.nonzero() && b.nonzero();
    if ((!a.finite && !b.nonzero()) || (!b.finite && !a.nonzero()))
        result.defined = false;
    return result;
}

Range operator/(const Range& a, const Range& b) {
    return a * reciprocal(b);
}

Range reciprocal(const Range& a) {
    if (!(a.low >= 0) && a.high <= 0)
        return -reciprocal(-a);
    Range result{.avoids_zero = a.finite, .finite = a.nonzero(), .defined = a.defined};
    if (a.low >= 0) {
        result.low = reciprocal(a.high);
        result.high = reciprocal(a.low);
        result.low_open = a.high == infinity ? a.finite : a.high_open;
        result.high_open = a.low_open;
    }
    return result;
}

Range abs(const Range& a) {
    if (a.low >= 0 || a.high <= 0)
        return a.low >= 0 ? a : -a;
    Range result = spanning({0, a.nonzero()}, greatest(-lower_end(a), upper_end(a)), a, a);
    result.avoids_zero = a.nonzero();
    return result;
}

Range min(const Range& a, const Range& b) {
    Range result = spanning(least(lower_end(a), lower_end(b)), -tighter(-upper_end(a), -upper_end(b)), a, b);
    result.avoids_zero = a.nonzero() && b.nonzero();
    result.finite = !may_be_plus_infinity(-a) && !may_be_plus_infinity(-b) &&
                    (!may_be_plus_infinity(a) || !may_be_plus_infinity(b));
    return result;
}

Range max(const Range& a, const Range& b) {
    return -min(-a, -b);
}

Range exp(const Range& a) {
    const bool vanishes = may_be_plus_infinity(-a);
    const bool low_open = a.low == -infinity ? !vanishes : a.low_open;
    return {exp(a.low), exp(a.high), low_open, a.high_open, !vanishes, !may_be_plus_infinity(a), a.defined};
}

Range log(const Range& a) {
    const bool defined = a.defined && a.low >= 0;
    const bool finite = a.finite && a.nonzero();
    if (a.high < 0)
        return {.defined = false};
    return {log(a.low), log(a.high), a.low_open && a.low > 0, a.high_open, false, finite, defined};
}

Range pow(const Range& base, const Range& exponent) {
    if (exponent.low.whole() && exponent.is(exponent.low))
        return whole_power(base, exponent.low);
    Range result = exp(exponent * log(base));
    if (base.is(base.low) && base.low > 0 && base.finite && exponent.is(exponent.low) && exponent.finite)
        result.low = result.high = pow(base.low, exponent.low);
    result.defined = base.defined && exponent.defined && base.low >= 0;
    if (base.finite && exponent.finite) {
        result.finite = exponent.low >= 0 || base.nonzero();
        result.avoids_zero = base.nonzero() || exponent.high <= 0;
    }
    return exponent.nonzero() || (base.nonzero() && base.finite) ? result : hull(result, Range::point(1));
}

Range sin(const Range& a) {
    Range result{.low = -1, .high = 1, .defined = a.defined && a.finite};
    const Real first = a.low / Real::pi() + half; // the extremes are at the whole numbers
    const Real last = a.high / Real::pi() + half;
    if (const auto quarter = (first * 2).whole(); quarter && first == last) {
        const std::int64_t phase = (*quarter % 4 + 4) % 4;
        const int sign = phase == 2 ? 1 : -1;
        return Range::point(phase % 2 == 1 ? 0 : sign);
    }
    if (!a.bounded() || a.magnitude().high() > 1e6 || last.high() - first.low() >= 2)
        return result;
    const double at_low = std::sin(a.low.low());
    const double at_high = std::sin(a.high.high());
    result.low = max(Real(-1), Real::of(std::min(at_low, at_high)) - Real::between(0, 1e-15));
    result.high = min(Real(1), Real::of(std::max(at_low, at_high)) + Real::between(0, 1e-15));
    for (auto turn = std::llround(std::ceil(first.low())); static_cast<double>(turn) <= last.high(); ++turn)
        (turn % 2 == 0 ? result.low : result.high) = turn % 2 == 0 ? -1 : 1;
    if (first >= half && last <= half * 3)
        result.low = max(result.low, Real(0));
    return result;
}

Range increasing(double (*function)(double), const Range& a, const Range& image) {
    const Range values{increasing(function, a.low),
                       increasing(function, a.high),
                       a.low_open && a.low.finite(),
                       a.high_open && a.high.finite(),
                       a.nonzero() && function(0) == 0,
                       a.finite,
                       a.defined};
    Range result = intersection(values, a.finite ? image : image.closure());
    result.finite = a.finite || result.bounded();
    return result;
}

} // namespace bip::checking
