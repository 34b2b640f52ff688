// Sums of products of functions of x and functions of y.
#include "runtime/fields/plane/source.hpp"

#include <numeric>
#include <stdexcept>

namespace bip {
namespace {

OperatorRef linear_map(const Value& value, const Value& input) {
    if (value == input)
        return window(input->size, input->size, 0);
    if (is_all(value, 0))
        return window(value->size, input->size, static_cast<std::ptrdiff_t>(input->size));
    if (value->map)
        return value->inputs.front() == input ? value->map
                                              : chain({linear_map(value->inputs.front(), input), value->map});
    if (!value->step || value->step->role != Step::Role::sum)
        throw std::logic_error("a field along an axis is not linear in its weights");
    return operator_sum(linear_map(value->inputs[0], input), linear_map(value->inputs[1], input));
}

bool is_identity(const Operator& map) {
    const std::optional<Sparse> entries = map.rows() == map.columns() ? map.entries() : std::nullopt;
    if (!entries || entries->values.size() != map.rows())
        return false;
    for (std::size_t i = 0; i < map.rows(); ++i)
        if (entries->starts[i] != i || entries->places[i] != i || std::abs(entries->values[i] - 1) > 1e-12)
            return false;
    return true;
}

} // namespace

AxisFunctions AxisFunctions::of(std::size_t count,
                                const std::function<FieldSourceRef(const Value&)>& series) {
    const Value weights = new_input(count);
    return {weights, Field::of(series(weights))};
}

AxisFunctions AxisFunctions::nodal(const Domain& side, const Mesh& mesh) {
    return of(mesh.pieces() * (mesh.degree + 1),
              [&](const Value& values) { return piecewise(side, {mesh, values}, mesh.pieces(), true); });
}

OperatorRef AxisFunctions::map_to(const Value& linear) const {
    return cheapest_form(linear_map(linear, weights));
}

Tensor Tensor::nodal(const Domain& domain, const std::array<Mesh, 2>& meshes, Value values) {
    return {{AxisFunctions::nodal(side_of(domain, 0), meshes[0]),
             AxisFunctions::nodal(side_of(domain, 1), meshes[1])},
            std::move(values)};
}

Value Tensor::mapped_by(const OperatorRef& along_x, const OperatorRef& along_y) const {
    if (is_identity(*along_x) && is_identity(*along_y))
        return weights;
    return mapped(kronecker(along_x, along_y), weights);
}

Value Tensor::on_grid(std::span<const double> xs, std::span<const double> ys) const {
    return mapped_by(axes[0].map_to(axes[0].sum.at(xs)), axes[1].map_to(axes[1].sum.at(ys)));
}

Value Tensor::at(std::span<const double> points) const {
    const Coordinates coordinates(points);
    const auto& [xs, ys] = coordinates.values;
    if (coordinates.is_grid())
        return on_grid(xs, ys);
    return mapped(kronecker_entries(axes[0].map_to(axes[0].sum.at(xs)), axes[1].map_to(axes[1].sum.at(ys)),
                                    coordinates.pairs),
                  weights);
}

// By orthogonality at the Gauss nodes, a nodal value is ∫ u · (the node's polynomial) / (the node's weight).
// A tag is the row's number.
Functionals nodal_moments(const Mesh& mesh) {
    const std::size_t count = mesh.degree + 1;
    const auto segments = [mesh, count](std::size_t row) {
        return std::vector<Segment>{
            {mesh.breaks[row / count], mesh.breaks[row / count + 1], static_cast<double>(row)}};
    };
    const auto weight = [mesh, count](const Value& tags, const Value& points) {
        const GaussRule& rule = gauss_rule(count);
        Buffer weights(points->size);
        std::vector<double> values(count);
        for (std::size_t i = 0; i < weights.size(); ++i) {
            const auto row = static_cast<std::size_t>(tags->entries[i]);
            const double width = mesh.width(row / count);
            rule.lagrange((points->entries[i] - mesh.breaks[row / count]) / width, values);
            weights[i] = values[row % count] / (width * rule.weights[row % count]);
        }
        return constant(std::move(weights));
    };
    return {mesh.pieces() * count, mesh.degree, segments, weight};
}

Coordinates::Coordinates(std::span<const double> points) : pairs(points.size() / 2) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
        std::unordered_map<double, std::size_t> place_of;
        for (std::size_t i = 0; i < pairs.size(); ++i)
            if (place_of.try_emplace(points[2 * i + axis]).second)
                values[axis].push_back(points[2 * i + axis]);
        std::ranges::sort(values[axis],
                          [](double a, double b) { return std::is_lt(std::strong_order(a, b)); });
        for (std::size_t place = 0; place < values[axis].size(); ++place)
            place_of[values[axis][place]] = place;
        for (std::size_t i = 0; i < pairs.size(); ++i)
            pairs[i][axis] = place_of[points[2 * i + axis]];
    }
}

bool Coordinates::is_grid() const {
    const std::size_t columns = values[1].size();
    for (std::size_t i = 0; i < pairs.size(); ++i)
        if (pairs[i] != IndexPair{i / columns, i % columns})
            return false;
    return pairs.size() == values[0].size() * columns;
}

Buffer all_pairs(std::span<const double> xs, std::span<const double> ys) {
    Buffer points;
    points.reserve(2 * xs.size() * ys.size());
    for (const double x : xs)
        for (const double y : ys)
            points.insert(points.end(), {x, y});
    return points;
}

} // namespace bip
