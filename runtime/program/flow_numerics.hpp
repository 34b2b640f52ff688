// What `diffusion` and `heat` share: from fields and boundaries to a network of finite elements, and back.
#pragma once

#include "runtime/equations/flows.hpp"
#include "runtime/program/plane_numerics.hpp"

namespace bip {

// The argument `boundary`.
struct Boundary {
    Boundary(Discretiser& discretiser, const Node& call);

    std::array<bool, 4> held_sides() const;
    // At the network's held nodes, or null. A corner takes the mean of its sides, and a side over time counts
    // as 0.
    Value held_values(const Network& network) const;

    Domain domain;
    std::optional<Field> everywhere; // or else the sides say
    std::array<Value, 4> sides;      // numbers; null where there is no side, or it is insulated
    std::array<std::optional<Field>, 2> over_time;
};

// Equal ones; `y` is ignored on a line.
std::vector<Mesh> equal_elements(const Domain& domain, CellGrid counts);

// ∫ field · (each node's function)
Value loads_of(const Network& network, const Field& field);

// Galerkin's. A known conductivity is refused if it is negative, or is 0 and may not be.
Value conductances_of(const Network& network, const Field& conductivity, Span span, bool may_vanish);

// On a line: each element's number over its width, with a 0 for the last node.
Value per_width(const Network& line, const Value& numbers);

// It is saved on `grid`.
Field nodal_field(const Network& network, const Domain& domain, const Value& values, CellGrid grid);

} // namespace bip
