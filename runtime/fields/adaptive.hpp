// Finding, by bisection, the pieces on which a known function is a polynomial to rounding error.
#pragma once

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

// The rising segments are cut until smooth_degree holds the function, or they are slivers of 1e-10 of the
// whole. Raises a Fault if the function varies without end. A pole that is not integrable has infinite mass.
std::vector<Segment> resolved(std::vector<Segment> segments, const TaggedFunction& function);

// Between each two of these rising breaks.
std::vector<Segment> segments_between(std::span<const double> breaks, double tag = 0);

} // namespace bip
