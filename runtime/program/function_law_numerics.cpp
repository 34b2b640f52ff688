// Laws of functions, as linear maps of latents.
#include "runtime/program/law_numerics.hpp"
#include "runtime/program/plane_numerics.hpp"
#include "runtime/program/truncation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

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
Field levy_path(Discretiser& discretiser, const NodeRef& law, const Node& process, CellGrid cells) {
    const Domain& domain = process.type.domain;
    if (law->calls("compound_poisson"))
        return domain.dimension() == 2 ? jump_sheet(discretiser, *law, domain, cells)
                                       : jump_path(discretiser, *law, domain, cells.x);
    if (has_jump_term(law)) {
        const Field first = levy_path(discretiser, law->inputs[0], process, cells);
        return law->calls("law_scaled") ? discretiser.value(law->inputs[1]) * first
                                        : first + levy_path(discretiser, law->inputs[1], process, cells);
    }
    const std::size_t count = cells.size();
    const double measure =
        domain.length(0) * (domain.dimension() == 2 ? domain.length(1) : 1) / static_cast<double>(count);
    const Value increments = law->type.law ? discretiser.draw(law, {count, measure})
                                           : multiply(filled(measure, count), discretiser.value(law));
    if (domain.dimension() == 2)
        return seen_path(process, mapped(kronecker(running_sum(cells.x), running_sum(cells.y)), increments),
                         cells);
    return seen_path(process, mapped(running_sum(count), increments), cells);
}

Field levy(Discretiser& discretiser, const Node& node) {
    const NodeRef& modes = node.argument("modes");
    return levy_path(discretiser, node.argument("increments"), node,
                     node.type.domain.dimension() == 2 ? grid_of(discretiser, modes, true)
                                                       : CellGrid{count_of(discretiser, modes), 1});
}

PlaneBasis truncated_basis(Discretiser& discretiser, const Node& series) {
    if (series.type.domain.dimension() == 2)
        return plane_basis(discretiser, series);
    const Basis basis = discretiser.basis(series.argument("basis"));
    return {.indexes = basis.indexes(count_of(discretiser, series.argument("modes"))),
            .series = basis.series};
}

} // namespace

Field series_sum(Discretiser& discretiser, const Node& series, const Value& copies,
                 const Discretiser::Drawer& summed_coefficients) {
    const PlaneBasis basis = truncated_basis(discretiser, series);
    const Value& indexes = basis.indexes;
    const Value outer = std::exchange(discretiser.plane_eigenvalues, basis.eigenvalues);
    const Value scales = at_indexes(discretiser, series, "scale", indexes);
    discretiser.plane_eigenvalues = outer;
    const Value shifts = multiply(copies, at_indexes(discretiser, series, "shift", indexes));
    const Value draws = discretiser.draw_each(series.argument("coefficients"), indexes, summed_coefficients);
    const Value coefficients = seen_coefficients(series, add(shifts, multiply(scales, draws)));
    Field field = Field::of(basis.series(coefficients));
    field.coefficients = stated_coefficients(series, coefficients);
    return field;
}

Value series_indexes(Discretiser& discretiser, const Node& series) {
    return truncated_basis(discretiser, series).indexes;
}

extern std::vector<Numerics> function_law_numerics() {
    return {{.name = "series", .field = series},
            {.name = "levy", .field = levy},
            {.name = "differences", .field = differences}};
}

} // namespace bip
