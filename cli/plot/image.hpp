// Images on each device. None of these draws axes.
#pragma once

#include "cli/plot/render.hpp"

#include <array>
#include <cstdint>

namespace bip::plot {

// palettes.cpp

using Rgb = std::array<std::uint8_t, 3>;

// At this share of the way along a colour bar.
Rgb colour_at(Palette palette, double share);

// From 0 to 1, or NaN.
double share_of(double value, Range range);

// The image's colour bar, as an image of one row or one column.
Image colour_bar(const Image& image, std::size_t length, bool upright);

// png.cpp

// A whole file. Pixels are repeated to keep the image's proportions, and until it is 512 wide or tall. NaN is
// transparent.
std::string png_bytes(const Image& image);

// An SVG element that fills this rectangle.
std::string image_markup(const Image& image, double left, double width, double height);

// image_text.cpp

// From the top. With colours, each character shows two pixels.
std::vector<std::string> image_rows(const Image& image, std::size_t columns, std::size_t rows,
                                    const Screen& screen);

} // namespace bip::plot
