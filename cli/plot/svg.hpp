// The parts of the SVG renderer, for pages that hold figures.
#pragma once

#include "cli/plot/geometry.hpp"

namespace bip::plot {

// An element without a legend. Unless it has images, its margins let a page enlarge its text by half.
std::string inline_svg(const Figure& figure, double width);

// svg_marks.cpp

// With the frame's corner at the origin.
std::string mark_markup(const Mark& mark, const Frame& frame);

// A mark's sample in a legend.
inline constexpr double key_width = 22;
inline constexpr double key_height = 10;
std::string key_markup(const Mark& mark);

} // namespace bip::plot
