// The standard laws, and the functions, that other laws are made from. Shapes must be positive and finite.
#pragma once

#include "runtime/laws/law.hpp"

#include <algorithm>
#include <cmath>

namespace bip {

inline constexpr double log_root_two_pi = 0.91893853320467274178;

// exp, but a draw that would round to 0 or to infinity stays just inside the half-line.
inline double positive_exp(double logarithm) {
    using Limits = std::numeric_limits<double>;
    return std::clamp(std::exp(logarithm), Limits::min(), Limits::max());
}

// Symmetric about 0.
LawRef normal_law();
LawRef laplace_law(double scale = 1);
LawRef student_law(double degrees); // Cauchy's, with 1 degree of freedom

// Null unless the rate is finite and not negative.
LawRef poisson_law(double rate);

// offset + ξ, for a law with a density.
LawRef shifted_law(LawRef law, double offset);

// log P(lower ≤ ξ ≤ upper).
double log_mass_between(const StandardLaw& law, double lower, double upper);

} // namespace bip
