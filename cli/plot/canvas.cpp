#include "cli/plot/canvas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bip::plot {
namespace {

constexpr double dots_across = 2;
constexpr double dots_down = 4;
constexpr int own_colour = -1; // the terminal's

// Among the 256 colours. The first shows on a dark ground and on a light one; the second, on a shade.
struct Tones {
    int ink;
    int ink_on_shade;
    int faint_shade;
    int light_shade;
};

constexpr std::array<Tones, 9> tones{{{33, 195, 17, 25},
                                      {172, 222, 58, 94},
                                      {36, 158, 22, 29},
                                      {169, 218, 53, 89},
                                      {38, 159, 23, 30},
                                      {142, 229, 58, 100},
                                      {202, 208, 52, 88},
                                      {own_colour, 231, 237, 240},
                                      {244, 250, 237, 240}}};

int shade_of(const Mark* mark) {
    if (mark == nullptr)
        return own_colour;
    const Tones& tone = tones[std::to_underlying(mark->colour)];
    return mark->weight == Mark::Weight::faint ? tone.faint_shade : tone.light_shade;
}

int ink_of(const Mark& mark, bool on_shade) {
    const bool recedes = mark.weight == Mark::Weight::faint && mark.kind == Mark::Kind::line;
    const Tones& tone = tones[std::to_underlying(recedes ? Colour::grey : mark.colour)];
    return on_shade && !recedes ? tone.ink_on_shade : tone.ink;
}

std::string braille(unsigned dots) {
    return {'\xE2', static_cast<char>(0xA0U | dots >> 6U), static_cast<char>(0x80U | (dots & 0x3FU))};
}

std::size_t index_at(double place, double size, std::size_t count) {
    return std::min(static_cast<std::size_t>(std::max(place / size, 0.0)), count - 1);
}

struct Look {
    std::string text = " ";
    int ink = own_colour;
    int ground = own_colour;
};

std::string switch_to(const Look& look) {
    return fmt::format("\x1b[0{}{}m", look.ink == own_colour ? "" : fmt::format(";38;5;{}", look.ink),
                       look.ground == own_colour ? "" : fmt::format(";48;5;{}", look.ground));
}

Look look_of_shades(const Mark* upper, const Mark* lower, const Mark* stronger, bool colour) {
    if (stronger == nullptr)
        return {};
    if (!colour)
        return {stronger->weight == Mark::Weight::faint ? "░" : "▒"};
    if (shade_of(upper) == shade_of(lower))
        return {" ", own_colour, shade_of(upper)};
    return upper ? Look{"▀", shade_of(upper), shade_of(lower)} : Look{"▄", shade_of(lower)};
}

} // namespace

Canvas::Canvas(Range x, Range y, std::size_t columns, std::size_t rows, bool colour)
    : frame_{x, y, dots_across * static_cast<double>(columns), dots_down * static_cast<double>(rows)},
      columns_(columns), rows_(rows), colour_(colour), cells_(columns * rows) {}

std::size_t Canvas::column_at(double share) const {
    return index_at(share * frame_.width, dots_across, columns_);
}

std::size_t Canvas::row_at(double share) const {
    return index_at((1 - share) * frame_.height, dots_down, rows_);
}

Canvas::Cell& Canvas::cell_at(Point point) {
    return cells_[index_at(point.y, dots_down, rows_) * columns_ + index_at(point.x, dots_across, columns_)];
}

// A cell has one colour, so a mark's dots take the place of those of a weaker mark, and of the truth's.
void Canvas::dot(Point point, const Mark& mark) {
    constexpr std::array<std::array<std::uint8_t, 4>, 2> bits{
        {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}};
    Cell& cell = cell_at(point);
    if (cell.ink && cell.ink->weight > mark.weight && mark.weight == Mark::Weight::faint)
        return;
    const bool covers_truth = cell.ink != nullptr && cell.ink != &mark && cell.ink->colour == Colour::truth;
    if (covers_truth || (cell.ink && cell.ink->weight < mark.weight) || !cell.symbol.empty())
        cell.dots = 0;
    cell.dots |= bits[index_at(point.x, 1, 2 * columns_) % 2][index_at(point.y, 1, 4 * rows_) % 4];
    cell.symbol = {};
    cell.ink = &mark;
}

void Canvas::stamp(Point point, std::string_view symbol, const Mark& mark) {
    Cell& cell = cell_at(point);
    cell.symbol = symbol;
    cell.ink = &mark;
}

