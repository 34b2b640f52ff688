// Finding, by bisection, the pieces on which a known function is a polynomial to rounding error.
#pragma once

#include "runtime/fields/mesh.hpp"
#include "runtime/graph/value.hpp"

namespace bip {

// A stretch on which a family of functions, chosen by `tag`, is smooth.
struct Segment {
    double from = 0;
    double to = 0;
    double tag = 0;
    std::optional<double> mass; // the function's integral, if it has a pole at one end of this sliver
};

// The value of function tags[i] at points[i].
using TaggedFunction = std::function<Value(const Value& tags, const Value& points)>;

// A function as the user wrote it.
struct Formula {
    TaggedFunction at;
    // It is rough, or has a peak, only where one of these changes sign. Each may use those before it.
    std::vector<TaggedFunction> switches;
    bool known = true; // or else it depends on unknowns
};

// Cuts the rising segments where a switch changes sign, so that a narrow feature has segments of its own.
// Bisection cannot follow an unknown formula, so its segments also shrink towards each cut, as this level
// says.
std::vector<Segment> cut_at_switches(std::vector<Segment> segments, const Formula& formula, unsigned level);

// The values at these fractions of each segment, kept `inset` from its ends.
Value probed(std::span<const Segment> segments, std::span<const double> places, double inset,
             const TaggedFunction& function);

class Trace;

struct Fineness {
    double error = 1e-12;  // relative to the function's size
    double sliver = 1e-10; // relative to the whole length
};

// The rising segments are cut until smooth_degree holds the function, or they are slivers. Its trace finds
// what lies between the samples. Raises a Fault if the function varies without end. A pole that is not
// integrable has infinite mass.
std::vector<Segment> resolved(const std::vector<Segment>& segments, const TaggedFunction& function,
                              const Trace& trace, Fineness fineness = {});

// At the nodes of the segments' mesh. A sliver beside a pole is made level, with the right integral.
Value with_poles(Buffer values, std::span<const Segment> segments);

// Of segments that follow one another without gaps.
Mesh mesh_of(std::span<const Segment> segments);

// Between each two of these rising breaks.
std::vector<Segment> segments_between(std::span<const double> breaks, double tag = 0);

} // namespace bip
