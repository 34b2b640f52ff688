// The layout of the numbers that a chain carries from one round to the next, and their first values.
#pragma once

#include "runtime/kernels/banded/problem.hpp"
#include "runtime/kernels/kernel.hpp"

namespace bip::banded {

struct Carried {
    // Gives an empty chain its size.
    Carried(const Problem& problem, Chain& chain);

    std::span<double> hyper_moves; // first, at offset 0
    std::span<double> hyper;
    std::span<double> rungs;   // of each step
    std::span<double> normals; // from which Factor::draw makes the path
    double* width = nullptr;
    std::span<double> passes; // of a sweep over each step's block

    // Means over the last round of warm-up.
    std::span<double> tallies; // all of those below
    std::span<double> leverages;
    std::span<double> squared_leverages;
    std::span<double> scatters; // for each width, the variance of what it would take from the log likelihood
};

// A chain at a draw of θ and the variances from their priors.
Chain starting_chain(const Problem& problem, Random& random);

} // namespace bip::banded
