// A known function of the plane, as polynomials on rectangles that are halved where it is rough.
#pragma once

#include "runtime/fields/plane/leftovers.hpp"

namespace bip {

class Quadtree {
public:
    // It may jump across the breaks of these meshes. The search starts from at least so many pieces a side.
    Quadtree(const TaggedFunction& function, const std::array<Mesh, 2>& lines, std::size_t least_roots = 64);

    // Meshes on which it is held well, where it is smooth.
    const std::array<Mesh, 2>& roots() const { return roots_; }
    // Whether they hold it to about 1e-9 everywhere.
    bool is_smooth() const { return is_smooth_; }
    // As `moments_on` of a field. Raises a Fault at a pole that is not integrable.
    Buffer moments_on(const std::array<Mesh, 2>& meshes) const;

private:
    // A rectangle on which the function is rough, or may be.
    struct Open {
        Region region;
        std::span<const double> values; // at its pairs of nodes
        double height = 0;              // the greatest size that its samples or the trace show
        double doubt = 0;               // its area times the spread of its samples
        bool is_unbounded = false;
    };

    Buffer samples_on(std::span<const Region> regions) const;
    double misfit_of(std::span<const double> samples) const;
    std::vector<Open> keep_smooth(std::span<const Region> regions, std::span<const double> samples);
    std::vector<Region> quarters_of(std::span<const Open> open, bool wants_all);
    void keep(const Region& region, std::span<const double> values);
    double mass_on(const Region& region, std::span<const double> values) const;

    TracedFunction function_;
    std::array<Mesh, 2> roots_;
    double area_ = 0;
    std::size_t nodes_ = 0; // along each side of a rectangle
    Matrix at_ends_;        // from the nodal values along a side to those at its two ends
    double kept_mass_ = 0;  // the integral of the function's size over the leaves
    double mass_ = 0;       // and over all, so far as is known
    bool is_smooth_ = true;
    std::vector<Region> leaves_;
    Buffer values_; // at each leaf's pairs of nodes
    Leftovers leftovers_;
    std::optional<Transects> transects_; // which take the leaves' place
};

} // namespace bip
