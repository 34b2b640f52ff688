#include "runtime/program/truncation.hpp"

#include <algorithm>

namespace bip {
namespace {

using Sides = std::vector<std::size_t>;

// It follows the law's arguments as one more input, so that it is part of the node's hash.
std::optional<Truncation> truncation_of(const Node& law) {
    if (law.inputs.size() == law.builtin->parameters.size())
        return std::nullopt;
    const Buffer counts = Discretiser().value(law.inputs.back())->entries;
    const std::size_t axes = counts.size() / 3;
    const auto part = [&](std::size_t which) {
        Sides sides;
        for (const double count : std::span(counts).subspan(which * axes, axes))
            sides.push_back(static_cast<std::size_t>(count));
        return sides;
    };
    return Truncation{part(0), part(1), part(2)};
}

// Where each mode of a smaller or larger series lies among these; past the end if it is not there. Products
// run along y fastest, and all else from coarse to fine.
std::vector<std::size_t> positions(const Node& series, const Sides& of, const Sides& among) {
    const bool are_products = of.size() == 2 && series.argument("basis")->builtin->trait != Trait::wavelets;
    std::vector<std::size_t> places(std::ranges::fold_left(of, 1UZ, std::multiplies()));
    for (std::size_t i = 0; i < places.size(); ++i) {
        const std::size_t y = i % of.back();
        const std::size_t in_grid = y < among.back() ? i / of.back() * among.back() + y : -1UZ;
        places[i] = are_products ? in_grid : i;
    }
    return places;
}

} // namespace

NodeRef node_of_sides(std::span<const std::size_t> sides, Span span) {
    if (sides.size() == 1)
        return make_number(std::to_string(sides.front()), span);
    Array array{.shape = Shape::vector(sides.size())};
    for (const std::size_t side : sides)
        array.values.push_back(static_cast<double>(side));
    return make_array(std::move(array), span);
}

void Truncation::put_into(Node& law) const {
    Sides all = drawn;
    all.append_range(seen);
    all.append_range(stated);
    law.inputs[*law.builtin->position_of("modes")] = node_of_sides(drawn, law.span);
    law.inputs.push_back(node_of_sides(all, law.span));
}

Value seen_coefficients(const Node& series, const Value& drawn) {
    const std::optional<Truncation> truncation = truncation_of(series);
    if (!truncation)
        return drawn;
    Buffer mask(drawn->size);
    for (const std::size_t place : positions(series, truncation->seen, truncation->drawn))
        mask[place] = 1;
    return multiply(constant(std::move(mask)), drawn);
}

Value stated_coefficients(const Node& series, const Value& drawn) {
    const std::optional<Truncation> truncation = truncation_of(series);
    return truncation ? gathered(drawn, positions(series, truncation->stated, truncation->drawn)) : drawn;
}

Field seen_path(const Node& levy, const Value& drawn, CellGrid cells) {
    Value values = drawn;
    if (const std::optional<Truncation> truncation = truncation_of(levy)) {
        const Sides& sides = truncation->seen;
        const CellGrid seen{sides.front(), sides.size() == 2 ? sides.back() : 1};
        const auto last_in = [&](std::size_t cell, std::size_t axis) {
            return ((cell + 1) * cells[axis] - 1) / seen[axis];
        };
        std::vector<std::size_t> picks(seen.size());
        for (std::size_t i = 0; i < picks.size(); ++i)
            picks[i] = last_in(i / seen.y, 0) * cells.y + last_in(i % seen.y, 1);
        values = seen == cells ? drawn : gathered(drawn, picks);
        cells = seen;
    }
    const Domain& domain = levy.type.domain;
    return domain.dimension() == 2 ? on_cells(domain, cells, values) : Field::of(on_cells(domain, values));
}

} // namespace bip
