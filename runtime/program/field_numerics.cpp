// The numerics of making fields, and of reading numbers off them.
#include "compiler/builtins/call.hpp"
#include "compiler/limits.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/formula_breaks.hpp"
#include "runtime/fields/functionals.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/program/numerics.hpp"

#include <algorithm>

namespace bip {
namespace {

Field operand(Discretiser& discretiser, const Node& node, std::size_t input = 0) {
    return discretiser.field_on(node.type.domain, node.inputs[input]);
}

Field product(Discretiser& discretiser, const Node& node) {
    for (const std::size_t side : {0U, 1U})
        if (node.inputs[side]->type.is_number())
            return discretiser.value(node.inputs[side]) * operand(discretiser, node, 1 - side);
    return pointwise("*", {operand(discretiser, node), operand(discretiser, node, 1)},
                     discretiser.quadrature);
}

Field quotient(Discretiser& discretiser, const Node& node) {
    if (node.inputs[1]->type.is_number())
        return divide(filled(1), discretiser.value(node.inputs[1])) * operand(discretiser, node);
    return pointwise("/", {operand(discretiser, node), operand(discretiser, node, 1)},
                     discretiser.quadrature);
}

// It undoes `antiderivative` on a circle too, where that may jump at the seam.
Field differentiate(Discretiser& discretiser, const Node& node) {
    const Node& input = *node.inputs.front();
    return input.calls("antiderivative") ? operand(discretiser, input)
                                         : derivative(operand(discretiser, node));
}

// Whether the formula may jump or bend at a place that depends on unknowns.
bool has_unknown_switch(const NodeRef& function) {
    return std::ranges::any_of(nodes_below({&function, 1}), [](const NodeRef& node) {
        return node->free_levels != 0 && !node->known() && node->builtin != nullptr &&
               (is_discontinuous(node->builtin->name) || node->calls("abs") || node->calls("min") ||
                node->calls("max"));
    });
}

// The guards that it makes on the way are of the point that it tries, so they are dropped.
void add_moving_breaks(Discretiser& discretiser, Recipe& recipe, const Domain& domain) {
    const std::vector<Value> guards = discretiser.guards;
    const Result<FormulaBreaks> breaks = catching([&] { return moving_breaks_of(recipe.formula, domain); });
    discretiser.guards = guards;
    if (!breaks)
        return;
    recipe.places = breaks->places;
    recipe.degree = [degree = breaks->degree](std::span<const std::size_t>) { return degree; };
}

// The fields on its own domain that a formula reads lend it their breaks and their grid.
Field formula_field(Discretiser& discretiser, const Node& node) {
    const NodeRef& function = node.argument("values");
    Recipe recipe{discretiser.formula(function)};
    for (const NodeRef& below : nodes_below({&function, 1})) {
        if (below->free_levels == 0 || !below->builtin)
            continue;
        recipe.breaks = recipe.breaks || is_discontinuous(below->builtin->name);
        const NodeRef& read = below->inputs.front();
        if ((below->calls("at") || below->calls("terms")) && read->free_levels == 0 &&
            same_domain(read->type.domain, node.type.domain))
            recipe.operands.push_back(discretiser.field(read));
    }
    if (!recipe.formula.known && function->free_levels == 0 &&
        node.type.domain.kind != Domain::Kind::naturals && has_unknown_switch(function))
        add_moving_breaks(discretiser, recipe, node.type.domain);
    return Field::of(computed(node.type.domain, std::move(recipe), discretiser.quadrature));
}

Field make_field(Discretiser& discretiser, const Node& node) {
    const NodeRef& values = node.argument("values");
    if (values->kind == Node::Kind::function)
        return formula_field(discretiser, node);
    if (values->type.is_number())
        return discretiser.field_on(node.type.domain, values);
    const Domain& domain = node.type.domain;
    const Value entries = discretiser.value(values);
    return Field::of(domain.kind == Domain::Kind::naturals ? finite_sequence(domain, entries)
                                                           : on_cells(domain, entries));
}

Value point_values(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    if (const Value points = discretiser.value(node.inputs[1]); !points->is_constant && node.calls("at"))
        return field.at(wrapped(field.domain(), points));
    const Buffer points = discretiser.known(node.inputs[1], "points");
    if (node.calls("terms"))
        require_indexes({{}, {points.begin(), points.end()}}, limits::entries, node.span);
    else
        require_inside(points, field.domain(), node.span);
    return field.at(points);
}

// ∫ u ψ_k is the derivative of ∫ u Σ c_k ψ_k with respect to c_k.
Value projection(Discretiser& discretiser, const Node& node) {
    const Field field = discretiser.field(node.inputs[0]);
    const Basis basis = discretiser.basis(node.argument("basis"));
    const Value coefficients = new_input(node.type.shape.size());
    if (field.domain().kind == Domain::Kind::naturals)
        return field.at(basis.indexes(coefficients->size)->entries);
    const Pieces series = basis.series(coefficients)->pieces();
    Mesh mesh = merged(field.mesh(), series.mesh);
    mesh.degree = std::max(mesh.degree, smooth_degree);
    const Buffer nodes = mesh.nodes();
    const Value values = field.summed([&](const FieldSource& source) {
        return sparsely_mapped(interpolation_weights(source.pieces().mesh, nodes), source.pieces().values);
    });
    if (!values->is_constant)
        not_computed(node.span, "the coefficients of a value that depends on unknowns");
    const Value products = multiply(values, mapped(interpolation(series.mesh, nodes), series.values));
    const Value inner = integral(Field::of(piecewise(field.domain(), {mesh, products}, 0, true)));
    Evaluator evaluator = evaluator_of({.varying = {coefficients}, .wanted = {inner}, .fuse = false});
    Buffer result(coefficients->size);
    evaluator.run(result);
    evaluator.pull_back(0, std::array{1.0}, result);
    return constant(std::move(result));
}

} // namespace

extern std::vector<Numerics> field_numerics() {
    return {
        {.name = "+",
         .field =
             [](Discretiser& discretiser, const Node& node) {
                 const Field left = operand(discretiser, node);
                 return left + operand(discretiser, node, 1);
             }},
        {.name = "-",
         .field =
             [](Discretiser& discretiser, const Node& node) {
                 const Field left = operand(discretiser, node);
                 return left + filled(-1) * operand(discretiser, node, 1);
             }},
        {.name = "negate",
         .field = [](Discretiser& discretiser,
                     const Node& node) { return filled(-1) * operand(discretiser, node); }},
        {.name = "*", .field = product},
        {.name = "/", .field = quotient},
        {.name = "field", .field = make_field},
        {.name = "interpolate",
         .field =
             [](Discretiser& discretiser, const Node& node) {
                 return Field::of(interpolated(node.type.domain, discretiser.known(node.inputs[0], "places"),
                                               discretiser.value(node.inputs[1])));
             }},
        {.name = "derivative", .field = differentiate},
        {.name = "antiderivative",
         .field = [](Discretiser& discretiser,
                     const Node& node) { return antiderivative(operand(discretiser, node)); }},

        {"at", point_values},
        {"terms", point_values},
        {"projection", projection},
        {"coefficients", [](Discretiser& discretiser,
                            const Node& node) { return discretiser.field(node.inputs[0]).coefficients; }},
        {"integral", [](Discretiser& discretiser,
                        const Node& node) { return integral(discretiser.field(node.inputs[0])); }},
        {"cells",
         [](Discretiser& discretiser, const Node& node) {
             const Field field = discretiser.field(node.inputs[0]);
             return cell_averages(field.domain(), node.type.shape.size()).of(field);
         }},
    };
}

} // namespace bip
