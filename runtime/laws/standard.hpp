// The standard forms of the built-in scalar laws. Shapes must be positive and finite.
#pragma once

#include "runtime/laws/law.hpp"

namespace bip {

inline constexpr double log_root_two_pi = 0.91893853320467274178;

// exp, but a draw that would round to 0 or to infinity stays just inside the half-line.
double positive_exp(double logarithm);

// Symmetric about 0.
LawRef normal_law();
LawRef laplace_law(double scale = 1);
LawRef student_law(double degrees); // Cauchy's, with 1 degree of freedom
LawRef horseshoe_law();
LawRef gpq_law(double power, double order); // ∝ |t|^(order − 1) · exp(−|t / a|^power), of variance 1

// On a half-line or on (0, 1).
LawRef gamma_law(double shape);
LawRef inverse_gamma_law(double shape);
LawRef lognormal_law(double sigma);
LawRef beta_law(double first, double second);

// offset + ξ, for a law with a density.
LawRef shifted_law(LawRef law, double offset);

// log P(lower ≤ ξ ≤ upper).
double log_mass_between(const StandardLaw& law, double lower, double upper);

// Counts. Each is null if a parameter is out of range.
LawRef poisson_law(double rate);
LawRef binomial_law(double trials, double chance);
LawRef negative_binomial_law(double mean, double dispersion);

} // namespace bip
