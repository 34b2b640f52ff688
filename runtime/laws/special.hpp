// Special functions and quadrature. Boost.Math is instantiated once, behind these functions.
// None throws: an argument outside the domain gives NaN, and overflow gives infinity.
#pragma once

#include <functional>

namespace bip {

double log_gamma_function(double argument);
double digamma(double argument);
double log_beta_function(double first, double second);

// P(X ≤ value) and P(X > value), where X has the gamma law of rate 1.
double gamma_cdf(double shape, double value);
double gamma_survival(double shape, double value);

// The same for the beta law.
double beta_cdf(double first, double second, double value);
double beta_survival(double first, double second, double value);

double normal_cdf(double value);
double normal_quantile(double level);

// exp(x) · E₁(x), for x ≥ 0.
double scaled_exponential_integral(double argument);

// The integral over a finite interval, at whose ends the function may have poles.
// It must have no narrow peak inside.
double integrate(const std::function<double(double)>& function, double lower, double upper);

} // namespace bip
