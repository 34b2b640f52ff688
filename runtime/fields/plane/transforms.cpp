#include "runtime/fields/plane/transforms.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/heat.hpp"
#include "runtime/fields/plane/bases.hpp"
#include "runtime/fields/plane/quadtree.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numbers>
#include <ranges>

namespace bip {
namespace {

// Of the Gauss rule on each pair of pieces.
Value area_weights(const std::array<Mesh, 2>& meshes) {
    return matrix_product(constant(meshes[0].weights()), constant(meshes[1].weights()), 1);
}

// Each row's kernel is projected on meshes that hold the source, so it may have a pole or an edge.
Value known_integrals(const PlaneSource& source, const PointKernel& kernel, std::span<const double> places) {
    const Tensor& tensor = source.tensor();
    const auto mesh_along = [&](std::size_t axis) {
        const Mesh own = tensor.axes[axis].sum.mesh();
        const bool is_small = own.degree < smooth_degree && own.pieces() * (own.degree + 1) <= 1024;
        return is_small ? own
                        : Mesh::uniform(side_of(source.domain, axis), std::max(16UZ, source.grid[axis]), 5);
    };
    const std::array meshes{mesh_along(0), mesh_along(1)};
    const OperatorRef moments = kronecker(tensor.axes[0].map_to(nodal_moments(meshes[0])),
                                          tensor.axes[1].map_to(nodal_moments(meshes[1])));
    const Value weights = area_weights(meshes);
    const bool is_known = tensor.weights->is_constant;
    require_few_weights(is_known ? 0 : places.size() / 2 * moments->columns());
    Matrix rows(is_known ? 1 : places.size() / 2, moments->columns());
    Buffer integrals;
    for (std::size_t i = 0; i < places.size() / 2; ++i) {
        const auto at = [&](const Value& xs, const Value& ys) {
            return spread(kernel({filled(places[2 * i]), filled(places[2 * i + 1])}, {xs, ys}), ys->size);
        };
        const Quadtree tree(at, Lines::none(source.domain, false).meshes, 8);
        const std::span<double> row = rows.row(is_known ? 0 : i);
        moments->adjoint(multiply(weights, constant(tree.moments_on(meshes)))->entries, row);
        if (!std::isfinite(dot(row, row)))
            fail(fmt::format("the kernel is not finite everywhere for the point ({:.6g}, {:.6g}), so the "
                             "integral is not defined",
                             places[2 * i], places[2 * i + 1]));
        if (is_known)
            integrals.push_back(dot(row, tensor.weights->entries));
    }
    return is_known ? constant(std::move(integrals))
                    : mapped(dense_operator(std::move(rows)), tensor.weights);
}

Value unknown_integrals(const Field& field, const PointKernel& kernel, std::span<const double> places,
                        Quadrature& quadrature) {
    const std::size_t pieces = quadrature.pieces(4);
    const std::array meshes{Mesh::uniform(side_of(field.domain(), 0), pieces, 5),
                            Mesh::uniform(side_of(field.domain(), 1), pieces, 5)};
    const Buffer nodes = all_pairs(meshes[0].nodes(), meshes[1].nodes());
    require_few_weights(2 * places.size() * nodes.size());
    Buffer xs;
    Buffer ss;
    for (const auto place : places | std::views::chunk(2)) {
        for (std::size_t node = 0; node < nodes.size() / 2; ++node)
            xs.append_range(place);
        ss.append_range(nodes);
    }
    const Value values =
        kernel(coordinates_in(field.domain(), constant(xs)), coordinates_in(field.domain(), constant(ss)));
    return matrix_product(spread(values, ss.size() / 2),
                          multiply(area_weights(meshes), moments_on(field, meshes[0], meshes[1])),
                          nodes.size() / 2);
}

} // namespace

// exp(i(a + b)) = (cos a cos b − sin a sin b) + i (sin a cos b + cos a sin b)
Value plane_spectrum(const Field& field, std::span<const double> frequencies) {
    const Coordinates distinct(frequencies);
    std::vector<IndexPair> products;
    Sparse parts{4 * distinct.pairs.size()};
    for (const auto& [i, j] : distinct.pairs) {
        for (const bool imaginary : {false, true}) {
            parts.add(products.size(), 1);
            parts.add(products.size() + 1, imaginary ? 1 : -1);
            parts.end_row();
            products.push_back({2 * i, 2 * j + (imaginary ? 1 : 0)});
            products.push_back({2 * i + 1, 2 * j + (imaginary ? 0 : 1)});
        }
    }
    const OperatorRef combine = sparse_operator(std::move(parts));
    const auto half_wave = [&](std::size_t axis) {
        return 0.5 /
               std::max(std::abs(distinct.values[axis].front()), std::abs(distinct.values[axis].back()));
    };
    return field.summed([&](const FieldSource& source) {
        const Tensor tensor = PlaneSource::of(source).tensor_for({half_wave(0), half_wave(1)});
        const auto along = [&](std::size_t axis) {
            std::vector<Oscillation> rows;
            for (const double frequency : distinct.values[axis])
                for (const bool is_sine : {false, true})
                    rows.push_back({-2 * std::numbers::pi * frequency, is_sine});
            return tensor.axes[axis].map_to(oscillations(side_of(source.domain, axis), rows, 0));
        };
        return mapped(combine, mapped(kronecker_entries(along(0), along(1), products), tensor.weights));
    });
}

Value plane_fredholm(const Field& field, const PointKernel& kernel, bool is_known,
                     std::span<const double> places, Quadrature& quadrature) {
    if (!is_known)
        return unknown_integrals(field, kernel, places, quadrature);
    return field.summed(
        [&](const FieldSource& source) { return known_integrals(PlaneSource::of(source), kernel, places); });
}

std::vector<Field> plane_heat_flow(const Field& initial, std::array<Eigenbasis, 2> kinds,
                                   const Value& durations, Quadrature& quadrature) {
    const Domain& domain = initial.domain();
    const auto highest_index = [&](std::size_t axis) {
        return highest_living_index(eigenbasis(kinds[axis], side_of(domain, axis)), durations, quadrature);
    };
    std::map<const FieldSource*, CellValues> expansions;
    std::vector<Field> solutions;
    for (std::size_t i = 0; i < durations->size; ++i) {
        const Value duration = gathered(durations, std::array{i});
        const auto flow = [&](const FieldSourceRef& source) {
            CellValues& expansion = expansions[source.get()];
            if (!expansion.values)
                expansion = plane_eigen_coefficients(PlaneSource::of(*source), kinds, highest_index);
            const PlaneBasis basis = plane_eigenbasis(kinds, domain, expansion.grid);
            const Value decay =
                entrywise("exp", {multiply(duration, multiply(filled(-1), basis.eigenvalues))});
            const FieldSourceRef series = basis.series(multiply(decay, expansion.values));
            return tensor_source(domain, PlaneSource::of(*series).tensor(), PlaneSource::of(*source).grid,
                                 Lines::none(domain, false));
        };
        solutions.push_back(is_all(duration, 0) ? initial : initial.transformed(flow));
    }
    return solutions;
}

} // namespace bip
