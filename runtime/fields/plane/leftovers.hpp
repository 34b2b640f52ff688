// The rectangles on which a function is still rough when a quadtree can halve no more.
#pragma once

#include "runtime/fields/plane/transects.hpp"

namespace bip {

struct Leftovers {
    std::vector<Region> bounded;
    std::vector<Region> unbounded; // as far as the trace can tell
    bool need_lines = false;       // already known, as beside a strong pole at a point

    // Nothing if they hold only edges, whose errors are slight and mostly cancel. `nodes` is the size of the
    // quadtree's Gauss rule, and `mass` the integral of the function's size. Raises a Fault if neither
    // serves.
    std::optional<Transects> transects(const TracedFunction& function, std::array<Mesh, 2> lines,
                                       std::size_t nodes, double mass) const;
};

} // namespace bip
