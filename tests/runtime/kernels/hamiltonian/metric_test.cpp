#include "runtime/kernels/hamiltonian/metric.hpp"
#include "runtime/laws/random.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>

#include <cmath>

namespace bip::testing {
namespace {

using namespace hamiltonian;

Matrix normals(std::size_t rows, std::size_t columns, Random& random) {
    Matrix matrix(rows, columns);
    random.fill_normal(matrix.values);
    return matrix;
}

// rows · (I + dataᵀ · data): the changes of the gradient under a standard normal prior and linear data.
Matrix times_precision(const Matrix& rows, const Matrix& data) {
    Matrix changes = rows;
    add_product(changes.values, product(rows.view(), data.transposed()).view(), data.view());
    return changes;
}

// How far Lᵀ · precision · L moves a random vector. The data reach later entries less, by `decay`.
double misfit_after_fitting(std::size_t size, std::size_t data_count, std::size_t secants, double decay,
                            Random& random) {
    Matrix data = normals(data_count, size, random);
    for (std::size_t i = 0; i < data.values.size(); ++i)
        data.values[i] *= std::pow(1 + static_cast<double>(i % size) / 10, -decay);
    const Matrix steps = normals(secants, size, random);
    Metric metric(fitted_ellipsoid(steps, times_precision(steps, data), Buffer(size, 1), 32));
    const Matrix momentum = normals(1, size, random);
    Matrix velocity(1, size);
    metric.velocity(momentum.values, velocity.values);
    Buffer force(size);
    metric.force(times_precision(velocity, data).values, force);
    return distance(force, momentum.values);
}

} // namespace

TEST_CASE("a few secants of a normal density give its covariance, in a small block or a large one") {
    for (const std::uint64_t seed : {1, 2, 3}) {
        Random random(seed);
        CHECK(misfit_after_fitting(12, 30, 24, 0, random) < 0.1);
        CHECK(misfit_after_fitting(2000, 10, 24, 0, random) < 1e-6);
        CHECK(misfit_after_fitting(2000, 10, 24, 3, random) < 0.3);
    }
}

TEST_CASE("scales alone serve independent entries, however many are informed") {
    Random random(1);
    const Matrix steps = normals(16, 500, random);
    Matrix changes = steps;
    Buffer sds(steps.columns);
    for (std::size_t i = 0; i < sds.size(); ++i) {
        sds[i] = 1 / static_cast<double>(i + 1);
        for (std::size_t k = 0; k < steps.rows; ++k)
            changes(k, i) /= sds[i] * sds[i];
    }
    const Ellipsoid fitted = fitted_ellipsoid(steps, changes, Buffer(sds.size(), 1), 32);
    CHECK(fitted.stretches.empty());
    CHECK(distance(fitted.scales, sds) < 1e-6);
}

TEST_CASE("a matrix times one vector agrees with the product of matrices, at any size and stride") {
    const bool holds = rc::check([](unsigned seed) {
        Random random(seed);
        const Matrix stored = normals(1 + random.below(80), 1 + random.below(150), random);
        MatrixView view = stored.view();
        view.columns = 1 + random.below(stored.columns);
        for (const MatrixView matrix : {view, view.transposed()}) {
            const Matrix vector = normals(matrix.columns, 1, random);
            Buffer expected = normals(1, matrix.rows + 8, random).values;
            Buffer found = expected;
            add_product(expected, matrix, vector.view(), -2);
            add_product(found, matrix, vector.values, -2);
            RC_ASSERT(distance(found, expected) < 1e-11);
        }
    });
    CHECK(holds);
}

} // namespace bip::testing
