#include "compiler/check/numbers/real.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace bip::checking {

struct Real::Wide {
    __extension__ using Integer = __int128;
    Integer numerator;
    Integer denominator;
};

namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr double largest = std::numeric_limits<double>::max();

// Past any rounding of a few operations. A true 0 is kept by the callers, who know when it is one.
double below(double value) {
    return value == endless ? largest : value - std::abs(value) * 0x1p-49 - 0x1p-1020;
}

double above(double value) {
    return -below(-value);
}

double ends_product(double a, double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

Real rounded(double low, double high) {
    return Real::between(std::isnan(low) ? -endless : below(low), std::isnan(high) ? endless : above(high));
}

Real with_signs(const Real& value, bool not_negative, bool not_positive) {
    return Real::between(not_negative ? std::max(value.low(), 0.0) : value.low(),
                         not_positive ? std::min(value.high(), 0.0) : value.high());
}

bool is_infinite(const Real& a) {
    return a.low() == endless || a.high() == -endless;
}

Real whole_power(Real base, std::int64_t exponent) {
    Real result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1)
            result = result * base;
        base = abs(base) * abs(base);
    }
    return result;
}

} // namespace

Real::Real(int whole) : low_(whole), high_(whole), numerator_(whole) {}

std::optional<Real> Real::reduced(Wide value, int logs, int pis) {
    if (value.numerator == 0)
        return Real();
    if (value.denominator < 0)
        value = {-value.numerator, -value.denominator};
    Wide::Integer divisor = value.numerator < 0 ? -value.numerator : value.numerator;
    for (Wide::Integer rest = value.denominator; rest != 0;)
        divisor = std::exchange(rest, divisor % rest);
    value = {value.numerator / divisor, value.denominator / divisor};
    constexpr Wide::Integer limit = std::int64_t{1} << 62U;
    if (value.numerator > limit || value.numerator < -limit || value.denominator > limit ||
        std::abs(logs) + std::abs(pis) > 4)
        return std::nullopt;
    double nearest = static_cast<double>(value.numerator) / static_cast<double>(value.denominator);
    if (logs != 0 || pis != 0)
        nearest *= std::pow(std::numbers::ln2, logs) * std::pow(std::numbers::pi, pis);
    const bool representable = logs == 0 && pis == 0 &&
                               std::abs(static_cast<double>(value.numerator)) < 0x1p53 &&
                               std::has_single_bit(static_cast<std::uint64_t>(value.denominator));
    Real result = representable ? between(nearest, nearest) : rounded(nearest, nearest);
    result.numerator_ = static_cast<std::int64_t>(value.numerator);
    result.denominator_ = static_cast<std::int64_t>(value.denominator);
    result.logs_ = logs;
    result.pis_ = pis;
    return result;
}

Real Real::fraction(std::int64_t numerator, std::int64_t denominator) {
    return reduced({numerator, denominator}, 0, 0).value();
}

Real Real::decimal(std::string_view digits) {
    if (digits == "pi")
        return pi();
    if (digits == "inf")
        return infinity();
    const std::size_t mark = std::min(digits.find_first_of("eE"), digits.size());
    int exponent = 0;
    if (mark < digits.size())
        std::from_chars(digits.begin() + mark + (digits[mark + 1] == '+' ? 2 : 1), digits.end(), exponent);
    Real value = 0;
    std::int64_t group = 0; // digits not yet in `value`
    std::int64_t unit = 1;
    const auto absorb = [&] {
        value = value * fraction(std::exchange(unit, 1), 1) + fraction(std::exchange(group, 0), 1);
    };
    bool after_point = false;
    for (const char digit : digits.substr(0, mark)) {
        if (digit == '.') {
            after_point = true;
        } else if (digit >= '0' && digit <= '9') {
            if (unit > 1'000'000'000'000'000)
                absorb();
            group = group * 10 + (digit - '0');
            unit *= 10;
            exponent -= after_point ? 1 : 0;
        }
    }
    absorb();
    value = value * pow(Real(10), exponent);
    return digits.starts_with('-') ? -value : value;
}

Real Real::of(double value) {
    if (std::isinf(value))
        return between(value, value);
    if (std::abs(value) < 1e9 && value == std::trunc(value))
        return static_cast<int>(value);
    std::array<char, 32> digits{};
    const auto written = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific);
    const std::string_view text(digits.begin(), written.ptr);
    // One rounded double in ten prints in 15 digits, so a decimal must be well short of that.
    const bool is_short =
        std::ranges::count_if(text.substr(0, text.find('e')), [](char c) { return c >= '0'; }) <= 12;
    return is_short ? decimal(text) : with_signs(rounded(value, value), value > 0, value < 0);
}

