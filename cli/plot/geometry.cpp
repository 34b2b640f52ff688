#include "cli/plot/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

namespace bip::plot {
namespace {

constexpr double tolerance = 0.12;

// The corners of the values from `first` to before `last`.
Stroke corners(const Mark& mark, const std::vector<double>& values, std::size_t first, std::size_t last,
               const Frame& frame) {
    Stroke stroke;
    for (std::size_t i = first; i < last; ++i) {
        stroke.push_back(frame.place(mark.x[i], values[i]));
        if (mark.steps)
            stroke.push_back(frame.place(mark.x[i + 1], values[i]));
    }
    return stroke;
}

// Calls `use` with each longest run of values that has no gap.
void for_each_run(const Mark& mark, auto use) {
    const auto is_whole = [&](std::size_t i) {
        return std::isfinite(mark.x[i]) &&
               (mark.top.empty() ? std::isfinite(mark.y[i])
                                 : !std::isnan(mark.y[i]) && !std::isnan(mark.top[i]));
    };
    for (std::size_t first = 0, last = 0; first < mark.y.size(); first = ++last) {
        while (last < mark.y.size() && is_whole(last))
            ++last;
        if (last > first)
            use(first, last);
    }
}

// Within a narrow column, only the first, the last and the two extremes show.
Stroke extremes_of_columns(const Stroke& stroke, double width) {
    Stroke kept;
    const auto same_column = [=](Point a, Point b) {
        return std::floor(a.x / width) == std::floor(b.x / width);
    };
    for (const auto column : stroke | std::views::chunk_by(same_column)) {
        const auto [top, bottom] = std::ranges::minmax_element(column, {}, &Point::y);
        auto previous = stroke.end();
        for (const auto corner :
             {column.begin(), std::min(top, bottom), std::max(top, bottom), column.end() - 1}) {
            if (corner != previous)
                kept.push_back(*corner);
            previous = corner;
        }
    }
    return kept;
}

// Douglas and Peucker's method. It appends all the corners that matter but the first.
void append_simplified(Stroke& kept, std::span<const Point> stroke, double error) {
    const Point start = stroke.front();
    const Point along{stroke.back().x - start.x, stroke.back().y - start.y};
    const double inverse = 1 / std::max(along.x * along.x + along.y * along.y, 1e-12);
    std::size_t farthest = 0;
    double worst = error * error;
    for (std::size_t i = 1; i + 1 < stroke.size(); ++i) {
        const Point to{stroke[i].x - start.x, stroke[i].y - start.y};
        const double share = std::clamp((to.x * along.x + to.y * along.y) * inverse, 0.0, 1.0);
        const Point off{to.x - share * along.x, to.y - share * along.y};
        if (const double square = off.x * off.x + off.y * off.y; square > worst) {
            worst = square;
            farthest = i;
        }
    }
    if (farthest == 0) {
        kept.push_back(stroke.back());
        return;
    }
    append_simplified(kept, stroke.first(farthest + 1), error);
    append_simplified(kept, stroke.subspan(farthest), error);
}

// In short stretches, since a zigzag takes time in the square of its length.
Stroke simplified(const Stroke& stroke, const Mark& mark) {
    constexpr std::size_t stretch = 128;
    const double error = (mark.weight == Mark::Weight::normal ? 1 : 2) * tolerance;
    const Stroke fewer = extremes_of_columns(stroke, 4 * error);
    Stroke kept{fewer.front()};
    for (std::size_t first = 0; first + 1 < fewer.size(); first += stretch)
        append_simplified(kept, std::span(fewer).subspan(first, std::min(stretch + 1, fewer.size() - first)),
                          error);
    return kept;
}

// Liang and Barsky's clipping, segment by segment.
void append_clipped(std::vector<Stroke>& strokes, const Stroke& stroke, const Frame& frame) {
    bool joined = false;
    for (std::size_t i = std::min(1UZ, stroke.size() - 1); i < stroke.size(); ++i) {
        const Point from = stroke[i == 0 ? 0 : i - 1];
        const Point to = stroke[i];
        double enter = 0;
        double leave = 1;
        const auto limit = [&](double start, double end, double size) {
            const double low = (-tolerance - start) / (end - start);
            const double high = (size + tolerance - start) / (end - start);
            enter = std::max(enter, std::min(low, high));
            leave = std::min(leave, std::max(low, high));
        };
        limit(from.x, to.x, frame.width);
        limit(from.y, to.y, frame.height);
        const auto at = [&](double share) {
            return frame.nearest({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)});
        };
        if (enter <= leave) {
            if (!joined)
                strokes.push_back({at(enter)});
            strokes.back().push_back(at(leave));
        }
        joined = enter <= leave && leave == 1;
    }
}

} // namespace

