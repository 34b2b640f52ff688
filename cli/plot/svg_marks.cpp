// Each mark is one path, in whole tenths of a pixel and relative moves, which keeps files small.
#include "cli/plot/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace bip::plot {
namespace {

// After Okabe and Ito, with a darker yellow for thin lines.
constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                             "#8f8500", "#d55e00", "#1a1a1a", "#777"};

class Path {
public:
    void move(Point point) { add('m', point); }
    void line(Point point) { add('l', point); }
    void dot(Point point) {
        move(point);
        text_ += "h1";
        ++x_;
    }
    void draw(const Stroke& stroke) {
        move(stroke.front());
        std::ranges::for_each(stroke.begin() + 1, stroke.end(), [&](Point point) { line(point); });
    }
    void fill(const Stroke& outline) {
        draw(outline);
        line(outline.front());
    }
    std::string element(const std::string& attributes) const {
        return text_.empty() ? "" : fmt::format("<path {} d=\"{}\"/>\n", attributes, text_);
    }

private:
    void add(char command, Point point) {
        const long across = std::lround(10 * point.x) - x_;
        const long down = std::lround(10 * point.y) - y_;
        x_ += across;
        y_ += down;
        if (command == 'l' && (across == 0 || down == 0)) {
            text_ += down == 0 ? 'h' : 'v';
            text_ += fmt::format_int(across + down).c_str();
            return;
        }
        text_ += command;
        text_ += fmt::format_int(across).c_str();
        text_ += down < 0 ? "" : " ";
        text_ += fmt::format_int(down).c_str();
    }

    std::string text_;
    long x_ = 0;
    long y_ = 0;
};

double by_weight(const Mark& mark, double faint, double light, double normal) {
    return std::array{faint, light, normal}[std::to_underlying(mark.weight)];
}

std::string pen(const Mark& mark, double width, double opacity, std::string_view more = "") {
    return fmt::format(R"(fill="none" stroke="{}" stroke-width="{:.0f}"{}{})",
                       colours[std::to_underlying(mark.colour)], 10 * width,
                       opacity < 1 ? fmt::format(R"( stroke-opacity="{}")", opacity) : "", more);
}

std::string brush(const Mark& mark, double opacity) {
    return fmt::format(R"(fill="{}" fill-opacity="{}")", colours[std::to_underlying(mark.colour)], opacity);
}

// The truth is dashed, so that it stands out in grey too.
std::string strokes_markup(const Mark& mark, const Frame& frame) {
    Path path;
    for (const Stroke& stroke : strokes_of(mark, frame))
        path.draw(stroke);
    if (mark.kind == Mark::Kind::intervals) {
        const double room = frame.width / static_cast<double>(mark.x.size());
        return path.element(pen(mark, std::clamp(0.6 * room, 0.8, 7.0), by_weight(mark, 0.22, 0.42, 1)));
    }
    const bool is_truth = mark.colour == Colour::truth;
    return path.element(pen(mark, is_truth ? 1.3 : by_weight(mark, 0.5, 0.9, 1.5),
                            by_weight(mark, 0.55, 0.85, 1), is_truth ? R"( stroke-dasharray="50 30")" : ""));
}

std::string areas_markup(const Mark& mark, const Frame& frame) {
    constexpr double gap = 0.4;
    const bool are_bars = mark.kind == Mark::Kind::bars;
    Path path;
    for (Stroke& outline : outlines_of(mark, frame)) {
        if (are_bars && outline[2].x - outline[0].x > 8 * gap) {
            outline[0].x = outline[1].x += gap;
            outline[3].x = outline[2].x -= gap;
        }
        path.fill(outline);
    }
    return path.element(brush(mark, are_bars ? 0.55 : by_weight(mark, 0.17, 0.27, 0.6)));
}

// A point beyond the frame becomes an arrowhead on its edge.
std::string points_markup(const Mark& mark, const Frame& frame) {
    std::vector<Point> points = points_of(mark, frame);
    const double size = std::clamp(12 / std::pow(static_cast<double>(points.size()), 0.26), 1.4,
                                   mark.colour == Colour::truth ? 6 : 4.6);
    Path dots;
    Path arrows;
    // A point within a third of a pixel of another would not show.
    const auto rows = static_cast<std::size_t>(3 * frame.height) + 1;
    std::vector<bool> taken(rows * (static_cast<std::size_t>(3 * frame.width) + 1));
    for (const Point point : points) {
        const Point at = frame.nearest(point);
        auto seen = taken[static_cast<std::size_t>(3 * at.x) * rows + static_cast<std::size_t>(3 * at.y)];
        if (seen)
            continue;
        seen = true;
        if (frame.holds(point)) {
            dots.dot(at);
            continue;
        }
        const double reach = (1.5 + size / 2) / std::hypot(point.x - at.x, point.y - at.y);
        const Point back{(at.x - point.x) * reach, (at.y - point.y) * reach};
        arrows.fill({at,
                     {at.x + 1.5 * back.x - back.y, at.y + 1.5 * back.y + back.x},
                     {at.x + 1.5 * back.x + back.y, at.y + 1.5 * back.y - back.x}});
    }
    const double opacity = by_weight(mark, 0.4, 0.65, 1);
    return dots.element(pen(mark, size, opacity, R"( stroke-linecap="round")")) +
           arrows.element(brush(mark, opacity));
}

} // namespace

std::string mark_markup(const Mark& mark, const Frame& frame) {
    if (mark.kind == Mark::Kind::points)
        return points_markup(mark, frame);
    const bool is_area = mark.kind == Mark::Kind::band || mark.kind == Mark::Kind::bars;
    return is_area ? areas_markup(mark, frame) : strokes_markup(mark, frame);
}

std::string key_markup(const Mark& mark) {
    Mark key{.x = {0, 1}, .y = {0.5, 0.5}, .colour = mark.colour, .weight = mark.weight};
    if (mark.kind != Mark::Kind::rules)
        key.kind = mark.kind;
    if (mark.kind == Mark::Kind::points) {
        key.x = {0.5};
    } else if (mark.kind == Mark::Kind::bars) {
        key.y = {1};
    } else if (key.kind != Mark::Kind::line) {
        key.x = mark.kind == Mark::Kind::band ? key.x : std::vector{0.5};
        key.y = {0, 0};
        key.top = {1, 1};
    }
    const std::string once = mark_markup(key, {.width = key_width, .height = key_height});
    // A light area is seen over a faint one.
    std::string under;
    if (!key.top.empty() && key.weight == Mark::Weight::light) {
        key.weight = Mark::Weight::faint;
        under = mark_markup(key, {.width = key_width, .height = key_height});
    }
    return "<g transform=\"scale(.1)\">" + under + once + "</g>";
}

} // namespace bip::plot
