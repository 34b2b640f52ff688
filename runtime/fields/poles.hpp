// What a known function does in the slivers where bisection ends.
#pragma once

#include "runtime/fields/adaptive.hpp"

namespace bip {

// A segment too short to halve, on which the function is still rough.
struct Sliver {
    Segment segment;
    Buffer values; // at the Gauss nodes of smooth_degree
};

// Where the function is greatest in each run of adjacent slivers, if it is well above its surroundings there.
// The slivers rise, and lie in `whole`.
Buffer pole_places(std::span<const Sliver> slivers, const Segment& whole, const TaggedFunction& function);

// The integral over the sliver, if there is a pole at one of its ends or a strong one inside. `size` is that
// of the function's typical values.
std::optional<double> pole_mass(const Sliver& sliver, const Segment& whole, const TaggedFunction& function,
                                double size);

} // namespace bip
