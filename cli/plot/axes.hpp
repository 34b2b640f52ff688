// The ranges, ticks and legend that a figure's marks call for.
#pragma once

#include "cli/plot/figure.hpp"

namespace bip::plot {

// Widened if it is empty or a single value.
Range with_length(Range range);

// Both are finite and not empty, whatever the marks hold.
Range x_range(const Panel& panel);
Range y_range(const Panel& panel);

struct Tick {
    double share = 0; // of the way along the range
    std::string label;
};

// At round numbers, and as many as fit in `length`: each takes `gap`, and `each_character` for its label.
std::vector<Tick> ticks_of(const Axis& axis, Range range, double length, double gap,
                           double each_character = 0);

// The columns of the widest label.
std::size_t widest(const std::vector<Tick>& ticks);

// The first mark of each label.
std::vector<const Mark*> legend_of(const Figure& figure);

} // namespace bip::plot
