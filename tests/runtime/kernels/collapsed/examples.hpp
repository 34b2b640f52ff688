// Small models, and a run of the collapsed kernel on one.
#pragma once

#include "runtime/kernels/tuned.hpp"
#include "tests/support/linear_fixture.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

inline constexpr double most_errors = 4.75;

inline Matrix matrix_of(std::size_t rows, std::size_t columns, const std::vector<double>& entries) {
    return Matrix(MatrixView::of(entries, rows, columns));
}

inline Matrix random_matrix(std::size_t rows, std::size_t columns, double size) {
    Matrix matrix(rows, columns);
    Random(rows, columns).fill_normal(matrix.values);
    for (double& entry : matrix.values)
        entry *= size;
    return matrix;
}

inline LinearFixture three_latents(const LawRef& law, std::size_t hyper_count = 0) {
    LinearFixture fixture(matrix_of(2, 3, {1, 0.8, 0.1, 0.2, 0.7, -1}), {2.5, -1}, hyper_count);
    fixture.model.laws.assign(3, law);
    return fixture;
}

inline Draws sample(const LinearFixture& fixture, std::size_t draws, std::uint64_t seed) {
    const KernelOrReason kernel = collapsed_kernel(fixture.build());
    REQUIRE(kernel.error_or("").empty());
    return run_chains(**kernel, fixture.model.state_size, draws, seed);
}

} // namespace bip::testing
