// One description of a picture, which the terminal and SVG renderers both draw. Every string is plain text.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bip::plot {

// The first six tell series apart, also for the colour-blind.
enum class Colour { blue, orange, green, pink, sky, yellow, truth, ink, grey };

inline Colour series_colour(std::size_t index) {
    return static_cast<Colour>(index % 6);
}

// Values that are not finite leave a gap.
struct Mark {
    enum class Kind {
        line,
        band,      // from `y` to `top`
        points,    // those beyond the axes are shown at the edge
        bars,      // from 0 to `y`, with `x` as for steps
        intervals, // an upright stroke from `y` to `top` at each x
        rules,     // a line across the panel at each x, and one along it at each y
    };
    enum class Weight { faint, light, normal };
    // How much of the mark the y axis makes room for, so that heavy tails do not flatten the rest.
    enum class Room {
        all,
        bulk,  // all but far outliers
        spare, // what lies near the other marks
    };

    Kind kind = Kind::line;
    std::vector<double> x;
    std::vector<double> y;
    std::vector<double> top;
    bool steps = false; // of a line or band: `x` holds the edges of cells, one more than the values
    Colour colour = Colour::blue;
    Weight weight = Weight::normal;
    Room room = Room::all;
    std::string label;     // in the legend, unless it is empty
    bool is_trace = false; // of a line so dense that a coarse device does better with some of its points
};

struct Range {
    double low = 0;
    double high = 1;
};

struct Axis {
    std::string label;
    std::optional<Range> range; // by default, fitted to the marks
    bool whole = false;         // ticks only at whole numbers
    bool numbered = true;       // whether ticks are shown
    bool logarithmic = false;   // the marks hold logarithms to base 10, and the ticks undo them
};

// For values, for what is never negative, for what lies about 0, and for print.
enum class Palette { values, widths, differences, grey };

// Equal pixels that fill both axes, with a colour bar.
struct Image {
    std::size_t columns = 1;
    std::vector<double> values; // y runs fastest, and upwards
    Range range;                // of the colour bar; a value beyond it has the colour of its end
    Palette palette = Palette::values;
    double aspect = 1; // its height over its width
    std::string part;  // what it shows of its subject, for the name of a file

    std::size_t rows() const { return values.size() / columns; }
};

// Later marks lie over earlier ones. A panel without marks or an image is left blank.
struct Panel {
    std::string title;
    Axis x;
    Axis y;
    std::vector<Mark> marks;
    std::string note; // a short remark, opposite the title
    std::optional<Image> image;

    bool is_blank() const { return marks.empty() && !image; }
};

// Panels fill the rows of a grid, under one legend.
struct Figure {
    std::vector<Panel> panels;
    std::size_t columns = 1;
    double aspect = 0.42;  // a panel's height over its width
    bool is_table = false; // the grid has a meaning, so a narrow page must not rearrange it
    std::string warning;   // shown above the panels, as for a forced run

    // Then all its panels are images.
    bool has_images() const { return !panels.empty() && panels.front().image; }
};

// One wide panel.
inline Figure figure_of(Panel panel) {
    return {.panels = {std::move(panel)}};
}

// Small panels, side by side.
inline Figure grid_of(std::vector<Panel> panels) {
    const std::size_t columns = panels.size() == 4 || panels.size() < 3 ? 2 : 3;
    return {.panels = std::move(panels), .columns = columns, .aspect = columns == 2 ? 0.62 : 0.8};
}

} // namespace bip::plot
