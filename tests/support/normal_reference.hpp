// Posterior moments of a small normal linear model, by textbook formulas and quadrature over θ.
#pragma once

#include "tests/support/linear_fixture.hpp"

namespace bip::testing {

// Of each entry of the state.
struct Moments {
    std::vector<double> means;
    std::vector<double> variances;
};

// θ has at most two coordinates, which lie within ±5 and have standard deviations over 0.1.
Moments normal_reference(const LinearFixture& fixture);

// The largest error of a mean or a variance, in standard errors.
double worst_score(const Draws& draws, const Moments& truth);

} // namespace bip::testing
