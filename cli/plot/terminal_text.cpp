// A figure as lines of text: its layout, axes and legend.
#include "cli/plot/axes.hpp"
#include "cli/plot/canvas.hpp"
#include "cli/plot/image.hpp"
#include "cli/plot/text.hpp"
#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ranges>
#include <span>
#include <utility>

namespace bip::plot {
namespace {

constexpr std::size_t narrowest_panel = 24;
constexpr std::size_t narrowest_frame = 4;
constexpr std::size_t gutter = 2;

// Each is as wide as its panel.
using TextRows = std::vector<std::string>;

std::string blank(std::size_t columns) {
    std::string spaces(columns, ' ');
    return spaces;
}

std::string bold(const std::string& text, bool colour) {
    return colour && !text.empty() ? "\x1b[1m" + text + "\x1b[0m" : text;
}

std::string heading_of(const Panel& panel, std::size_t width, bool colour) {
    const bool both = !panel.title.empty() && !panel.y.label.empty();
    const std::string title = shortened(panel.title + (both ? ": " : "") + panel.y.label, width);
    const std::size_t left = width - columns_of(title);
    const std::string note = left > 8 ? shortened(panel.note, left - (title.empty() ? 0 : 2)) : "";
    return bold(title, colour) + blank(left - columns_of(note)) + note;
}

std::string centred(std::string_view text, std::size_t margin, std::size_t width) {
    const std::string shown = shortened(text, width - margin);
    const std::size_t before = margin + (width - margin - columns_of(shown)) / 2;
    return blank(before) + shown + blank(width - before - columns_of(shown));
}

// The rule with its ticks, and their labels. A label that would touch its neighbour is left out.
TextRows x_axis(const std::vector<Tick>& ticks, const Canvas& canvas, std::size_t margin, std::size_t width) {
    std::vector<bool> ticked(width - margin);
    std::string labels;
    std::size_t used = 0;
    for (const Tick& tick : ticks) {
        const std::size_t length = columns_of(tick.label);
        const std::size_t column = margin + canvas.column_at(tick.share);
        const std::size_t start =
            std::min(column - std::min(column, length / 2), width - std::min(width, length));
        if (length > width || (used > 0 && start <= used))
            continue;
        ticked[column - margin] = true;
        labels += blank(start - used) + tick.label;
        used = start + length;
    }
    std::string rule = blank(margin - 1) + "└";
    for (const bool has_tick : ticked)
        rule += has_tick ? "┬" : "─";
    return {rule, labels + blank(width - used)};
}

std::vector<Tick> y_ticks(const Panel& panel, std::size_t rows) {
    return ticks_of(panel.y, y_range(panel), static_cast<double>(rows),
                    std::clamp(static_cast<double>(rows) / 5, 1.5, 3.0));
}

// A heading, the rows, the axis, its numbers and its label. `margin` counts the y axis and its numbers.
TextRows lines_of(const Panel& panel, std::size_t width, std::size_t margin, std::size_t rows,
                  const Screen& screen) {
    const bool colour = screen.colour;
    if (panel.is_blank())
        return {rows + 4, blank(width)};
    const Range across = x_range(panel);
    Canvas canvas(across, y_range(panel), width - margin, rows, colour);
    // The truth goes under the rest, and so shows where it parts from the median.
    for (const bool early : {true, false})
        for (const Mark& mark : panel.marks)
            if (early == (mark.colour == Colour::truth && mark.kind == Mark::Kind::line))
                canvas.draw(mark);
    TextRows numbers(rows, blank(margin - 1) + "│");
    for (const Tick& tick : y_ticks(panel, rows))
        if (const std::size_t length = columns_of(tick.label); length < margin)
            numbers[canvas.row_at(tick.share)] = blank(margin - 1 - length) + tick.label + "┤";
    TextRows lines{heading_of(panel, width, colour)};
    const TextRows pixels = panel.image ? image_rows(*panel.image, width - margin, rows, screen) : TextRows{};
    for (std::size_t row = 0; row < rows; ++row)
        lines.push_back(numbers[row] + (panel.image ? pixels[row] : canvas.row_text(row)));
    lines.append_range(
        x_axis(ticks_of(panel.x, across, static_cast<double>(width - margin), 3, 1), canvas, margin, width));
    lines.push_back(centred(panel.x.label, margin, width));
    return lines;
}

// A colour bar between the values at its ends.
std::string bar_line(const Image& image, std::size_t width, const Screen& screen) {
    const auto [low, high] = image.range;
    const int digits = 3 + static_cast<int>(std::log10(std::max({-low, high, high - low}) / (high - low)));
    const std::string left = fmt::format("{:.{}g} ", low, digits);
    const std::string right = fmt::format(" {:.{}g}", high, digits);
    if (left.size() + right.size() + narrowest_frame > width)
        return blank(width);
    const std::size_t length = width - left.size() - right.size();
    return left + image_rows(colour_bar(image, length, false), length, 1, screen).front() + right;
}

// A character is about twice as tall as it is wide.
std::size_t image_height(const Image& image, std::size_t columns, const Screen& screen) {
    const auto rows = static_cast<std::size_t>(std::round(image.aspect * static_cast<double>(columns) / 2));
    return std::clamp(rows, 2UZ, std::max(screen.rows * 3 / 2, 2UZ));
}

// The image keeps its proportions. Its y label goes beside the x label, which leaves the heading short.
TextRows image_lines(Panel panel, std::size_t width, std::size_t margin, const Screen& screen) {
    const Image& image = *panel.image;
    const std::size_t rows = image_height(image, width - margin, screen);
    const auto columns = static_cast<std::size_t>(std::ceil(2 * static_cast<double>(rows) / image.aspect));
    const std::size_t used = std::min(width, margin + std::max(columns, narrowest_frame));
    panel.x.label = fmt::format("{} →  {} ↑", panel.x.label, std::exchange(panel.y.label, {}));
    TextRows lines = lines_of(panel, used, margin, rows, screen);
    for (std::string& line : lines)
        line += blank(width - used);
    const std::size_t wide = std::min(width, std::max(used, narrowest_panel + 8));
    lines.front() = heading_of(panel, wide, screen.colour) + blank(width - wide);
    lines.push_back(bar_line(image, wide, screen) + blank(width - wide));
    return lines;
}

std::string legend_text(const Figure& figure, const Screen& screen) {
    std::string text;
    std::size_t used = 0;
    for (const Mark* mark : legend_of(figure)) {
        const std::string label = shortened(mark->label, screen.width - 3);
        const std::size_t length = 3 + columns_of(label);
        if (used > 0) {
            const bool fits = used + gutter + length <= screen.width;
            text += fits ? blank(gutter) : "\n";
            used = fits ? used + gutter : 0;
        }
        text += Canvas::key_of(*mark, screen.colour) + " " + label;
        used += length;
    }
    return text.empty() ? text : text + '\n';
}

void keep_every(std::vector<double>& values, std::size_t stride) {
    values = values | std::views::stride(stride) | std::ranges::to<std::vector>();
}

// In characters, faint lines hide a band unless there are colours, and traces hide each other.
Figure without_clutter(Figure figure, std::size_t width, bool colour) {
    for (Panel& panel : figure.panels) {
        std::size_t faint_lines = 0;
        if (std::ranges::contains(panel.marks, Mark::Kind::band, &Mark::kind))
            std::erase_if(panel.marks, [&](const Mark& mark) {
                return mark.kind == Mark::Kind::line && mark.weight == Mark::Weight::faint &&
                       ++faint_lines > (colour ? 2UZ : 0UZ);
            });
        for (Mark& mark : panel.marks) {
            if (!mark.is_trace || mark.x.size() <= width)
                continue;
            panel.y.range = y_range(panel);
            mark.kind = Mark::Kind::points;
            keep_every(mark.y, mark.x.size() / width);
            keep_every(mark.x, mark.x.size() / width);
        }
    }
    return figure;
}

std::string side_by_side(std::span<const TextRows> panels, std::size_t width) {
    std::string text;
    const std::size_t rows = std::ranges::max_element(panels, {}, &TextRows::size)->size();
    for (std::size_t row = 0; row < rows; ++row) {
        std::string line;
        for (const TextRows& lines : panels)
            line += (row < lines.size() ? lines[row] : blank(width)) + blank(gutter);
        line.resize(line.find_last_not_of(' ') + 1);
        if (!line.empty())
            text += line + '\n';
    }
    return text;
}

} // namespace

Screen screen_of(std::FILE* stream) {
    constexpr std::size_t widest_useful = 140;
    Screen screen;
    winsize size{};
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return screen;
    screen.colour = colour_is_welcome();
    const char* const depth = secure_getenv("COLORTERM");
    screen.true_colour =
        depth != nullptr && std::ranges::contains(std::array{"truecolor", "24bit"}, std::string_view(depth));
    if (size.ws_col > 0)
        screen.width = std::min<std::size_t>(size.ws_col, widest_useful);
    if (size.ws_row > 0)
        screen.rows = std::clamp<std::size_t>(size.ws_row / 2, 6, 18);
    return screen;
}

std::string terminal_text(const Figure& figure, const Screen& screen) {
    if (screen.width <= narrowest_frame)
        return {};
    const std::size_t fitting =
        (screen.width + gutter) / ((figure.is_table ? 2 * narrowest_frame : narrowest_panel) + gutter);
    const std::size_t columns = std::max(std::min(figure.columns, fitting), 1UZ);
    const std::size_t width = (screen.width + gutter) / columns - gutter;
    const Figure shown = without_clutter(figure, width, screen.colour);
    // A character is about twice as tall as it is wide.
    const auto in_proportion = static_cast<std::size_t>(0.42 * shown.aspect * static_cast<double>(width));
    const std::size_t rows = shown.has_images()
                                 ? image_height(*shown.panels.front().image, width, screen)
                                 : std::max(std::min(std::max(in_proportion, 5UZ), screen.rows), 1UZ);

    std::vector<std::size_t> margins(columns, 1);
    for (std::size_t i = 0; i < shown.panels.size(); ++i)
        if (const std::size_t margin = widest(y_ticks(shown.panels[i], rows)) + 1;
            margin + narrowest_frame <= width)
            margins[i % columns] = std::max(margins[i % columns], margin);
    std::string text =
        shown.warning.empty() ? "" : bold(shortened(shown.warning, screen.width), screen.colour) + '\n';
    std::vector<TextRows> row;
    for (const Panel& panel : shown.panels) {
        const std::size_t margin = margins[row.size()];
        row.push_back(panel.image ? image_lines(panel, width, margin, screen)
                                  : lines_of(panel, width, margin, rows, screen));
        const bool is_last = &panel == &shown.panels.back();
        if (row.size() == columns || is_last)
            text += side_by_side(std::exchange(row, {}), width) + (panel.image && !is_last ? "\n" : "");
    }
    return text + legend_text(shown, screen);
}

} // namespace bip::plot