// Without colour the truth has a symbol of its own.
void Canvas::line(const Stroke& stroke, const Mark& mark) {
    for (std::size_t i = 1; i < stroke.size(); ++i) {
        const Point from = stroke[i - 1];
        const Point to = stroke[i];
        const int steps = 1 + static_cast<int>(std::max(std::abs(to.x - from.x), std::abs(to.y - from.y)));
        for (int step = 0; step <= steps; ++step) {
            const double share = static_cast<double>(step) / steps;
            const Point point{std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
            if (mark.kind == Mark::Kind::rules && from.x == to.x)
                stamp(point, mark.colour == Colour::truth ? "┊" : "┃", mark);
            else if (!colour_ && mark.colour == Colour::truth)
                stamp(point, "·", mark);
            else
                dot(point, mark);
        }
    }
}

// The half cells whose centres lie between `top` and `bottom`.
void Canvas::shade(std::size_t column, double top, double bottom, const Mark& mark) {
    for (std::size_t half = 0; half < 2 * rows_; ++half)
        if (const double centre = 2 * static_cast<double>(half) + 1; top <= centre && centre <= bottom)
            cells_[half / 2 * columns_ + column].shades[half % 2] = &mark;
}

void Canvas::bar(std::size_t column, double top, const Mark& mark) {
    constexpr std::array<std::string_view, 8> blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const auto eighths = static_cast<std::size_t>(std::ceil(2 * (frame_.height - top) - 0.2));
    for (std::size_t row = 0; 8 * row < eighths; ++row) {
        Cell& cell = cells_[(rows_ - 1 - row) * columns_ + column];
        cell.symbol = std::max(cell.symbol, blocks[std::min(eighths - 8 * row, 8UZ) - 1]);
        cell.ink = &mark;
    }
}

// The columns whose centres it holds; a bar too thin to hold one still shows, and wide bars stand apart.
void Canvas::fill_bar(const Stroke& outline, const Mark& mark) {
    const double middle = (outline[1].x + outline[2].x) / 2;
    const double width = outline[2].x - outline[1].x;
    const double reach = std::max((width - (width > 6 * dots_across ? 3 : 1) * dots_across) / 2, 0.0);
    const std::size_t last = index_at(middle + reach, dots_across, columns_);
    for (std::size_t column = index_at(middle - reach, dots_across, columns_); column <= last; ++column)
        bar(column, outline[1].y, mark);
}

// Each column shows what the outline holds at its centre. A band that is mostly thinner than a cell would
// blot the line inside it, so it shows only where it is wide.
void Canvas::fill_band(const Stroke& outline, const Mark& mark) {
    std::vector<Range> crossed(columns_, {frame_.height + 1, -1});
    for (std::size_t i = 0; i < outline.size(); ++i) {
        const Point from = outline[i];
        const Point to = outline[(i + 1) % outline.size()];
        for (std::size_t column = 0; column < columns_; ++column) {
            const double x = dots_across * (static_cast<double>(column) + 0.5);
            if ((from.x < x) == (to.x < x))
                continue;
            const double y = std::lerp(from.y, to.y, (x - from.x) / (to.x - from.x));
            crossed[column] = {std::min(crossed[column].low, y), std::max(crossed[column].high, y)};
        }
    }
    const double thin = mark.weight == Mark::Weight::faint ? dots_down / 2 : dots_down;
    const auto wide =
        std::ranges::count_if(crossed, [&](Range span) { return span.high - span.low >= thin; });
    const double least = 2 * static_cast<std::size_t>(wide) >= columns_ ? 0 : 1.5 * thin;
    for (std::size_t column = 0; column < columns_; ++column)
        if (crossed[column].high - crossed[column].low >= least)
            shade(column, crossed[column].low, crossed[column].high, mark);
}

void Canvas::scatter(const Mark& mark) {
    const std::vector<Point> points = points_of(mark, frame_);
    for (const Point point : points) {
        const Point at = frame_.nearest(point);
        if (!frame_.holds(point) && point.y != at.y)
            stamp(at, point.y < at.y ? "▴" : "▾", mark);
        else if (!frame_.holds(point))
            stamp(at, point.x < at.x ? "◂" : "▸", mark);
        else if (mark.colour == Colour::truth)
            stamp(at, "×", mark);
        else if (points.size() <= columns_)
            stamp(at, mark.colour == Colour::ink ? "•" : "∙", mark);
        else
            dot(at, mark);
    }
}

void Canvas::draw(const Mark& mark) {
    if (mark.kind == Mark::Kind::points) {
        scatter(mark);
    } else if (mark.kind == Mark::Kind::band) {
        for (const Stroke& outline : outlines_of(mark, frame_))
            fill_band(outline, mark);
    } else if (mark.kind == Mark::Kind::bars) {
        for (const Stroke& outline : outlines_of(mark, frame_))
            fill_bar(outline, mark);
    } else {
        for (const Stroke& stroke : strokes_of(mark, frame_)) {
            if (mark.kind == Mark::Kind::intervals)
                shade(index_at(stroke[0].x, dots_across, columns_), stroke[1].y, stroke[0].y, mark);
            else
                line(stroke, mark);
        }
    }
}

std::string Canvas::row_text(std::size_t row) const {
    std::string text;
    Look previous;
    for (std::size_t column = 0; column < columns_; ++column) {
        const Cell& cell = cells_[row * columns_ + column];
        const auto [upper, lower] = cell.shades;
        const Mark* stronger = upper == nullptr || (lower && lower->weight > upper->weight) ? lower : upper;
        Look look = look_of_shades(upper, lower, stronger, colour_);
        if (cell.ink) {
            const bool on_shade = stronger != nullptr;
            look = {cell.symbol.empty() ? braille(cell.dots) : std::string(cell.symbol),
                    ink_of(*cell.ink, on_shade), on_shade ? shade_of(stronger) : own_colour};
        }
        if (colour_ && (look.ink != previous.ink || look.ground != previous.ground))
            text += switch_to(look);
        text += look.text;
        previous = std::move(look);
    }
    return colour_ && (previous.ink != own_colour || previous.ground != own_colour) ? text + switch_to({})
                                                                                    : text;
}

std::string Canvas::key_of(const Mark& mark, bool colour) {
    Mark key{.kind = mark.kind, .x = {0, 1}, .y = {0.6, 0.6}, .colour = mark.colour, .weight = mark.weight};
    if (mark.kind == Mark::Kind::band || mark.kind == Mark::Kind::intervals) {
        key.kind = Mark::Kind::band;
        key.y = {0, 0};
        key.top = {1, 1};
    } else if (mark.kind == Mark::Kind::points || (mark.kind == Mark::Kind::rules && mark.y.empty())) {
        key.x = {0.75};
        key.y.resize(mark.y.empty() ? 0 : 1);
    } else if (mark.kind == Mark::Kind::rules) {
        key.kind = Mark::Kind::line;
    }
    Canvas canvas({}, {}, 2, 1, colour);
    canvas.draw(key);
    return canvas.row_text(0);
}

} // namespace bip::plot
