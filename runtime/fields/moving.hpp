// Piecewise polynomials whose breaks depend on unknowns. The number of pieces is fixed, and those that are
// not needed are empty.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

struct MovingMesh {
    Mesh fixed;                // the breaks that do not move, and the degree
    std::vector<Value> places; // of the others, in any order; one outside the domain counts as its right end
    Value breaks;              // all of them, rising

    static MovingMesh of(Mesh fixed, std::vector<Value> places);

    std::size_t pieces() const { return breaks->size - 1; }
    // The points at these fractions of each piece.
    Value points(std::span<const double> fractions) const;
    Value nodes() const { return points(gauss_rule(fixed.degree + 1).nodes); }
    // Each piece's width, `repeats` times.
    Value widths(std::size_t repeats) const;
    // With this mesh's breaks too, and its degree.
    MovingMesh with(const Mesh& mesh) const;
};

struct MovingPieces {
    MovingMesh mesh;
    Value values; // at the mesh's nodes
    Quadrature* quadrature = nullptr;
};

// The breaks of all their terms and these places, and the highest degree.
MovingMesh common_mesh(std::span<const Field> fields, std::vector<Value> places = {});

FieldSourceRef moving_piecewise(const Domain& domain, MovingPieces pieces, std::size_t resolution,
                                bool has_jumps);
// It is 0 at the left end, and rises by sizes[i] at places[i].
FieldSourceRef staircase(const Domain& domain, const Value& places, const Value& sizes,
                         std::size_t resolution, Quadrature& quadrature);
// The nearest polynomials, in L², on a mesh that the quadrature chooses.
Pieces projected(const MovingPieces& pieces);

// piecewise.cpp: at the nodes. Known slopes that grow without bound as the pieces shrink are NaN in the last.
Value nodal_slopes_of(const Pieces& pieces);

// moving_steps.cpp
// The fixed breaks and the places between their ends, rising; each other place repeats the right end.
Value sorted_breaks(std::span<const double> fixed, const Value& places);
// For each piece, the sum of the sizes at the places up to its left end.
Value levels_between(const Value& breaks, const Value& places, const Value& sizes);
// Moves points into a circle's first turn. On an interval, a point outside becomes NaN.
Value wrapped(const Domain& domain, const Value& points);
bool is_wrapping(const Vertex& vertex);

// interpolation.cpp
// The polynomials with these values at each piece's Gauss nodes.
Value interpolated_at(const Value& breaks, const Value& values, const Value& points);
// The breaks and the points, if the vertex reads a step function in that way; else none.
std::vector<Value> inputs_crossing_jumps(const Vertex& vertex);
// The points, if the vertex reads any polynomials in that way; else null. Its first input is the breaks.
Value points_read_by(const Vertex& vertex);
// Their slopes at those points; null unless the polynomials are known.
Value interpolated_slopes(const Vertex& vertex);
// The transpose: for each node of the mesh, Σ masses[i] · (the node's polynomial at points[i]).
Value deposited_on(const Mesh& mesh, const Value& masses, const Value& points);

// Breaks up to the right end of the last piece that is not empty.
inline std::span<const double> used_breaks(std::span<const double> breaks) {
    const auto end = std::ranges::lower_bound(breaks.subspan(1, breaks.size() - 2), breaks.back());
    return {breaks.begin(), end + 1};
}

} // namespace bip
