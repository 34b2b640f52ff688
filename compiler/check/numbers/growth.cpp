#include "compiler/check/numbers/growth.hpp"

#include <fmt/format.h>

namespace bip::checking {
namespace {

using enum Growth::Level;

// The bound of higher order. Where the orders are equal, `tie` combines the factors.
template <typename Tie>
Growth leading(const Growth& a, const Growth& b, Tie tie) {
    Growth result = a.level > b.level || (a.level == b.level && a.exponent > b.exponent) ? a : b;
    result.unknowns = a.unknowns | b.unknowns;
    if (a.level == b.level && !(a.exponent < b.exponent) && !(a.exponent > b.exponent)) {
        result.exponent = max(a.exponent, b.exponent);
        result.factor = a.exponent == b.exponent ? tie(a.factor, b.factor) : infinity;
    }
    return result;
}

Real added(const Real& a, const Real& b) {
    return a + b;
}

Real greater(const Real& a, const Real& b) {
    return max(a, b);
}

Growth as_power(const Growth& a) {
    return a.level == logarithmic ? Growth{power, infinity, sliver, a.unknowns} : a;
}

// 0 · ∞ must be ∞ here: a factor of 0 means "any ε".
Real factor_product(const Real& a, const Real& b) {
    return a.finite() && b.finite() ? a * b : infinity;
}

} // namespace

Growth Growth::loosened() const {
    Growth result = *this;
    if (!is_zero())
        result.factor = infinity;
    return result;
}

std::string Growth::text(std::string_view variable) const {
    std::string constant = factor.finite() ? factor.text() + "·" : "c·";
    if (factor == 1)
        constant.clear();
    const std::string term =
        exponent == 1 ? std::string(variable) : fmt::format("{}^{}", variable, exponent.text());
    switch (level) {
    case Level::bounded:
        return "1";
    case logarithmic:
        return fmt::format("log(1 + {})", variable);
    case power:
        return "1 + " + term;
    case exponential:
        return fmt::format("exp({}{})", constant, term);
    case unknown:
        break;
    }
    return "?";
}

Growth operator+(const Growth& a, const Growth& b) {
    return leading(a, b, a.level == exponential ? greater : added);
}

Growth max(const Growth& a, const Growth& b) {
    return leading(a, b, greater);
}

Growth slower(const Growth& a, const Growth& b) {
    return b.level < a.level || (b.level == a.level && b.exponent < a.exponent) ? b : a;
}

Growth operator*(const Growth& a, const Growth& b) {
    if (a.is_zero() || b.is_zero())
        return Growth::bounded(0);
    if (a.level > b.level)
        return b * a;
    if (b.level >= exponential)
        return leading(a, b, added);
    if (a.is_bounded())
        return {b.level, factor_product(a.factor, b.factor), b.exponent, b.unknowns};
    const Growth first = as_power(a);
    const Growth second = as_power(b);
    return {power, factor_product(first.factor, second.factor), first.exponent + second.exponent,
            a.unknowns | b.unknowns};
}

Growth pow(const Growth& a, const Real& exponent) {
    if (exponent == 0)
        return Growth::bounded(1);
    if (exponent == 1 || !a.known() || a.is_zero())
        return a;
    if (!exponent.finite())
        return a.is_bounded() && a.factor <= 1 ? Growth::bounded(1) : Growth{};
    if (a.level == logarithmic)
        return exponent < 1 ? Growth{logarithmic, sliver, 0, a.unknowns} : as_power(a);
    if (a.level == exponential)
        return {exponential, a.factor * exponent, a.exponent, a.unknowns};
    return {a.level, a.factor.finite() ? pow(a.factor, exponent) : infinity, a.exponent * exponent,
            a.unknowns};
}

Growth exp(const Growth& a) {
    if (a.is_bounded())
        return Growth::bounded(exp(a.factor));
    if (a.level == logarithmic && a.factor.finite())
        return {power, infinity, a.factor, a.unknowns};
    if (a.level == logarithmic)
        return {exponential, 1, sliver, a.unknowns};
    return a.level == power ? Growth{exponential, a.factor, a.exponent, a.unknowns} : Growth{};
}

Growth log(const Growth& a) {
    if (a.is_bounded())
        return Growth::bounded(log(max(a.factor, 1)));
    if (a.level == exponential)
        return {power, a.factor, a.exponent, a.unknowns};
    return a.known() ? Growth{logarithmic, as_power(a).exponent, 0, a.unknowns} : Growth{};
}

std::string Tail::text() const {
    if (is_bounded())
        return "every moment, being bounded";
    if (!(order > 0))
        return "no moment that is known";
    if (order.finite())
        return "moments of order < " + order.text();
    if (!(exponent > 0))
        return "moments of every order";
    const std::string term = exponent == 1 ? "t" : "t^" + exponent.text();
    if (scale == 0 || !scale.finite())
        return fmt::format("moments of every order, and of exp(c·{}) for {} c", term,
                           scale == 0 ? "every" : "small");
    return fmt::format("moments of every order, and of exp(c·{}) for c < {}", term,
                       pow(scale, -exponent).text());
}

Tail heavier(const Tail& a, const Tail& b) {
    Tail result = a.exponent < b.exponent ? a : b;
    result.order = min(a.order, b.order);
    if (!(a.exponent < b.exponent) && !(b.exponent < a.exponent)) {
        result.exponent = min(a.exponent, b.exponent);
        result.scale = a.exponent == b.exponent ? max(a.scale, b.scale) : infinity;
    }
    return result;
}

Tail operator+(const Tail& a, const Tail& b) {
    const Tail result = heavier(a, b);
    return a.exponent < b.exponent || b.exponent < a.exponent ? result : result.times(infinity);
}

Tail operator*(const Tail& a, const Tail& b) {
    if (a.is_bounded() || b.is_bounded())
        return (a.is_bounded() ? b : a).times(infinity);
    return {min(a.order, b.order), reciprocal(reciprocal(a.exponent) + reciprocal(b.exponent)), infinity};
}

Real load(const Growth& growth, const Tail& tail) {
    if (growth.is_bounded() || (growth.known() && tail.is_bounded()))
        return 0;
    if (!growth.known() || !(tail.order > 0))
        return infinity;
    if (growth.level != exponential)
        return growth.exponent / tail.order;
    if (growth.exponent < tail.exponent)
        return 0;
    if (growth.exponent != tail.exponent || !tail.scale.finite())
        return infinity;
    return growth.factor * pow(tail.scale, tail.exponent);
}

Tail tail_of(const Growth& growth, const Tail& tail) {
    if (growth.is_bounded() || (growth.known() && tail.is_bounded()))
        return Tail::bounded();
    Tail result{reciprocal(load(growth, tail))};
    if (growth.level == logarithmic && tail.order > 0)
        result.exponent = 1;
    if (growth.level == power)
        result = {result.order, tail.exponent / growth.exponent, tail.scale * infinity};
    return result;
}

} // namespace bip::checking
