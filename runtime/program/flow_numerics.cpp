#include "runtime/program/flow_numerics.hpp"

#include "runtime/equations/rims.hpp"
#include "runtime/fields/plane/source.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

Mesh of_degree(const Mesh& mesh, std::size_t degree) {
    return {mesh.breaks, degree};
}

// The nearest polynomial of this degree on each element, at the Gauss nodes.
Value moments_of(const Network& network, const Field& field, std::size_t degree) {
    if (network.axes.size() == 1)
        return nodal_moments(of_degree(network.axes[0], degree)).of(field);
    return moments_on(field, of_degree(network.axes[0], degree), of_degree(network.axes[1], degree));
}

// From the values at two Gauss nodes an element to the integrals against the hat functions.
OperatorRef hat_integrals(const Mesh& mesh) {
    const GaussRule& rule = gauss_rule(2);
    Sparse matrix{2 * mesh.pieces()};
    for (std::size_t node = 0; node <= mesh.pieces(); ++node) {
        for (std::size_t k = 0; k < 2; ++k) {
            if (node > 0)
                matrix.add(2 * node - 2 + k, mesh.width(node - 1) * rule.weights[k] * rule.nodes[k]);
            if (node < mesh.pieces())
                matrix.add(2 * node + k, mesh.width(node) * rule.weights[k] * (1 - rule.nodes[k]));
        }
        matrix.end_row();
    }
    return sparse_operator(std::move(matrix));
}

Buffer places_of(const Network& network, std::span<const std::size_t> nodes) {
    const std::size_t stride = network.elements(1) + 1;
    Buffer points;
    for (const std::size_t node : nodes) {
        points.push_back(network.axes[0].breaks[node / stride]);
        if (network.axes.size() == 2)
            points.push_back(network.axes[1].breaks[node % stride]);
    }
    return points;
}

void require_conducting(const Value& means, Span span, bool may_vanish) {
    for (const double mean : means->entries)
        if (!std::isfinite(mean) || mean < 0 || (mean == 0 && !may_vanish))
            fail(span, fmt::format("this must be finite and {}, but its mean on an element is {:.6g}",
                                   may_vanish ? "not negative" : "positive", mean));
}

// The elements along each side of a cell, if the field is one number on each of some equal cells of them.
std::optional<Lattice::Node> cell_of_steps(const Network& network, const Field& field) {
    const std::optional<CellGrid> steps = network.axes.size() == 2 ? steps_grid(field) : std::nullopt;
    if (!steps || network.elements(0) % steps->x != 0 || network.elements(1) % steps->y != 0)
        return std::nullopt;
    return Lattice::Node{static_cast<int>(network.elements(0) / steps->x),
                         static_cast<int>(network.elements(1) / steps->y)};
}

Field diffusion(Discretiser& discretiser, const Node& node) {
    const Domain& domain = node.type.domain;
    const Boundary boundary(discretiser, node);
    if (!std::ranges::contains(boundary.held_sides(), true))
        fail(node.argument("boundary")->span, "with every side insulated, the solution is not unique",
             "give one side a number");
    const CellGrid elements = grid_of(discretiser, node.argument("mesh"));
    const auto network =
        std::make_shared<const Network>(equal_elements(domain, elements), boundary.held_sides(), false);
    const NodeRef& argument = node.argument("conductivity");
    const Field conductivity = discretiser.field_on(domain, argument);
    const FlowInputs inputs{network, conductances_of(*network, conductivity, argument->span, false),
                            loads_of(*network, discretiser.field_on(domain, node.argument("source"))),
                            boundary.held_values(*network)};
    const std::optional<Lattice::Node> cell = cell_of_steps(*network, conductivity);
    const Value values =
        cell && is_condensable(inputs, *cell)
            ? condensed_flow(inputs, *cell, cell_averages(conductivity, steps_grid(conductivity).value()))
            : steady_flow(inputs);
    return nodal_field(*network, domain, values, elements);
}

} // namespace

