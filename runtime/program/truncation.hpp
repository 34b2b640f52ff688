// A series or a Lévy process whose field is made of fewer modes than are drawn. The others keep their prior,
// so posteriors at different resolutions have densities with respect to one measure.
#pragma once

#include "runtime/fields/plane/plane.hpp"
#include "runtime/program/discretiser.hpp"

namespace bip {

// Counts of modes, along each axis.
struct Truncation {
    std::vector<std::size_t> drawn;
    std::vector<std::size_t> seen;
    std::vector<std::size_t> stated; // the length of `coefficients(u)`

    // Changes a copy of a `series` or `levy` node.
    void put_into(Node& law) const;
};

// As the language writes `modes` or `mesh`.
NodeRef node_of_sides(std::span<const std::size_t> sides, Span span);

// Each changes nothing unless the law holds a Truncation.
Value seen_coefficients(const Node& series, const Value& drawn);   // the others become 0
Value stated_coefficients(const Node& series, const Value& drawn); // cut short, or filled up with 0
// The field of a process, from its values on the cells drawn. A cell that is seen holds the value at its end.
Field seen_path(const Node& levy, const Value& drawn, CellGrid cells);

} // namespace bip
