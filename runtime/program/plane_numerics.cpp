// The numerics of making fields in the plane, of transforming them, and of reading numbers off them.
#include "runtime/program/plane_numerics.hpp"

#include "compiler/builtins/call.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/plane/computed.hpp"
#include "runtime/fields/plane/convolution.hpp"
#include "runtime/fields/plane/norms.hpp"
#include "runtime/fields/plane/rays.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

Field plane_operand(Discretiser& discretiser, const Node& node) {
    return discretiser.field(node.inputs.front());
}

CellGrid grid_of(Shape shape) {
    return {shape.rows, shape.columns};
}

Field make_plane_field(Discretiser& discretiser, const Node& node) {
    const NodeRef& values = node.argument("values");
    const Domain& domain = node.type.domain;
    if (values->type.is_number())
        return discretiser.field_on(domain, values);
    if (values->kind != Node::Kind::function)
        return on_cells(domain, grid_of(values->type.shape), discretiser.value(values));
    std::vector<Field> read;
    Lines lines = Lines::none(domain, false);
    for (const NodeRef& below : nodes_below({&values, 1})) {
        if (below->free_levels == 0 || !below->builtin)
            continue;
        lines.may_jump = lines.may_jump || is_discontinuous(below->builtin->name);
        if (below->calls("at") && below->inputs.front()->free_levels == 0 &&
            same_domain(below->inputs.front()->type.domain, domain))
            read.push_back(plane_operand(discretiser, *below));
    }
    return plane_formula(domain, plane_formula_of(discretiser, values), read, discretiser.quadrature, lines);
}

Value plane_point_values(Discretiser& discretiser, const Node& node) {
    const Field field = plane_operand(discretiser, node);
    if (const Value points = discretiser.value(node.inputs[1]); !points->is_constant)
        return field.at(points);
    const Buffer points = discretiser.known(node.inputs[1], "points");
    require_inside(points, field.domain(), node.span);
    return field.at(points);
}

Value plane_projection(Discretiser& discretiser, const Node& node) {
    const Field field = plane_operand(discretiser, node);
    if (!is_known_plane(field))
        not_computed(node.span, "the coefficients of a value that depends on unknowns");
    return plane_basis(discretiser, node).coefficients_of(field);
}

Field sampled_kernel(Discretiser& discretiser, const Node& kernel) {
    const NodeRef& values = kernel.argument("values");
    const CellGrid grid = grid_of(values->type.shape);
    const Buffer spacings = discretiser.known(kernel.argument("spacing"), "spacings");
    const Buffer firsts = discretiser.known(kernel.argument("first"), "lags");
    Domain lags{Domain::Kind::box};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const double spacing = spacings[axis % spacings.size()];
        if (spacing <= 0)
            fail(kernel.span, fmt::format("`spacing` of `sampled` must be positive, but it is {}", spacing));
        lags.low[axis] = firsts[axis % firsts.size()] - spacing / 2;
        lags.high[axis] = lags.low[axis] + static_cast<double>(grid[axis]) * spacing;
    }
    return on_cells(lags, grid, discretiser.value(values));
}

Field plane_convolution(Discretiser& discretiser, const Node& node) {
    const Field field = plane_operand(discretiser, node);
    const NodeRef& kernel = node.argument("kernel");
    Quadrature& quadrature = discretiser.quadrature;
    if (kernel->calls("gaussian")) {
        const Value width = discretiser.value(kernel->inputs[0]);
        discretiser.require_not_negative(width, kernel->span, "the width");
        return blurred(field, width, quadrature);
    }
    return convolved(field,
                     kernel->calls("sampled")
                         ? sampled_kernel(discretiser, *kernel)
                         : formula_kernel(field.domain(), plane_formula_of(discretiser, kernel), quadrature),
                     quadrature);
}

Value plane_integral_equation(Discretiser& discretiser, const Node& node) {
    const NodeRef& kernel = node.argument("kernel");
    return plane_fredholm(plane_operand(discretiser, node), point_kernel(discretiser, kernel),
                          discretiser.formula(kernel).known, discretiser.known(node.argument("at"), "points"),
                          discretiser.quadrature);
}

Value x_rays(Discretiser& discretiser, const Node& node) {
    const Field field = plane_operand(discretiser, node);
    const auto number = [&](std::string_view name) {
        return discretiser.known(node.argument(name), "a scanner's dimensions").front();
    };
    const auto positive = [&](std::string_view name) {
        if (number(name) <= 0)
            fail(node.argument(name)->span, fmt::format("`{}` of `{}` must be positive, but it is {}", name,
                                                        node.builtin->name, number(name)));
        return number(name);
    };
    const double diagonal = std::hypot(field.domain().length(0), field.domain().length(1));
    Scanner scanner{.angles = discretiser.known(node.argument("angles"), "angles"),
                    .bins = count_of(discretiser, node.argument("bins")),
                    .extent = node.argument("extent") ? positive("extent") : diagonal,
                    .offset = number("offset")};
    if (node.calls("fan_beam")) {
        scanner.source = positive("source");
        scanner.detector = number("detector");
        if (scanner.detector <= -*scanner.source)
            fail(node.argument("detector")->span, "the detector must lie in front of the source");
    }
    return sinogram(field, scanner, discretiser.quadrature);
}

} // namespace

CellGrid grid_of(Discretiser& discretiser, const NodeRef& node, bool is_total) {
    const Buffer counts = discretiser.value(node)->entries;
    const auto whole = [&](double count) {
        return static_cast<std::size_t>(
            std::round(is_total && counts.size() == 1 ? std::sqrt(count) : count));
    };
    return {whole(counts.front()), whole(counts.back())};
}

extern std::vector<Numerics> plane_numerics() {
    std::vector<Numerics> rows{
        {.name = "field", .field = make_plane_field},
        {.name = "convolve", .field = plane_convolution},
        {"at", plane_point_values},
        {"projection", plane_projection},
        {"fredholm", plane_integral_equation},
        {"radon", x_rays},
        {"fan_beam", x_rays},
        {"cells",
         [](Discretiser& discretiser, const Node& node) {
             return cell_averages(plane_operand(discretiser, node), grid_of(node.type.shape));
         }},
        {"spectrum",
         [](Discretiser& discretiser, const Node& node) {
             return plane_spectrum(plane_operand(discretiser, node),
                                   discretiser.known(node.inputs[1], "frequencies"));
         }},
    };
    for (Numerics& row : rows)
        row.in_plane = true;
    return rows;
}

} // namespace bip
