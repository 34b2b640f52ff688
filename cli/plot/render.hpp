// Drawing a figure, in a terminal or as SVG.
#pragma once

#include "cli/plot/figure.hpp"

#include <cstdio>

namespace bip::plot {

struct Screen {
    std::size_t width = 80; // no line is longer
    std::size_t rows = 14;  // of a wide panel, without its axes
    bool colour = false;
    bool true_colour = false; // of 24 bits, for images
};

// A terminal's own size, in colour unless NO_COLOR is set. A pipe or a file gets 80 plain columns.
Screen screen_of(std::FILE* stream);

// Lines of Unicode text, each with its newline.
std::string terminal_text(const Figure& figure, const Screen& screen);

// A whole SVG file.
std::string svg_text(const Figure& figure);

} // namespace bip::plot
