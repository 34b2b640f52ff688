// A smaller rim system, whose values are a polynomial of low degree along each side of a cell.
#include "runtime/equations/rims.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>
#include <stdexcept>

namespace bip {
namespace {

// Lagrange's polynomial that is 1 at `own` and 0 at the other whole numbers up to its degree.
double cardinal_polynomial(int own, int degree, double place) {
    double value = 1;
    for (int other = 0; other <= degree; ++other)
        value *= other == own ? 1 : (place - other) / (own - other);
    return value;
}

// The weights for `cell_by_cell` that interpolate along the sides.
Matrix side_interpolation(const Lattice& fine, const Lattice& coarse) {
    const std::vector<Lattice::Node> rim = coarse.rim_of({0, 0});
    const Lattice one_cell{fine.cell};
    Matrix weights(one_cell.nodes(), rim.size());
    for (const Lattice::Node node : fine.rim_of({0, 0})) {
        for (std::size_t k = 0; k < rim.size(); ++k) {
            const auto along = [&](std::size_t axis) {
                return cardinal_polynomial(rim[k][axis], coarse.cell[axis],
                                           1.0 * node[axis] * coarse.cell[axis] / fine.cell[axis]);
            };
            weights(one_cell.index_of(node), k) = along(0) * along(1);
        }
    }
    return weights;
}

// The least energy of any values on the rim that have the same corners as the polynomials, and the same
// moments against them along each side. With A those constraints, C = Aᵀ P, and S the matrix, it is
// Cᵀ ((Aᵀ (S + A Aᵀ)⁻¹ A)⁻¹ − I) C.
Matrix relaxed_matrix(Matrix matrix, const Matrix& polynomials, const Lattice& coarse) {
    Matrix constraints = polynomials;
    const std::vector<Lattice::Node> rim = coarse.rim_of({0, 0});
    for (std::size_t k = 0; k < rim.size(); ++k) {
        const bool is_corner = rim[k][0] % coarse.cell[0] == 0 && rim[k][1] % coarse.cell[1] == 0;
        for (std::size_t i = 0; is_corner && i < constraints.rows; ++i)
            constraints(i, k) = constraints(i, k) == 1 ? 1 : 0;
    }
    const Matrix moments = product(constraints.transposed(), polynomials.view());
    // rightᵀ · definite⁻¹ · right
    const auto through_inverse = [](Matrix definite, Matrix right) {
        if (!cholesky(definite))
            throw std::logic_error("a cell's matrix is not definite");
        solve_lower(definite, right);
        return product(right.transposed(), right.view());
    };
    add_product(matrix.values, constraints.view(), constraints.transposed());
    Matrix relaxed = through_inverse(through_inverse(std::move(matrix), constraints), moments);
    add_product(relaxed.values, moments.transposed(), moments.view(), -1);
    return relaxed;
}

// Galerkin's matrix is too stiff, and the relaxed one too soft. The share was found by trial.
Matrix coarser_matrix(const RimSystem& system, const Lattice& coarse, const Matrix& weights) {
    constexpr double relaxed_share = 0.3;
    Matrix polynomials(0, weights.columns);
    for (const Lattice::Node node : system.lattice.rim_of({0, 0})) {
        polynomials.values.append_range(weights.row(Lattice{system.lattice.cell}.index_of(node)));
        ++polynomials.rows;
    }
    Matrix matrix(weights.columns, weights.columns);
    add_product(matrix.values, polynomials.transposed(),
                product(system.matrix.view(), polynomials.view()).view(), 1 - relaxed_share);
    add_scaled(matrix.values, relaxed_share, relaxed_matrix(system.matrix, polynomials, coarse).values);
    return matrix;
}

// A held node of the coarse lattice lies between two of the fine one, along one axis at most.
double held_value_at(const RimSystem& system, const Lattice& coarse, Lattice::Node node) {
    const Lattice& fine = system.lattice;
    Lattice::Node before{};
    Lattice::Node after{};
    double share = 0;
    for (const std::size_t axis : {0, 1}) {
        const auto [whole, rest] = std::array{node[axis] * fine.cell[axis] / coarse.cell[axis],
                                              node[axis] * fine.cell[axis] % coarse.cell[axis]};
        before[axis] = whole;
        after[axis] = rest == 0 ? whole : whole + 1;
        share += 1.0 * rest / coarse.cell[axis];
    }
    return std::lerp(system.held_values[fine.index_of(before)], system.held_values[fine.index_of(after)],
                     share);
}

} // namespace

std::pair<RimSystem, OperatorRef> coarser_rims(const RimSystem& system, int degree) {
    const Lattice& fine = system.lattice;
    Lattice coarse = fine;
    for (const std::size_t axis : {0, 1}) {
        coarse.cell[axis] = std::min(fine.cell[axis], degree);
        coarse.last[axis] = fine.last[axis] / fine.cell[axis] * coarse.cell[axis];
    }
    const Matrix weights = side_interpolation(fine, coarse);
    Sparse entries = cell_by_cell(fine, coarse, weights);
    for (std::size_t cell = 0; cell < coarse.cells(); ++cell) {
        entries.add(coarse.nodes() + cell, 1);
        entries.end_row();
    }
    const OperatorRef widening = sparse_operator(std::move(entries));

    RimSystem result{coarse, coarser_matrix(system, coarse, weights), Buffer(widening->columns()),
                     Buffer(coarse.nodes())};
    Buffer loads = system.loads;
    loads.resize(widening->rows());
    widening->adjoint(loads, result.loads);
    result.loads.resize(coarse.nodes());
    for (std::size_t index = 0; index < coarse.nodes(); ++index)
        if (const Lattice::Node node = coarse.node_at(index); coarse.holds(node))
            result.held_values[index] = held_value_at(system, coarse, node);
    return {std::move(result), widening};
}

} // namespace bip
