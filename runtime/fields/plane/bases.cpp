#include "runtime/fields/plane/bases.hpp"

#include "runtime/fields/plane/norms.hpp"
#include "runtime/operators/plane_wavelets.hpp"
#include "runtime/operators/wavelets.hpp"

#include <bit>
#include <cmath>

namespace bip {
namespace {

// first[i] + second[j]
Value outer_sum(const Value& first, const Value& second) {
    Buffer sums;
    for (const double x : first->entries)
        for (const double y : second->entries)
            sums.push_back(x + y);
    return constant(std::move(sums));
}

} // namespace

PlaneBasis plane_eigenbasis(std::array<Eigenbasis, 2> kinds, const Domain& domain, CellGrid modes) {
    const std::array sides{eigenbasis(kinds[0], side_of(domain, 0)),
                           eigenbasis(kinds[1], side_of(domain, 1))};
    const std::array indexes{sides[0].indexes(modes.x), sides[1].indexes(modes.y)};
    const std::array axes{AxisFunctions::of(modes.x, sides[0].series),
                          AxisFunctions::of(modes.y, sides[1].series)};
    return {power(outer_sum(power(indexes[0], 2), power(indexes[1], 2)), 0.5),
            outer_sum(sides[0].eigenvalues(indexes[0]), sides[1].eigenvalues(indexes[1])),
            [=](const Value& coefficients) {
                return tensor_source(domain, {axes, coefficients}, modes, Lines::none(domain, false));
            },
            [=](const Field& field) { return inner_products(field, axes); }};
}

PlaneBasis plane_wavelet_basis(const Domain& domain, std::size_t moments, std::size_t side,
                               Quadrature& quadrature) {
    Buffer levels(side * side);
    for (std::size_t position = 1; position < levels.size(); ++position)
        levels[position] = std::floor((std::bit_width(position) - 1) / 2.0);
    const Value scale = filled(1 / std::sqrt(domain.length(0) * domain.length(1)));
    const OperatorRef synthesis = plane_wavelet_synthesis(daubechies_mask(moments), side);
    const auto along = [&](std::size_t axis) {
        return AxisFunctions::of(side, [&](const Value& weights) {
            return scaling_series(side_of(domain, axis), moments, weights, side, quadrature);
        });
    };
    const std::array axes{along(0), along(1)};
    const auto series = [=](const Value& coefficients) {
        const Value weights = mapped(synthesis, multiply(scale, coefficients));
        return moments == 1
                   ? on_cells(domain, {side, side}, weights).terms.front().source
                   : tensor_source(domain, {axes, weights}, {side, side}, Lines::none(domain, false));
    };
    const auto coefficients_of = [=](const Field& field) {
        Buffer coefficients(side * side);
        synthesis->adjoint(inner_products(field, axes)->entries, coefficients);
        return multiply(scale, constant(std::move(coefficients)));
    };
    return {constant(std::move(levels)), nullptr, series, coefficients_of};
}

CellValues plane_eigen_coefficients(const PlaneSource& source, std::array<Eigenbasis, 2> kinds,
                                    const std::function<std::size_t(std::size_t axis)>& highest_index) {
    // The last modes count for little, so a piece may hold a whole wave of theirs.
    const auto wave = [&](std::size_t axis) {
        return source.domain.length(axis) / static_cast<double>(highest_index(axis)) *
               (source.domain.periodic() ? 1 : 2);
    };
    const Tensor tensor = source.is_rough() ? source.tensor_for({wave(0), wave(1)}) : source.tensor();
    const auto along = [&](std::size_t axis) {
        const AxisFunctions& functions = tensor.axes[axis];
        return functions.map_to(functions.sum.summed([&](const FieldSource& own) {
            return eigen_coefficients(own, kinds[axis], [&] { return highest_index(axis); });
        }));
    };
    const OperatorRef x = along(0);
    const OperatorRef y = along(1);
    return {{x->rows(), y->rows()}, tensor.mapped_by(x, y)};
}

} // namespace bip