Real Real::between(double low, double high) {
    Real result;
    if (low == 0 && high == 0)
        return result;
    result.low_ = low;
    result.high_ = high;
    result.denominator_ = 0;
    return result;
}

Real Real::infinity() {
    return between(endless, endless);
}

Real Real::log_two() {
    return reduced({1, 1}, 1, 0).value();
}

Real Real::pi() {
    return reduced({1, 1}, 0, 1).value();
}

double Real::nearest() const {
    if (rational())
        return static_cast<double>(numerator_) / static_cast<double>(denominator_);
    return low_ == high_ ? low_ : low_ / 2 + high_ / 2;
}

bool Real::finite() const {
    return std::isfinite(low_) && std::isfinite(high_);
}

std::optional<std::int64_t> Real::whole() const {
    return rational() && denominator_ == 1 ? std::optional(numerator_) : std::nullopt;
}

std::string Real::text() const {
    if (is_infinite(*this))
        return low_ > 0 ? "∞" : "-∞";
    if (rational() && denominator_ < 10 && 1000 % denominator_ != 0)
        return fmt::format("{}/{}", numerator_, denominator_);
    return fmt::format("{:.4g}", nearest());
}

bool Real::same_unit(const Real& other) const {
    return exact() && other.exact() && logs_ == other.logs_ && pis_ == other.pis_;
}

Real Real::operator-() const {
    Real result = *this;
    result.low_ = -high_;
    result.high_ = -low_;
    result.numerator_ = -numerator_;
    return result;
}

Real operator+(const Real& a, const Real& b) {
    if (is_infinite(a) && is_infinite(b) && a.low_ != b.low_)
        return Real::between(-endless, endless);
    if (is_infinite(a) || b == 0)
        return a;
    if (is_infinite(b) || a == 0)
        return b;
    if (a.same_unit(b)) {
        using Integer = Real::Wide::Integer;
        const Real::Wide sum{Integer{a.numerator_} * b.denominator_ + Integer{b.numerator_} * a.denominator_,
                             Integer{a.denominator_} * b.denominator_};
        if (const auto result = Real::reduced(sum, a.logs_, a.pis_))
            return *result;
    }
    return with_signs(rounded(a.low_ + b.low_, a.high_ + b.high_), a.low_ >= -b.low_, a.high_ <= -b.high_);
}

Real operator*(const Real& a, const Real& b) {
    if (a == 0 || b == 1)
        return a;
    if (b == 0 || a == 1)
        return b;
    if (a.exact() && b.exact()) {
        using Integer = Real::Wide::Integer;
        const Real::Wide product{Integer{a.numerator_} * b.numerator_,
                                 Integer{a.denominator_} * b.denominator_};
        if (const auto result = Real::reduced(product, a.logs_ + b.logs_, a.pis_ + b.pis_))
            return *result;
    }
    const auto [low, high] = std::minmax({ends_product(a.low_, b.low_), ends_product(a.low_, b.high_),
                                          ends_product(a.high_, b.low_), ends_product(a.high_, b.high_)});
    if (low == high && (is_infinite(a) || is_infinite(b)))
        return Real::between(low, high);
    return with_signs(rounded(low, high), (a >= 0 && b >= 0) || (a <= 0 && b <= 0),
                      (a >= 0 && b <= 0) || (a <= 0 && b >= 0));
}

