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
    return series_sum(discretiser, node, filled(1), {});
}

bool has_jump_term(const NodeRef& law) {
    return law->calls("compound_poisson") ||
           (law->type.law && law->builtin->internal && std::ranges::any_of(law->inputs, has_jump_term));
}

// Compound Poisson terms keep their jumps' places, and all else is constant on cells. A number is a drift.
Field levy_path(Discretiser& discretiser, const NodeRef& law, const Domain& domain, std::size_t cells) {
    if (law->calls("compound_poisson"))
        return jump_path(discretiser, *law, domain, cells);
    if (has_jump_term(law)) {
        const Field first = levy_path(discretiser, law->inputs[0], domain, cells);
        return law->calls("law_scaled") ? discretiser.value(law->inputs[1]) * first
                                        : first + levy_path(discretiser, law->inputs[1], domain, cells);
    }
    const double length = domain.length() / static_cast<double>(cells);
    const Value increments = law->type.law ? discretiser.draw(law, {cells, length})
                                           : multiply(filled(length, cells), discretiser.value(law));
    return Field::of(on_cells(domain, mapped(running_sum(cells), increments)));
}

Field levy(Discretiser& discretiser, const Node& node) {
    return levy_path(discretiser, node.argument("increments"), node.type.domain,
                     count_of(discretiser, node.argument("modes")));
}

} // namespace

Field series_sum(Discretiser& discretiser, const Node& series, const Value& copies,
                 const Discretiser::Drawer& summed_coefficients) {
    const Basis basis = discretiser.basis(series.argument("basis"));
    const Value indexes = basis.indexes(count_of(discretiser, series.argument("modes")));
    const Value scales = at_indexes(discretiser, series, "scale", indexes);
    const Value shifts = multiply(copies, at_indexes(discretiser, series, "shift", indexes));
    const Value draws = discretiser.draw_each(series.argument("coefficients"), indexes, summed_coefficients);
    const Value coefficients = add(shifts, multiply(scales, draws));
    Field field = Field::of(basis.series(coefficients));
    field.coefficients = coefficients;
    return field;
}

std::vector<Numerics> function_law_numerics() {
    return {{.name = "series", .field = series},
            {.name = "levy", .field = levy},
            {.name = "differences", .field = differences}};
}

} // namespace bip
