// Fields on a box or torus. They are `Field`s whose points are pairs (x, y). Arrays over the plane have x as
// their first index.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

// Equal cells.
struct CellGrid {
    std::size_t x = 0;
    std::size_t y = 0;

    std::size_t size() const { return x * y; }
    std::size_t operator[](std::size_t axis) const { return axis == 0 ? x : y; }
    friend auto operator<=>(const CellGrid&, const CellGrid&) = default;
};

// An interval or circle.
Domain side_of(const Domain& plane, std::size_t axis);

Field on_cells(const Domain& domain, CellGrid grid, const Value& values);
// Through the values at the (x + 1) · (y + 1) corners of the elements.
Field bilinear(const Domain& domain, CellGrid elements, const Value& nodal);
FieldSourceRef uniform_plane(const Domain& domain, const Value& number);

// At each pair of one of `xs` and one of `ys`, which are in the domain.
Value values_on_grid(const Field& field, std::span<const double> xs, std::span<const double> ys);
Value cell_averages(const Field& field, CellGrid grid);
// The nearest polynomials, in L², on the products of these meshes' pieces: their values at the pairs of
// nodes. A Gauss rule on them gives the field's integrals against polynomials of the meshes' degrees.
Value moments_on(const Field& field, const Mesh& x, const Mesh& y);

// The finest grid of its terms; empty if none has one.
CellGrid own_grid(const Field& field);
CellGrid saved_grid(const Field& field);
// The coarsest equal cells on which it is constant, if there are any.
std::optional<CellGrid> steps_grid(const Field& field);

} // namespace bip