Real reciprocal(const Real& a) {
    if (a == 0)
        return infinity;
    if (is_infinite(a))
        return 0;
    if (a.exact())
        return Real::reduced({a.denominator_, a.numerator_}, -a.logs_, -a.pis_).value();
    if (a >= 0)
        return with_signs(rounded(1 / a.high_, 1 / std::abs(a.low_)), true, false);
    return a <= 0 ? -reciprocal(-a) : Real::between(-endless, endless);
}

Real log(const Real& a) {
    if (a <= 0 || a == infinity)
        return a <= 0 ? -infinity : infinity;
    const auto top = static_cast<std::uint64_t>(a.numerator_);
    const auto bottom = static_cast<std::uint64_t>(a.denominator_);
    if (a.rational() && std::has_single_bit(top) && std::has_single_bit(bottom))
        return Real::log_two() * (std::countr_zero(top) - std::countr_zero(bottom));
    return with_signs(rounded(std::log(std::max(a.low_, 0.0)), std::log(a.high_)), a >= 1, a <= 1);
}

Real exp(const Real& a) {
    if (is_infinite(a))
        return a > 0 ? infinity : 0;
    if (const auto doublings = (a / Real::log_two()).whole(); doublings && std::abs(*doublings) < 60)
        return pow(Real(2), static_cast<int>(*doublings));
    return with_signs(rounded(std::exp(a.low_), std::exp(a.high_)), true, false);
}

Real pow(const Real& base, const Real& exponent) {
    if (const auto count = exponent.whole())
        return *count < 0 ? reciprocal(whole_power(base, -*count)) : whole_power(base, *count);
    if (base.rational() && base > 0 && (exponent * 2).whole()) {
        const auto root = [](std::int64_t square) {
            return std::llround(std::sqrt(static_cast<double>(square)));
        };
        const Real candidate = Real::fraction(root(base.numerator_), root(base.denominator_));
        if (candidate * candidate == base)
            return pow(candidate, exponent * 2);
    }
    return exp(exponent * log(base));
}

bool operator==(const Real& a, const Real& b) {
    if (a.same_unit(b))
        return a.numerator_ == b.numerator_ && a.denominator_ == b.denominator_;
    return a.low_ == a.high_ && b.low_ == b.high_ && a.low_ == b.low_;
}

bool operator<(const Real& a, const Real& b) {
    using Integer = Real::Wide::Integer;
    if (a.same_unit(b))
        return Integer{a.numerator_} * b.denominator_ < Integer{b.numerator_} * a.denominator_;
    return a.high_ < b.low_;
}

Real operator-(const Real& a, const Real& b) {
    return a + -b;
}

Real operator/(const Real& a, const Real& b) {
    return a * reciprocal(b);
}

bool operator>(const Real& a, const Real& b) {
    return b < a;
}

bool operator<=(const Real& a, const Real& b) {
    return a.high() <= b.low() || a < b || a == b;
}

bool operator>=(const Real& a, const Real& b) {
    return b <= a;
}

Real min(const Real& a, const Real& b) {
    if (a <= b || b <= a)
        return a <= b ? a : b;
    return Real::between(std::min(a.low(), b.low()), std::min(a.high(), b.high()));
}

Real max(const Real& a, const Real& b) {
    return -min(-a, -b);
}

Real abs(const Real& a) {
    if (a >= 0 || a <= 0)
        return a >= 0 ? a : -a;
    return Real::between(0, std::max(-a.low(), a.high()));
}

Real increasing(double (*function)(double), const Real& a) {
    const double low = function(a.low());
    if ((a == 0 || is_infinite(a)) && (std::isinf(low) || 2 * low == std::trunc(2 * low)))
        return Real::of(low);
    const bool through_zero = function(0) == 0;
    return with_signs(rounded(low, function(a.high())), through_zero && a >= 0, through_zero && a <= 0);
}

} // namespace bip::checking
