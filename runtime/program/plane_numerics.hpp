// What the files that discretise fields in the plane share.
#pragma once

#include "runtime/fields/plane/bases.hpp"
#include "runtime/fields/plane/transforms.hpp"
#include "runtime/program/numerics.hpp"

namespace bip {

// Of [nx, ny], or of one count: that of each side, or of all the cells.
CellGrid grid_of(Discretiser& discretiser, const NodeRef& node, bool is_total = false);

// basis_numerics.cpp: of a call with the arguments `basis` and `modes`.
PlaneBasis plane_basis(Discretiser& discretiser, const Node& node);

// point_kernel.cpp
// A function node of x and y.
Formula plane_formula_of(Discretiser& discretiser, const NodeRef& function);
// A function node of two points. It is valid until the present call is discretised.
PointKernel point_kernel(Discretiser& discretiser, const NodeRef& function);

// jump_law_numerics.cpp: the sheet of a compound Poisson law, saved on these cells.
Field jump_sheet(Discretiser& discretiser, const Node& law, const Domain& domain, CellGrid cells);

// plane_differences.cpp
// The pairs of cells that share a side.
struct CellLattice {
    enum class Border { zero, open, periodic };

    CellGrid grid;
    Border border = Border::zero;

    // A row for each pair: the later cell less the earlier, first along x and then along y.
    Sparse differences() const;
    // From white noise to cells whose differences have the density of white noise. Unless zeros lie outside,
    // their mean is 0, and the noise has one entry fewer.
    Value coloured(const Value& noise) const;
};

// The cells of a `differences` prior, whose mean is `level` unless zeros lie outside. The law is of fixed
// shape.
Value lattice_cells(Discretiser& discretiser, const CellLattice& lattice, const PlacedLaw& law,
                    const Value& level, Span span);

} // namespace bip
