// Integrals in the plane, as integrals along x of integrals along y. Bisection on each line follows what a
// quadtree cannot: a pole or a ridge along a curve, and a strong pole at a point.
#pragma once

#include "runtime/fields/field.hpp"
#include "runtime/fields/trace.hpp"

namespace bip {

// A known function whose tags are the xs, and its points the ys.
struct TracedFunction {
    TaggedFunction at;
    Trace trace;

    TracedFunction transposed() const;
    // Its polynomials on one line, by bisection of this mesh.
    Pieces along_y(double x, const Mesh& start, Fineness fineness) const;
};

class Transects {
public:
    // It may be rough at the breaks of these meshes. If transposed, the lines run along x.
    Transects(const TracedFunction& function, std::array<Mesh, 2> lines, bool is_transposed);

    // False if the function is rough in so many places that the search was given up.
    bool is_complete() const { return !along_x_.empty(); }
    // As `moments_on` of a field. Raises a Fault at a pole that is not integrable.
    Buffer moments_on(std::array<Mesh, 2> meshes) const;

private:
    void require_integrable(const Pieces& line, double x, double mass) const;

    TracedFunction function_;
    bool is_transposed_;
    Mesh start_;                   // of each line
    std::vector<Segment> along_x_; // on which a line's integral of the function's size is smooth
};

} // namespace bip
