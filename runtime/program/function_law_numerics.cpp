// Laws of functions, as linear maps of latents.
#include "runtime/program/law_numerics.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {
namespace {

Value at_indexes(Discretiser& discretiser, const Node& series, std::string_view name, const Value& indexes) {
    const NodeRef& function = series.argument(name);
    Value values = discretiser.formula_at(function, indexes);
    for (std::size_t i = 0; i < values->entries.size(); ++i)
        if (!std::isfinite(values->entries[i]))
            fail(function->span,
                 fmt::format("the {} is {} at index {}", name, values->entries[i], indexes->entries[i]),
                 i == 0 ? "this basis's index starts there: write `1 + k` in place of `k`" : "");
    return values;
}

Field series(Discretiser& discretiser, const Node& node) {
    const Basis basis = discretiser.basis(node.argument("basis"));
    const Value indexes = basis.indexes(count_of(discretiser, node.argument("modes")));
    const Value scales = at_indexes(discretiser, node, "scale", indexes);
    const Value shifts = at_indexes(discretiser, node, "shift", indexes);
    const Value coefficients =
        add(shifts, multiply(scales, discretiser.draw_each(node.argument("coefficients"), indexes)));
    Field field = Field::of(basis.series(coefficients));
    field.coefficients = coefficients;
    return field;
}

Field levy(Discretiser& discretiser, const Node& node) {
    const Domain& domain = node.type.domain;
    const std::size_t cells = count_of(discretiser, node.argument("modes"));
    const NodeRef& law = node.argument("increments");
    const Value increments = discretiser.draw(law, {cells, domain.length() / static_cast<double>(cells)});
    return Field::of(on_cells(domain, mapped(running_sum(cells), increments)));
}

} // namespace

std::vector<Numerics> function_law_numerics() {
    return {{.name = "series", .field = series},
            {.name = "levy", .field = levy},
            {.name = "differences", .field = differences}};
}

} // namespace bip
