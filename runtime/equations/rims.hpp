// Steady flow in the plane, where the conductivity is one number on each of some equal cells. The nodes
// inside the cells are then eliminated once, and what is left is a system on their rims.
#pragma once

#include "runtime/equations/flows.hpp"

namespace bip {

// Σ conductivity · matrix · u = loads, summed over the cells' rims. Arrays have an entry for every node.
struct RimSystem {
    Lattice lattice;
    Matrix matrix;
    Buffer loads;
    Buffer held_values; // 0 at the other nodes
};

// From a rim system's solution to the nodes of a lattice with as many cells. `weights` has a row for each
// node of one of its cells, and a column for each node of a rim. `bubbles`, if any, are the weights of each
// node on the reciprocal conductivity of its cell.
Sparse cell_by_cell(const Lattice& to, const Lattice& from, const Matrix& weights,
                    std::span<const double> bubbles = {});

// rim_flow.cpp: the nodal values, 0 inside the cells, followed by the reciprocals of the conductivities.
Value rim_flow(RimSystem system, const Value& conductivities);

// coarser_rims.cpp: with the map from its `rim_flow` to one that is near the given system's.
std::pair<RimSystem, OperatorRef> coarser_rims(const RimSystem& system, int degree);

// Whether `condensed_flow` applies to cells of so many elements, and is quicker than `steady_flow`.
bool is_condensable(const FlowInputs& inputs, Lattice::Node cell);
// What `steady_flow` gives. It reads the cells' conductivities in place of the conductances.
Value condensed_flow(const FlowInputs& inputs, Lattice::Node cell, const Value& conductivities);

} // namespace bip
