// Marks as shapes on a device, cut to the panel and with no more corners than can be seen.
#pragma once

#include "cli/plot/figure.hpp"

namespace bip::plot {

// From the panel's top left corner.
struct Point {
    double x = 0;
    double y = 0;
};

using Stroke = std::vector<Point>;

struct Frame {
    Range x;
    Range y;
    double width = 1; // in pixels or dots
    double height = 1;

    Point place(double x_value, double y_value) const;
    bool holds(Point point) const;
    Point nearest(Point point) const;
};

// Of a line, of intervals or of rules.
std::vector<Stroke> strokes_of(const Mark& mark, const Frame& frame);

// The closed outlines of a band or of bars.
std::vector<Stroke> outlines_of(const Mark& mark, const Frame& frame);

// Those that are finite, inside the frame or not.
std::vector<Point> points_of(const Mark& mark, const Frame& frame);

} // namespace bip::plot
