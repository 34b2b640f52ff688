// A known function of the plane, as polynomials on rectangles that are halved where it is rough.
#pragma once

#include "runtime/fields/mesh.hpp"

#include <functional>

namespace bip {

class Quadtree {
public:
    // The values at pairs (x, y).
    using Function = std::function<Buffer(std::span<const double> points)>;

    // It may jump across the breaks of these meshes. The search starts from at least so many pieces a side.
    Quadtree(const Function& function, const std::array<Mesh, 2>& lines, std::size_t least_roots = 64);

    // Meshes on which it is held well, where it is smooth.
    const std::array<Mesh, 2>& roots() const { return roots_; }
    // As `moments_on` of a field.
    Buffer moments_on(const std::array<Mesh, 2>& meshes) const;

private:
    struct Rectangle {
        std::array<double, 2> low;
        std::array<double, 2> high;
    };

    std::vector<Rectangle> examine(const Function& function, std::span<const Rectangle> rectangles,
                                   bool last);
    bool is_rough(std::span<const double> samples) const;

    std::array<Mesh, 2> roots_;
    std::size_t nodes_ = 0; // along each side of a rectangle
    Matrix at_ends_;        // from the nodal values along a side to those at its two ends
    double size_ = 0;       // of the function's values
    std::vector<Rectangle> leaves_;
    Buffer values_; // at each leaf's pairs of nodes
};

} // namespace bip
