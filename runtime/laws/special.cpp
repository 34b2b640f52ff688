// The one place where Boost.Math's templates are instantiated.
#include "runtime/laws/special.hpp"

#include <boost/math/quadrature/tanh_sinh.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expint.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <cmath>
#include <numbers>

namespace bip {
namespace {

namespace policies = boost::math::policies;

using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::evaluation_error<policies::ignore_error>>;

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

double gamma_cdf(double shape, double value) {
    if (value <= 0 || std::isinf(value))
        return value <= 0 ? 0 : 1;
    return boost::math::gamma_p(shape, value, Policy());
}

double gamma_survival(double shape, double value) {
    if (value <= 0 || std::isinf(value))
        return value <= 0 ? 1 : 0;
    return boost::math::gamma_q(shape, value, Policy());
}

double beta_cdf(double first, double second, double value) {
    if (value <= 0 || value >= 1)
        return value <= 0 ? 0 : 1;
    return std::isnan(value) ? value : boost::math::ibeta(first, second, value, Policy());
}

double beta_survival(double first, double second, double value) {
    if (value <= 0 || value >= 1)
        return value <= 0 ? 1 : 0;
    return std::isnan(value) ? value : boost::math::ibetac(first, second, value, Policy());
}

double normal_cdf(double value) {
    return std::erfc(-value / std::numbers::sqrt2) / 2;
}

double normal_quantile(double level) {
    return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * level, Policy());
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
