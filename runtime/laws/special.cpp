// The one place where Boost.Math's templates are instantiated.
#include "runtime/laws/special.hpp"

#include "runtime/laws/standard.hpp"
#include "runtime/operators/not_finite.hpp"

#include <boost/math/quadrature/tanh_sinh.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/fraction.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

namespace policies = boost::math::policies;

using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::evaluation_error<policies::ignore_error>>;

// From here on, the two series below are exact to rounding.
constexpr double stirling_base = 16;

// log Γ(x) less (x − 1/2) log x − x + log √(2π).
double stirling_remainder(double argument) {
    const double r = 1 / (argument * argument);
    return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / argument;
}

double stirling_remainder_slope(double argument) {
    const double r = 1 / (argument * argument);
    return -r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132))));
}

// log(Φ(−x) / φ(x)), by its asymptotic series, for x > 30.
double log_far_mills_ratio(double distance) {
    double sum = 1;
    for (int odd = 15; odd > 0; odd -= 2)
        sum = 1 - sum * odd / (distance * distance);
    return std::log(sum / distance);
}

// A smaller tail is found as a logarithm, from a continued fraction, which converges quickly that far out.
constexpr double least_tail = 1e-250;

// b₀ + a₁ / (b₁ + a₂ / (b₂ + …)), where term(n) gives aₙ and bₙ.
template <typename Term>
double continued_fraction(Term term) {
    struct Terms {
        using result_type = std::pair<double, double>;
        result_type operator()() { return at(next++); }
        Term at;
        double next = 0;
    } terms{term};
    std::uintmax_t most = 10'000;
    return boost::math::tools::continued_fraction_b(terms, 0x1p-52, most);
}

// The logarithms are of the value and of 1 − value.
double log_far_beta_cdf(double a, double b, double value, double log_value, double log_rest) {
    const double fraction = continued_fraction([=](double n) {
        const double m = std::floor(n / 2);
        const double top = n == 2 * m ? m * (b - m) : -(a + m) * (a + b + m);
        return std::pair(n == 0 ? 0 : top * value / ((a + n - 1) * (a + n)), 1.0);
    });
    return a * log_value + b * log_rest - log_beta_function(a, b) - std::log(a * fraction);
}

} // namespace

double log_gamma_function(double argument) {
    return boost::math::lgamma(argument, Policy());
}

double digamma(double argument) {
    return boost::math::digamma(argument, Policy());
}

double log_beta_function(double first, double second) {
    const double direct = boost::math::beta(first, second, Policy());
    if (std::isnormal(direct))
        return std::log(direct);
    return log_gamma_function(first) + log_gamma_function(second) - log_gamma_function(first + second);
}

double log_rising_ratio(double base, double count) {
    if (base <= 0)
        return -infinity;
    if (base < stirling_base)
        return log_gamma_function(base + count) - log_gamma_function(base) - count * std::log(base);
    return (base + count - 0.5) * std::log1p(count / base) - count + stirling_remainder(base + count) -
           stirling_remainder(base);
}

double log_rising_ratio_slope(double base, double count) {
    if (base < stirling_base)
        return digamma(base + count) - digamma(base) - count / base;
    const double ratio = count / base;
    return std::log1p(ratio) - ratio + ratio / (2 * (base + count)) + stirling_remainder_slope(base + count) -
           stirling_remainder_slope(base);
}

double log_of_sum(double first, double second) {
    const auto [small, large] = std::minmax(first, second);
    return small == -infinity ? large : large + std::log1p(std::exp(small - large));
}

double log_gamma_cdf(double shape, double value) {
    if (value <= 0 || std::isinf(value))
        return value <= 0 ? -infinity : 0;
    const double tail = boost::math::gamma_p(shape, value, Policy());
    if (tail > least_tail || !(value < shape))
        return std::log(tail);
    const double fraction = continued_fraction([=](double n) {
        const double m = std::floor(n / 2);
        return std::pair((n == 2 * m ? m : -(shape + m)) * value, shape + n);
    });
    return shape * std::log(value) - value - log_gamma_function(shape) - std::log(fraction);
}

double gamma_survival(double shape, double value) {
    if (value <= 0 || std::isinf(value))
        return value <= 0 ? 1 : 0;
    return boost::math::gamma_q(shape, value, Policy());
}

double log_gamma_survival(double shape, double value) {
    const double tail = gamma_survival(shape, value);
    if (tail > least_tail || !(value > shape && value < infinity))
        return std::log(tail);
    const double fraction =
        continued_fraction([=](double n) { return std::pair(n * (shape - n), value + 2 * n + 1 - shape); });
    return shape * std::log(value) - value - log_gamma_function(shape) - std::log(fraction);
}

double log_beta_cdf(double first, double second, double value) {
    if (!(value > 0 && value < 1))
        return std::log(std::clamp(value, 0.0, 1.0));
    const double tail = boost::math::ibeta(first, second, value, Policy());
    return tail > least_tail ? std::log(tail)
                             : log_far_beta_cdf(first, second, value, std::log(value), std::log1p(-value));
}

double log_beta_survival(double first, double second, double value) {
    if (!(value > 0 && value < 1))
        return std::log1p(-std::clamp(value, 0.0, 1.0));
    const double tail = boost::math::ibetac(first, second, value, Policy());
    return tail > least_tail
               ? std::log(tail)
               : log_far_beta_cdf(second, first, 1 - value, std::log1p(-value), std::log(value));
}

double normal_cdf(double value) {
    return std::erfc(-value / std::numbers::sqrt2) / 2;
}

double normal_quantile(double level) {
    return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * level, Policy());
}

double log_normal_cdf(double value) {
    if (value < -30)
        return -value * value / 2 - log_root_two_pi + log_far_mills_ratio(-value);
    return value < 0 ? std::log(normal_cdf(value)) : std::log1p(-normal_cdf(-value));
}

double normal_quantile_of_log(double log_level) {
    if (log_level > -std::numbers::ln2)
        return -normal_quantile(-std::expm1(log_level));
    if (!(log_level < -500))
        return normal_quantile(std::exp(log_level));
    // Each round gains three digits or more.
    double distance = std::sqrt(-2 * log_level);
    for (int round = 0; round < 5 && std::isfinite(distance); ++round)
        distance = std::sqrt(2 * (log_far_mills_ratio(distance) - log_root_two_pi - log_level));
    return -distance;
}

double scaled_exponential_integral(double argument) {
    if (argument < 500)
        return std::exp(argument) * boost::math::expint(1, argument, Policy());
    double sum = 1; // the asymptotic series Σ k! / (−x)^k
    for (int term = 8; term > 0; --term)
        sum = 1 - sum * term / argument;
    return sum / argument;
}

double integrate(const std::function<double(double)>& function, double lower, double upper) {
    if (lower >= upper)
        return 0;
    // Boost's table of nodes grows under its own lock, and never changes a result.
    static boost::math::quadrature::tanh_sinh<double, Policy> rule(10);
    const double half = upper / 2 - lower / 2;
    const auto on_standard_interval = [&](double /*node*/, double to_end) {
        const double point = (to_end < 0 ? lower : upper) - half * to_end;
        const double value = function(point);
        return std::isinf(value) ? 0 : value; // a node has rounded onto a pole
    };
    return half * rule.integrate(on_standard_interval, 1e-10);
}

} // namespace bip
