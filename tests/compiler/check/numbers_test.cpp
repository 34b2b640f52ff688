// The check's value types, alone.
#include "compiler/check/numbers/expansion.hpp"
#include "compiler/check/numbers/growth.hpp"
#include "compiler/check/values/regularity.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>
#include <rapidcheck/catch.h>

#include <cmath>

namespace bip::checking {
namespace {

// A range whose ends are quarters, and a number inside it.
std::pair<Range, double> any_range() {
    const int low = *rc::gen::inRange(-12, 12);
    const int high = low + *rc::gen::inRange(0, 12);
    const double share = *rc::gen::element(0.0, 0.25, 0.5, 1.0);
    const Range range{Real::fraction(low, 4), Real::fraction(high, 4),
                      low < high && share > 0 && *rc::gen::arbitrary<bool>(),
                      low < high && share < 1 && *rc::gen::arbitrary<bool>()};
    return {range, (low + share * (high - low)) / 4};
}

bool holds(const Range& range, double value) {
    if (std::isnan(value))
        return !range.defined;
    if (std::isinf(value))
        return !range.finite || !range.defined;
    return range.low.low() <= value && value <= range.high.high() &&
           (value != 0 || !range.nonzero() || !range.defined);
}

} // namespace

TEST_CASE("decimals and powers of 2 are exact") {
    CHECK(Real::decimal("0.1") + Real::decimal(".2") == Real::decimal("3e-1"));
    CHECK(log(Real(8)) / Real::log_two() == 3);
    CHECK(pow(Real::decimal("2.25"), -half) == Real::fraction(2, 3));
    CHECK(Real::of(0.1) == Real::fraction(1, 10));
    CHECK(Real::decimal("0.5000000000000000001") != half);
}

TEST_CASE("a comparison that rounding leaves open is false both ways") {
    const Real two = pow(pow(Real(2), half), 2);
    CHECK_FALSE(two < 2);
    CHECK_FALSE(two >= 2);
    CHECK(two < Real::decimal("2.000000001"));
}

TEST_CASE("ranges enclose their operations") {
    rc::prop("arithmetic and functions", [] {
        for (int round = 0; round < 30; ++round) {
            const auto [a, x] = any_range();
            const auto [b, y] = any_range();
            RC_ASSERT(holds(a + b, x + y) && holds(a - b, x - y) && holds(a * b, x * y) &&
                      holds(a / b, x / y));
            RC_ASSERT(holds(pow(a, b), std::pow(x, y)) || !pow(a, b).defined);
            RC_ASSERT(holds(min(a, b), std::min(x, y)) && holds(abs(a), std::abs(x)) && holds(hull(a, b), y));
            RC_ASSERT(holds(exp(a), std::exp(x)) && holds(log(a), std::log(x)) && holds(sin(a), std::sin(x)));
        }
    });
}

TEST_CASE("open ends keep signs, and poles are carried") {
    CHECK(exp(Range{}).positive());
    CHECK_FALSE((Range::above(0) * Range{0, 1}).positive());
    CHECK_FALSE(reciprocal(Range::from(0)).finite);
    CHECK(min(Range::point(1), reciprocal(Range::point(0))).is(1));
}

TEST_CASE("expansions keep the leading order through cancellation and logarithms") {
    const Expansion k = Expansion::variable();
    const Expansion one = Expansion::number(1);
    const auto has_power = [](const Expansion& expansion, int power) {
        return expansion.two_sided() &&
               compare(expansion.terms.front().order, Order::of(Order::power, Range::point(power))) ==
                   Relation::equal;
    };
    CHECK(has_power((k + one) * (k + one) - k * k, 1));
    CHECK(has_power(exp(Expansion::number(-2) * log(one + k)), -2));
    CHECK(has_power(log(one + pow(k, -one)), -1));
    CHECK_FALSE((pow(k + one, Expansion::number(half)) - pow(k, Expansion::number(half))).diverges());
    CHECK_FALSE((exp(k * k) * exp(-(k * k))).bounded());
}

TEST_CASE("loads set growth against tails") {
    const Growth t = Growth::linear(1);
    CHECK(load(t * t, Tail::power(4)) == half);
    CHECK(load(exp(log(t) * Growth::bounded(half)), Tail::power(1)) == half);
    CHECK(load(exp(t), Tail::stretched(2, 1)) == 0);
    CHECK(load(exp(t), Tail::stretched(1, half)) == half);
    CHECK(load(exp(t.loosened()), Tail::stretched(1, half)) == infinity);
    CHECK(load(exp(t), Tail::stretched(half, 0)) == infinity);
    CHECK(load(exp(exp(t)), Tail::stretched(2, 1)) == infinity);
    CHECK((Tail::stretched(2, 1) * Tail::stretched(2, 1)).exponent == 1);
}

TEST_CASE("a step function lies in the spaces that allow jumps") {
    const Regularity steps = Regularity::piecewise_constant();
    CHECK(steps.lies_in(Space::variation()));
    CHECK(steps.lies_in(Space::sobolev(Real::decimal("0.49"))));
    CHECK_FALSE(steps.lies_in(Space::sobolev(half)));
    CHECK_FALSE(steps.lies_in(Space::continuous()));
}

} // namespace bip::checking
