// Marks on a grid of characters: Braille dots for lines and points, shades for bands, blocks for bars.
#pragma once

#include "cli/plot/geometry.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace bip::plot {

class Canvas {
public:
    Canvas(Range x, Range y, std::size_t columns, std::size_t rows, bool colour);

    void draw(const Mark& mark);
    // It ends with the terminal's own colours.
    std::string row_text(std::size_t row) const;

    // A mark's sample in a legend, two columns wide.
    static std::string key_of(const Mark& mark, bool colour);

    // The column or row at this share of the way along an axis.
    std::size_t column_at(double share) const;
    std::size_t row_at(double share) const;

private:
    struct Cell {
        std::uint8_t dots = 0;
        std::string_view symbol; // in place of dots
        const Mark* ink = nullptr;
        std::array<const Mark*, 2> shades{}; // of the upper and the lower half
    };

    Cell& cell_at(Point point);
    void dot(Point point, const Mark& mark);
    void stamp(Point point, std::string_view symbol, const Mark& mark);
    void line(const Stroke& stroke, const Mark& mark);
    void shade(std::size_t column, double top, double bottom, const Mark& mark);
    void bar(std::size_t column, double top, const Mark& mark);
    void fill_bar(const Stroke& outline, const Mark& mark);
    void fill_band(const Stroke& outline, const Mark& mark);
    void scatter(const Mark& mark);

    Frame frame_; // in dots
    std::size_t columns_;
    std::size_t rows_;
    bool colour_;
    std::vector<Cell> cells_;
};

} // namespace bip::plot