Boundary::Boundary(Discretiser& discretiser, const Node& call)
    : domain(call.calls("heat") ? call.inputs.front()->type.domain : call.type.domain) {
    const NodeRef& node = call.argument("boundary");
    if (domain.periodic()) {
        if (!node->type.is_number() || !is_all(discretiser.value(node), 0))
            fail(node->span,
                 fmt::format("a {} has no boundary", domain.dimension() == 1 ? "circle" : "torus"));
        return;
    }
    if (node->type.is(Type::Kind::field))
        everywhere = discretiser.field(node);
    for (std::size_t side = 0; side < (domain.dimension() == 1 ? 2UZ : 4UZ); ++side) {
        const NodeRef& own = node->calls("list") ? node->inputs[side] : node;
        if (own->type.is(Type::Kind::array))
            sides[side] = gathered(discretiser.value(own), std::array{own->type.is_number() ? 0 : side});
        else if (own->type.is(Type::Kind::field))
            sides[side] = filled(0);
        if (own->type.is(Type::Kind::field) && !everywhere)
            over_time[side] = discretiser.field(own);
    }
}

std::array<bool, 4> Boundary::held_sides() const {
    return {sides[0] != nullptr, sides[1] != nullptr, sides[2] != nullptr, sides[3] != nullptr};
}

Value Boundary::held_values(const Network& network) const {
    if (network.held.empty())
        return nullptr;
    if (everywhere)
        return everywhere->at(places_of(network, network.held));
    Value values = filled(0, network.held.size());
    for (std::size_t side = 0; side < sides.size(); ++side) {
        Buffer shares;
        for (const std::size_t node : network.held) {
            const std::array<bool, 4> on = network.sides_of(node);
            shares.push_back(on[side] ? 1 / static_cast<double>(std::ranges::count(on, true)) : 0);
        }
        if (sides[side])
            values = add(values, multiply(constant(std::move(shares)), sides[side]));
    }
    return values;
}

std::vector<Mesh> equal_elements(const Domain& domain, CellGrid counts) {
    constexpr std::size_t most_in_the_plane = std::size_t{1} << 20U;
    if (domain.dimension() == 1)
        return {Mesh::uniform(domain, counts.x)};
    if (counts.size() > most_in_the_plane)
        fail(fmt::format("{} × {} elements are past the limit of {}", counts.x, counts.y, most_in_the_plane));
    return {Mesh::uniform(side_of(domain, 0), counts.x), Mesh::uniform(side_of(domain, 1), counts.y)};
}

Value loads_of(const Network& network, const Field& field) {
    const OperatorRef along_x = hat_integrals(network.axes[0]);
    return mapped(network.axes.size() == 1 ? along_x : kronecker(along_x, hat_integrals(network.axes[1])),
                  moments_of(network, field, 1));
}

Value per_width(const Network& line, const Value& numbers) {
    Sparse matrix{line.elements(0)};
    for (std::size_t element = 0; element < matrix.columns; ++element) {
        matrix.add(element, 1 / line.axes[0].width(element));
        matrix.end_row();
    }
    matrix.end_row();
    return mapped(sparse_operator(std::move(matrix)), numbers);
}

Value conductances_of(const Network& network, const Field& conductivity, Span span, bool may_vanish) {
    const bool is_line = network.axes.size() == 1;
    if (is_line || cell_of_steps(network, conductivity)) {
        const Value means = moments_of(network, conductivity, 0);
        require_conducting(means, span, may_vanish);
        return is_line ? per_width(network, means) : mapped(plane_conductances(network, 1), means);
    }
    const Value moments = moments_of(network, conductivity, 2);
    if (moments->is_constant)
        require_conducting(moments_of(network, conductivity, 0), span, may_vanish);
    return mapped(plane_conductances(network, 3), moments);
}

Field nodal_field(const Network& network, const Domain& domain, const Value& values, CellGrid grid) {
    if (network.axes.size() == 1)
        return Field::of(
            piecewise(domain, interpolated(domain, network.axes[0].breaks, values)->pieces(), grid.x, false));
    const Field field = bilinear(domain, {network.elements(0), network.elements(1)}, values);
    const PlaneSource& source = PlaneSource::of(*field.terms.front().source);
    return Field::of(tensor_source(domain, source.tensor(), grid, source.lines));
}

extern std::vector<Numerics> flow_numerics() {
    return {{.name = "diffusion", .field = diffusion}};
}

} // namespace bip
