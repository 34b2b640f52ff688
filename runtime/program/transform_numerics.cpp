// The numerics of convolution, integral equations, spectra and heat flow.
#include "compiler/builtins/call.hpp"
#include "runtime/fields/convolution.hpp"
#include "runtime/fields/heat.hpp"
#include "runtime/fields/plane/transforms.hpp"
#include "runtime/program/discretiser.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

LagKernel lag_kernel(Discretiser& discretiser, const NodeRef& kernel, const Domain& domain) {
    if (kernel->calls("gaussian")) {
        const Value width = discretiser.value(kernel->inputs[0]);
        discretiser.require_not_negative(width, kernel->span, "the width");

        return normal_lag_kernel(domain, width, discretiser.quadrature);
    }
    if (kernel->calls("sampled"))
        return sampled_lag_kernel(discretiser.value(kernel->argument("values")),
                                  discretiser.known(kernel->argument("spacing"), "spacings").front(),
                                  discretiser.known(kernel->argument("first"), "lags").front());
    return formula_lag_kernel(domain, discretiser.formula(kernel), discretiser.quadrature);
}

Field convolve(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    return convolved(field, lag_kernel(discretiser, node.argument("kernel"), field.domain()),
                     discretiser.quadrature);
}

Value integral_equation(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    const Buffer places = discretiser.known(node.argument("at"), "points");
    const auto limit = [&](std::string_view name, double end) {
        const NodeRef& function = node.argument(name);
        const Value limits =
            function ? discretiser.formula_at(function, constant(places)) : filled(end, places.size());
        if (!limits->is_constant)
            not_computed(function->span, "limits that depend on an unknown");
        if (std::ranges::any_of(limits->entries, [](double value) { return std::isnan(value); }))
            fail(function->span, "this limit is not a number at one of the points");
        return limits->entries;
    };
    const Domain& domain = field.domain();
    const Buffer from = limit("from", domain.low[0]);
    const Buffer to = limit("to", domain.high[0]);
    return fredholm(field, discretiser.formula(node.argument("kernel")), places, from, to,
                    discretiser.quadrature);
}

Value spectrum(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    std::vector<Oscillation> rows;
    for (const double frequency : discretiser.known(node.inputs[1], "frequencies"))
        for (const bool imaginary : {false, true})
            rows.push_back({-2 * std::numbers::pi * frequency, imaginary});
    return oscillations(field.domain(), rows, 0).of(field);
}

Eigenbasis heat_basis(Discretiser& discretiser, const Node& node, std::size_t axis) {
    const auto is_zero = [&](const NodeRef& value) {
        return value->type.is(Type::Kind::array) && is_all(discretiser.value(value), 0);
    };
    const NodeRef& boundary = node.argument("boundary");
    const bool periodic = node.inputs[0]->type.domain.periodic();
    if (!node.argument("diffusivity")->type.is_number())
        not_computed(node.span, "`heat` with a diffusivity that varies in space");
    if (!is_zero(node.argument("source")))
        not_computed(node.span, "`heat` with a source");
    if (is_zero(boundary))
        return periodic ? Eigenbasis::fourier : Eigenbasis::sine;
    if (periodic)
        fail(boundary->span, "a circle has no boundary");
    const auto ends = boundary->calls("list") ? std::span(boundary->inputs).subspan(2 * axis, 2)
                                              : std::span<const NodeRef>();
    if (!ends.empty() && std::ranges::all_of(ends, is_zero))
        return Eigenbasis::sine;
    if (ends.empty() ||
        !std::ranges::all_of(ends, [](const NodeRef& end) { return end->kind == Node::Kind::string; }))
        not_computed(boundary->span, "`heat` with this boundary: both ends must be 0, or both insulated");
    return Eigenbasis::cosine;
}

std::vector<Field> heat_solutions(Discretiser& discretiser, const Node& node) {
    const Eigenbasis kind = heat_basis(discretiser, node, 0);
    const Field initial = discretiser.field(node.inputs[0]);
    Value durations = filled(1);
    for (const std::string_view name : {"time", "diffusivity"}) {
        const Value factor = discretiser.value(node.argument(name));
        discretiser.require_not_negative(factor, node.argument(name)->span, "the " + std::string(name));
        durations = multiply(durations, factor);
    }
    if (initial.domain().dimension() == 2)
        return plane_heat_flow(initial, {kind, heat_basis(discretiser, node, 1)}, durations,
                               discretiser.quadrature);
    return heat_flow(initial, kind, durations, discretiser.quadrature);
}

Value heat_at_points(Discretiser& discretiser, const Node& node) {
    const Buffer points = discretiser.known(node.argument("at"), "points");
    require_inside(points, node.inputs[0]->type.domain, node.span);
    std::vector<Value> rows;
    for (const Field& solution : heat_solutions(discretiser, node))
        rows.push_back(solution.at(points));
    return concatenate(std::move(rows));
}

} // namespace

std::vector<Numerics> transform_numerics() {
    return {
        {.name = "convolve", .field = convolve},
        {"fredholm", integral_equation},
        {"spectrum", spectrum},
        {"heat", heat_at_points,
         [](Discretiser& discretiser, const Node& node) {
             return heat_solutions(discretiser, node).front();
         }},
    };
}

} // namespace bip
