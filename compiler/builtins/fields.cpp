// Making fields, and reading numbers off them.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

std::vector<Type> of_coordinates(Call& call, std::size_t) {
    return std::vector(static_cast<std::size_t>(call.type_of("domain").domain.dimension()), Type::array());
}

Type field(Call& call) {
    const Domain& domain = call.type_of("domain").domain;
    const Type& values = call.type_of("values");
    if (values.is(Type::Kind::function))
        call.require_result("values", Type::array());
    else if (!values.is_number() &&
             (!values.is(Type::Kind::array) || values.shape.rank != domain.dimension()))
        call.refuse("values", domain.dimension() == 1 ? "a formula or a vector" : "a formula or a matrix");
    return Type::field(domain);
}

Type interpolate(Call& call) {
    if (call.length("xs") < 2)
        call.refuse("xs", "a vector of 2 or more");
    if (call.type_of("values").shape != call.type_of("xs").shape)
        call.refuse("values", describe(call.type_of("xs")));
    const std::vector<double> xs = call.values("xs").values;
    for (std::size_t i = 1; i < xs.size(); ++i)
        if (!std::isfinite(xs[i] - xs[i - 1]) || xs[i] <= xs[i - 1])
            call.fail_at(
                "xs",
                fmt::format("`xs` of `interpolate` must be finite and rising, but entry {} is {} after {}",
                            i + 1, xs[i], xs[i - 1]));
    return Type::field({Domain::Kind::interval, {xs.front(), 0}, {xs.back(), 1}});
}

// Missing points are left to the pass that drops them with their observations.
Type at(Call& call) {
    const Domain& domain = call.type_of("field").domain;
    if (domain.kind == Domain::Kind::naturals)
        fail(call.span, "a sequence is indexed with square brackets", "write `u[1:5]`");
    const Shape shape = call.shape_at("points", domain);
    if (call["points"]->constant())
        require_inside(call.values("points").values, domain, call.places[1]);
    return Type::array(shape);
}

Type coefficients(Call& call) {
    const NodeRef& u = call["u"];
    if (u->kind != Node::Kind::unknown || !u->inputs.front()->calls("series"))
        call.fail_at("u", "`coefficients` needs an unknown whose law is a `series`, `matern` or `besov`");
    const Array modes = call.builder.value(u->inputs.front()->argument("modes"), call.span, "`modes`");
    const double count = modes.values.front() * (modes.shape.rank == 0 ? 1 : modes.values.back());
    return Type::array(Shape::vector(static_cast<std::size_t>(std::round(count))));
}

NodeRef coefficients_of_pinned(Call& call) {
    const auto law = call.builder.pinned_laws.find(call["u"]->hash);
    if (law == call.builder.pinned_laws.end() || !law->second->calls("series"))
        return nullptr;
    return call.make("projection",
                     {call["u"], law->second->argument("basis"), law->second->argument("modes")});
}

Type norm(Call& call) {
    if (call["space"])
        require_space_of(call["space"], call.type_of("u"), call.places[1]);
    return Type::array();
}

Type same_line(Call& call) {
    return Type::field(call.continuum("u", 1));
}

} // namespace

void require_inside(std::span<const double> coordinates, const Domain& domain, Span span) {
    const auto dimension = static_cast<std::size_t>(domain.dimension());
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const std::size_t axis = i % dimension;
        const double slack = 1e-9 * domain.length(axis);
        const bool outside =
            coordinates[i] < domain.low[axis] - slack || coordinates[i] > domain.high[axis] + slack;
        if (std::isinf(coordinates[i]) || (outside && !domain.periodic()))
            fail(span, fmt::format("point {}, at {}, is outside {}", i / dimension + 1, coordinates[i],
                                   describe(domain)));
    }
}

Family field_builtins() {
    const Parameter u{"u", Takes::field};
    return {
        {.name = "at",
         .written = "u(…)",
         .internal = true,
         .parameters = {{"field", Takes::field}, {"points", Takes::array}},
         .type = at,
         .linearity = linear_in_first()},
        {.name = "terms",
         .written = "u[…]",
         .internal = true,
         .parameters = {{"sequence", Takes::field}, known("indexes", Takes::array)},
         .type = [](Call& call) { return call.type_of("indexes"); },
         .linearity = linear_in_first()},
        {.name = "field",
         .parameters = {{"domain", Takes::domain}, {"values", Takes::formula}},
         .manual = "A field from a formula (x -> e, or (x, y) -> e), or constant on equal cells (a vector or "
                   "matrix).",
         .example = "field(interval(), x -> sin(2 * pi * x))",
         .type = field,
         .function_parameters = of_coordinates,
         .linearity = {.groups = {{1}}}},
        {.name = "interpolate",
         .parameters = {known("xs", Takes::array), {"values", Takes::array}},
         .manual = "The piecewise-linear field through these points, on the interval that they span.",
         .example = "interpolate([0, 1, 3], [0, 2, 1])",
         .type = interpolate,
         .linearity = {.groups = {{1}}}},
        {.name = "coefficients",
         .parameters = {u},
         .manual = "A series unknown's `modes` coefficients, scales included, in the basis's order.",
         .type = coefficients,
         .rewrite = coefficients_of_pinned,
         .linearity = linear_in_first()},
        // The coefficients of the value to which a series unknown is pinned.
        {.name = "projection",
         .internal = true,
         .parameters = {u, {"basis", Takes::basis}, known("modes", Takes::array)},
         .type =
             [](Call& call) {
                 return Type::array(
                     Shape::vector(call.resolution("modes", call.type_of("u").domain, true).size()));
             },
         .linearity = linear_in_first()},
        {.name = "cells",
         .parameters = {u, known("n", Takes::array)},
         .manual = "The averages over n equal cells (n × n, or [nx, ny], in 2-D).",
         .example = "cells(field(interval(), x -> x), 4)",
         .type = [](Call& call) { return Type::array(call.resolution("n", call.continuum("u"), false)); },
         .linearity = linear_in_first()},
        {.name = "integral",
         .parameters = {u},
         .manual = "The integral over the domain.",
         .example = "integral(field(interval(), x -> x))",
         .type =
             [](Call& call) {
                 call.continuum("u");
                 return Type::array();
             },
         .linearity = linear_in_first()},
        {.name = "norm",
         .parameters = {{"u", Takes::quantity}, if_given("space", Takes::space)},
         .manual = "The norm in a space: by default L² for a field, and Euclidean for a vector or sequence. "
                   "H(s) weighs Fourier "
                   "coefficients by (1 + λ)^(s/2); on an interval s is whole, and the derivatives' squared "
                   "L² norms are added.",
         .example = "norm(field(interval(), x -> x), H1)",
         .type = norm},
        {.name = "derivative",
         .parameters = {u},
         .manual = "The derivative of a 1-D field that has no jumps.",
         .example = "derivative(field(interval(), x -> x^2))",
         .type = same_line,
         .linearity = linear_in_first()},
        {.name = "antiderivative",
         .parameters = {u},
         .manual = "The integral of a 1-D field from the left end up to each point.",
         .example = "antiderivative(field(interval(), x -> x))",
         .type = same_line,
         .linearity = linear_in_first()},
    };
}

} // namespace bip
