// Builds linear models by hand, and runs a kernel's chains, for the kernels' tests.
#pragma once

#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/linear_model.hpp"

#include <string_view>

namespace bip::testing {

// What θ fixes. Before each call of `LinearFixture::set`, the scales are 1 and the offsets are 0, and
// `log_prior` is that of independent N(0, 1) coordinates.
struct Setting {
    double log_prior = 0;
    std::vector<double> scales;
    std::vector<double> offsets;
    std::vector<double> noise_scales;
};

// A model whose state is θ, followed by ξ. Chains start from N(0, 1) coordinates.
struct LinearFixture {
    // All laws are normal. All scales are fixed if there is no θ, and otherwise ungrouped, with offsets that
    // vary.
    LinearFixture(Matrix forward, std::vector<double> data, std::size_t hyper_count = 0);
    // For a kernel that never asks for the matrix.
    LinearFixture(std::size_t latent_count, std::vector<double> data, std::size_t hyper_count = 0);

    LinearModel model; // change its laws, groups and flags freely
    Matrix matrix;
    std::function<void(std::span<const double> hyper, Setting&)> set;
    std::function<void(std::span<const double> hyper, Matrix&)> change_matrix; // given a copy of `matrix`

    LinearModelRef build() const;
};

LawRef standard_law(std::string_view name, const std::vector<double>& shapes = {});

struct Estimate {
    double value = 0;
    double error = 0; // Monte Carlo standard error, from batch means

    // How many standard errors it is from the truth.
    double score(double truth) const;
};

struct Draws {
    using Function = std::function<double(std::span<const double> state)>;

    std::vector<Matrix> chains; // a row for each state

    Estimate expectation(const Function& function) const;
    Estimate mean(std::size_t entry) const;
    Estimate second_moment(std::size_t entry, double about) const;
    Estimate chance_below(std::size_t entry, double level) const;
};

// Warms up, then keeps `draws` states of each chain, in two rounds.
Draws run_chains(const Kernel& kernel, std::size_t state_size, std::size_t draws, std::uint64_t seed,
                 std::size_t chain_count = 4);

} // namespace bip::testing
