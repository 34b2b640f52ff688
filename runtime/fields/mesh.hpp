// Meshes of an interval, and polynomials on their pieces, held as values at Gauss nodes.
#pragma once

#include "compiler/ir/type.hpp"
#include "runtime/operators/gauss_rule.hpp"
#include "runtime/operators/operator.hpp"

namespace bip {

// Holds a whole wave of a sine, or 1.5 sd of a normal density, to about 1e-10.
inline constexpr std::size_t smooth_degree = 15;
inline constexpr std::size_t highest_degree = most_gauss_nodes - 1;

// Entry (i, j) is the slope, at Gauss node i of [0, 1], of the polynomial that is 1 at node j alone.
Matrix nodal_slopes(std::size_t count);

// Places between these ends that are nearer than this differ only by rounding.
double rounding_between(double low, double high);

struct Mesh {
    std::vector<double> breaks; // rising, both ends included
    std::size_t degree = 0;

    static Mesh uniform(const Domain& domain, std::size_t pieces, std::size_t degree = 0);

    std::size_t pieces() const { return breaks.size() - 1; }
    double width(std::size_t piece) const { return breaks[piece + 1] - breaks[piece]; }
    double tolerance() const { return rounding_between(breaks.front(), breaks.back()); }
    // Pieces are closed on the left, and the last on both sides.
    std::size_t piece_at(double point) const;
    // degree + 1 for each piece, rising.
    Buffer nodes() const;
    Buffer weights() const; // of the Gauss rule at those
    // With each piece cut into equal parts, none longer than 1 / least of the whole.
    Mesh refined(std::size_t least) const;
    // With each piece cut into so many equal parts.
    Mesh split(std::size_t parts) const;
    // With pieces that halve towards a place, for a peak or pole there whose width is unknown.
    Mesh graded_towards(double place, unsigned level) const;
};

// The breaks of both, and the higher degree.
Mesh merged(const Mesh& first, const Mesh& second);

Buffer midpoints(const Domain& domain, std::size_t count);

// From the values at the nodes to the values at these points.
Sparse interpolation_weights(const Mesh& mesh, std::span<const double> points);
OperatorRef interpolation(const Mesh& mesh, std::span<const double> points);

} // namespace bip
