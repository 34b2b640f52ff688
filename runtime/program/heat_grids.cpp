#include "runtime/program/heat_grids.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/plane/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

namespace bip {

Mesh line_elements(const Domain& domain, std::size_t count, std::span<const double> sensors) {
    constexpr double turn = 2 * std::numbers::pi;
    Mesh mesh = Mesh::uniform(domain, count);
    for (std::size_t i = 1; i < count && !domain.periodic(); ++i)
        mesh.breaks[i] -= 0.7 * domain.length() *
                          std::sin(turn * static_cast<double>(i) / static_cast<double>(count)) / turn;
    if (sensors.empty() || sensors.size() > count)
        return mesh;
    Mesh places{{std::from_range, sensors}};
    std::ranges::sort(places.breaks);
    return merged(mesh, places);
}

Buffer ticks_of(std::size_t count, std::size_t per_doubling, double earliest) {
    constexpr double most_ticks_a_step = 0x1p30;
    double longest = 1;
    while (earliest * longest * static_cast<double>(count) < static_cast<double>(per_doubling) &&
           longest < most_ticks_a_step)
        longest *= 2;
    Buffer ticks{0};
    for (double length = 1; ticks.back() < longest * static_cast<double>(count);) {
        ticks.push_back(ticks.back() + length);
        if (length < longest && ticks.back() == 2 * length * static_cast<double>(per_doubling))
            length *= 2;
    }
    return ticks;
}

OperatorRef sensors_at(const Network& network, std::span<const double> coordinates) {
    const std::size_t dimension = network.axes.size();
    Sparse matrix{network.nodes()};
    for (std::size_t first = 0; first < coordinates.size(); first += dimension) {
        for (unsigned corner = 0; corner < 1U << dimension; ++corner) {
            std::size_t node = 0;
            double weight = 1;
            for (std::size_t axis = 0; axis < dimension; ++axis) {
                const Mesh& mesh = network.axes[axis];
                const std::size_t piece = mesh.piece_at(coordinates[first + axis]);
                const double fraction = (coordinates[first + axis] - mesh.breaks[piece]) / mesh.width(piece);
                const bool is_upper = (corner >> axis & 1U) != 0;
                node = node * mesh.breaks.size() + piece + (is_upper ? 1 : 0);
                weight *= is_upper ? fraction : 1 - fraction;
            }
            matrix.add(node, weight);
        }
        matrix.end_row();
    }
    return sparse_operator(std::move(matrix));
}

OperatorRef between_times(const Mesh& mesh, std::span<const double> wanted, std::size_t sensors) {
    const std::vector<double>& times = mesh.breaks;
    Sparse matrix{times.size() * sensors};
    for (const double time : wanted) {
        const std::size_t first = std::clamp(mesh.piece_at(time), 2UZ, times.size() - 3) - 1;
        std::array<double, 4> weights{1, 1, 1, 1};
        for (std::size_t k = 0; k < weights.size(); ++k)
            for (std::size_t other = 0; other < weights.size(); ++other)
                weights[k] *= other == k
                                  ? 1
                                  : (time - times[first + other]) / (times[first + k] - times[first + other]);
        for (std::size_t sensor = 0; sensor < sensors; ++sensor) {
            for (std::size_t k = 0; time > 0 && k < weights.size(); ++k)
                matrix.add((first + k) * sensors + sensor, weights[k]);
            matrix.end_row();
        }
    }
    return sparse_operator(std::move(matrix));
}

Value between_unknown_times(const Mesh& mesh, const Value& readings, const Value& wanted) {
    const std::size_t sensors = readings->size / mesh.breaks.size();
    std::vector<Value> columns;
    std::vector<std::size_t> picks(mesh.breaks.size());
    for (std::size_t sensor = 0; sensor < sensors; ++sensor) {
        std::ranges::generate(picks, [&, row = 0UZ] mutable { return sensors * row++ + sensor; });
        columns.push_back(interpolated({}, mesh.breaks, gathered(readings, picks))->at_unknown(wanted));
    }
    picks.resize(sensors * wanted->size);
    for (std::size_t i = 0; i < picks.size(); ++i)
        picks[i] = i % sensors * wanted->size + i / sensors;
    return gathered(concatenate(std::move(columns)), picks);
}

Value at_stages(const Field& history, const Mesh& fractions, const Value& duration, Span span) {
    const Domain& domain = history.domain();
    Buffer stages;
    for (std::size_t step = 0; step < fractions.pieces(); ++step)
        stages.insert(stages.end(), {fractions.breaks[step] + first_stage * fractions.width(step),
                                     fractions.breaks[step + 1]});
    if (domain.kind != Domain::Kind::interval && domain.kind != Domain::Kind::circle)
        fail(span, "an end's value over time must be a field on an interval or circle");
    if (!duration->is_constant || domain.periodic())
        return history.at(wrapped(domain, multiply(duration, constant(std::move(stages)))));
    const double end = duration->entries.front();
    if (domain.low[0] > 0 || domain.high[0] < end * (1 - 1e-12))
        fail(span, fmt::format("this end's value is given on {}, but is needed from the time 0 to {:.6g}",
                               describe(domain), end));
    Mesh steps{fractions.breaks, 1};
    for (double& time : steps.breaks)
        time *= end;
    Matrix weights(2, 2);
    gauss_rule(2).lagrange(first_stage, weights.row(0));
    gauss_rule(2).lagrange(1, weights.row(1));
    return matrix_product(nodal_moments(steps).of(history), constant(Matrix(weights.transposed()).values), 2);
}

} // namespace bip
