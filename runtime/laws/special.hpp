// Special functions and quadrature. Boost.Math is instantiated once, behind these functions.
// None throws: an argument outside the domain gives NaN, and overflow gives infinity.
#pragma once

#include <cmath>
#include <functional>
#include <limits>

namespace bip {

double log_gamma_function(double argument);
double digamma(double argument);
double log_beta_function(double first, double second);

// factor · log(value), which is 0 where both are; −∞ for a negative value.
inline double times_log(double factor, double value) {
    const double logarithm = std::log(value);
    const double product = factor == 0 && value >= 0 ? 0 : factor * logarithm;
    return value < 0 ? -std::numeric_limits<double>::infinity() : product;
}

// log(Γ(base + count) / (Γ(base) · base^count)), which tends to 0 as the base grows; −∞ unless base > 0.
double log_rising_ratio(double base, double count);
double log_rising_ratio_slope(double base, double count); // in the base

// log(exp(first) + exp(second)).
double log_of_sum(double first, double second);

// P(X > value), where X has the gamma law of rate 1.
double gamma_survival(double shape, double value);
// log P(X ≤ value) and log P(X > value). They hold past underflow.
double log_gamma_cdf(double shape, double value);
double log_gamma_survival(double shape, double value);

// The same for the beta law.
double log_beta_cdf(double first, double second, double value);
double log_beta_survival(double first, double second, double value);

double normal_cdf(double value);
double normal_quantile(double level);
double log_normal_cdf(double value);
double normal_quantile_of_log(double log_level);

// exp(x) · E₁(x), for x ≥ 0.
double scaled_exponential_integral(double argument);

// The integral over a finite interval, at whose ends the function may have poles.
// It must have no narrow peak inside.
double integrate(const std::function<double(double)>& function, double lower, double upper);

} // namespace bip