Point Frame::place(double x_value, double y_value) const {
    constexpr double far = 1e3;
    return {std::clamp((x_value - x.low) / (x.high - x.low), -far, far) * width,
            std::clamp((y.high - y_value) / (y.high - y.low), -far, far) * height};
}

bool Frame::holds(Point point) const {
    const Point inside = nearest(point);
    return std::abs(inside.x - point.x) < tolerance && std::abs(inside.y - point.y) < tolerance;
}

Point Frame::nearest(Point point) const {
    return {std::clamp(point.x, 0.0, width), std::clamp(point.y, 0.0, height)};
}

std::vector<Stroke> strokes_of(const Mark& mark, const Frame& frame) {
    std::vector<Stroke> strokes;
    const auto add_segment = [&](Point from, Point to) {
        if (!std::isnan(from.x + from.y + to.x + to.y))
            append_clipped(strokes, {from, to}, frame);
    };
    if (mark.kind == Mark::Kind::rules) {
        for (const double x : mark.x)
            add_segment(frame.place(x, frame.y.low), frame.place(x, frame.y.high));
        for (const double y : mark.y)
            add_segment(frame.place(frame.x.low, y), frame.place(frame.x.high, y));
    } else if (mark.kind == Mark::Kind::intervals) {
        for (const auto [x, low, high] : std::views::zip(mark.x, mark.y, mark.top))
            add_segment(frame.place(x, low), frame.place(x, high));
    } else {
        for_each_run(mark, [&](std::size_t first, std::size_t last) {
            append_clipped(strokes, simplified(corners(mark, mark.y, first, last, frame), mark), frame);
        });
    }
    return strokes;
}

std::vector<Stroke> outlines_of(const Mark& mark, const Frame& frame) {
    std::vector<Stroke> outlines;
    const auto inside = [&](double x, double y) { return frame.nearest(frame.place(x, y)); };
    if (mark.kind == Mark::Kind::bars) {
        for (const auto [left, right, y] : std::views::zip(mark.x, mark.x | std::views::drop(1), mark.y))
            if (y != 0 && std::isfinite(left + right + y))
                outlines.push_back({inside(left, 0), inside(left, y), inside(right, y), inside(right, 0)});
        return outlines;
    }
    for_each_run(mark, [&](std::size_t first, std::size_t last) {
        const auto edge = [&](const std::vector<double>& values) {
            Stroke stroke = corners(mark, values, first, last, frame);
            for (Point& point : stroke)
                point = frame.nearest(point);
            return simplified(stroke, mark);
        };
        outlines.push_back(edge(mark.top));
        outlines.back().append_range(edge(mark.y) | std::views::reverse);
    });
    return outlines;
}

std::vector<Point> points_of(const Mark& mark, const Frame& frame) {
    std::vector<Point> points;
    for (const auto [x, y] : std::views::zip(mark.x, mark.y))
        if (std::isfinite(x) && std::isfinite(y))
            points.push_back(frame.place(x, y));
    return points;
}

} // namespace bip::plot
