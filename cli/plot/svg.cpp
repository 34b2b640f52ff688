// A figure as SVG: its layout, axes and legend. All text is real text, and nothing needs a style sheet or an
// id.
#include "cli/plot/svg.hpp"

#include "cli/plot/axes.hpp"
#include "cli/plot/image.hpp"
#include "cli/plot/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::plot {
namespace {

constexpr double font_size = 12;
constexpr double character = 0.6; // a digit's width, in ems
constexpr double tick_length = 4;
constexpr double bar_width = 9; // of a colour bar, and of the gap before it

struct Margins {
    double left = 0;
    double right = 0;
    double top = 0;
    double bottom = 0;
};

// All the frames of a figure have one size, so that their axes line up.
class Layout {
public:
    // `em` is the largest size that the text may take.
    Layout(const Figure& figure, double width, double em)
        : figure_(&figure), em_(em), columns_(std::max(figure.columns, 1UZ)) {
        const double cell = width / static_cast<double>(columns_);
        frame_height_ = std::round(0.8 * cell * (figure.has_images() ? 1 : figure.aspect));
        for (const Panel& panel : figure.panels) {
            const Frame& frame = frames_.emplace_back(x_range(panel), y_range(panel), 0, frame_height_);
            const std::size_t digits = widest(y_ticks(panel, frame));
            if (!panel.y.label.empty())
                digits_ = std::max(digits_, digits);
            const double left = (digits > 0 ? 8 + em * character * static_cast<double>(digits) : em) +
                                (panel.y.label.empty() ? 0 : 1.5 * em);
            const double bottom =
                6 + (panel.x.numbered ? 1.3 * em : 0) + (panel.x.label.empty() ? 0 : 1.5 * em);
            outer_ = {std::max(outer_.left, std::ceil(std::min(left, cell / 2))), std::ceil(em),
                      std::max(outer_.top,
                               std::ceil(panel.title.empty() && panel.note.empty() ? 0.7 * em : 1.7 * em)),
                      std::max(outer_.bottom, std::ceil(bottom))};
        }
        if (figure.has_images())
            make_room_for_bars(cell);
        // A table is numbered only along its edges.
        const double across = figure.is_table ? em : outer_.left + outer_.right;
        const auto columns = static_cast<double>(columns_);
        const double frame_width =
            std::floor((width - outer_.left - outer_.right - (columns - 1) * across) / columns);
        for (Frame& frame : frames_)
            frame.width = std::max(frame_width, 1.0);
        if (figure.has_images())
            keep_proportions();
        pitch_ = {frame_width + across, frame_height_ + outer_.top + (figure.is_table ? 0 : outer_.bottom)};
    }

    double height() const {
        const std::size_t last_row = (std::max(frames_.size(), 1UZ) - 1) / columns_;
        return static_cast<double>(last_row) * pitch_.y + outer_.top + frame_height_ + outer_.bottom;
    }

    std::string markup(double top) const {
        std::string text;
        for (std::size_t i = 0; i < frames_.size(); ++i) {
            const Panel& panel = figure_->panels[i];
            if (panel.is_blank())
                continue;
            const std::size_t row = i / columns_;
            text += fmt::format("<g transform=\"translate({} {})\">\n<g transform=\"scale(.1)\">\n",
                                outer_.left + static_cast<double>(i % columns_) * pitch_.x,
                                top + outer_.top + static_cast<double>(row) * pitch_.y);
            for (const Mark& mark : panel.marks)
                text += mark_markup(mark, frames_[i]);
            text += "</g>\n" + (panel.image ? image_with_bar(*panel.image, frames_[i]) : "") +
                    axes(panel, frames_[i]) + headings(panel, frames_[i]) + "</g>\n";
        }
        return text;
    }

private:
    std::vector<Tick> bar_ticks(const Image& image, double height) const {
        return ticks_of({}, image.range, height, 2.2 * em_);
    }

    // It is the same in most figures, so that they line up on a page.
    void make_room_for_bars(double cell) {
        std::size_t digits = 6;
        for (const Panel& panel : figure_->panels)
            digits = std::max(digits, widest(bar_ticks(*panel.image, frame_height_)));
        outer_.right = std::ceil(std::min(
            2 * bar_width + tick_length + 5 + character * em_ * static_cast<double>(digits), cell / 3));
    }

    void keep_proportions() {
        constexpr double tallest = 1.5;
        frame_height_ = 0;
        for (const auto& [panel, frame] : std::views::zip(figure_->panels, frames_)) {
            frame.height = std::ceil(frame.width * std::min(panel.image->aspect, tallest));
            frame.width = std::min(frame.width, std::ceil(frame.height / panel.image->aspect));
            frame_height_ = std::max(frame_height_, frame.height);
        }
    }

    std::string image_with_bar(const Image& image, const Frame& frame) const {
        const double right = frame.width + 2 * bar_width;
        std::string lines =
            fmt::format("M0 0h{0}v{1}M{2} 0v{1}h-{3}V0z", frame.width, frame.height, right, bar_width);
        std::string text =
            image_markup(image, 0, frame.width, frame.height) +
            image_markup(colour_bar(image, 255, true), right - bar_width, bar_width, frame.height);
        for (const Tick& tick : bar_ticks(image, frame.height)) {
            const double y = (1 - tick.share) * frame.height;
            lines += fmt::format("M{} {:.1f}h{}", right, y, tick_length - 1);
            text += fmt::format(R"(<text x="{}" y="{:.1f}" dy=".35em">{}</text>)", right + tick_length + 1, y,
                                tick.label);
        }
        return text + rules(lines);
    }

    static std::string rules(const std::string& path) {
        return fmt::format("<path fill=\"none\" stroke=\"#444\" stroke-width=\".8\" d=\"{}\"/>\n", path);
    }

    std::vector<Tick> y_ticks(const Panel& panel, const Frame& frame) const {
        return ticks_of(panel.y, frame.y, frame.height, std::max(1.3 * em_, frame.height / 8));
    }

    std::string fitted(std::string_view text, double length) const {
        return escaped(shortened(text, static_cast<std::size_t>(std::max(length, 0.0) / (0.5 * em_))));
    }

    std::string axes(const Panel& panel, const Frame& frame) const {
        std::string lines = fmt::format("M0 {}h{}", frame.height, frame.width);
        if (panel.y.numbered || figure_->is_table)
            lines += fmt::format("M0 0v{}", frame.height);
        std::string text = R"(<g text-anchor="middle">)";
        for (const Tick& tick : ticks_of(panel.x, frame.x, frame.width, 1.2 * em_, character * em_)) {
            const double x = tick.share * frame.width;
            const double half = character * em_ * static_cast<double>(columns_of(tick.label)) / 2;
            lines += fmt::format("M{:.1f} {}v{}", x, frame.height, tick_length);
            text += fmt::format(R"(<text x="{:.1f}" y="{}" dy="1.05em">{}</text>)",
                                std::min(std::max(x, half - outer_.left), frame.width + outer_.right - half),
                                frame.height + tick_length, tick.label);
        }
        if (!panel.x.label.empty())
            text += fmt::format(R"(<text x="{}" y="{}" dy="{}em">{}</text>)", frame.width / 2,
                                frame.height + tick_length, panel.x.numbered ? 2.45 : 1.05,
                                fitted(panel.x.label, frame.width));
        text += "</g>\n<g text-anchor=\"end\">";
        const std::vector<Tick> ticks = y_ticks(panel, frame);
        for (const Tick& tick : ticks) {
            const double y = (1 - tick.share) * frame.height;
            lines += fmt::format("M0 {:.1f}h{}", y, -tick_length);
            text += fmt::format(R"(<text x="{}" y="{:.1f}" dy=".35em">{}</text>)", -tick_length - 3, y,
                                tick.label);
        }
        text += "</g>\n";
        if (!panel.y.label.empty())
            text += fmt::format(
                "<text transform=\"translate({} {})rotate(-90)\" dy=\"{:.2f}em\" "
                "text-anchor=\"middle\">{}</text>\n",
                -tick_length - 3, frame.height / 2,
                -0.55 - std::min(character * static_cast<double>(digits_), outer_.left / em_ - 1.9),
                fitted(panel.y.label, frame.height + outer_.top));
        return text + rules(lines);
    }

    std::string headings(const Panel& panel, const Frame& frame) const {
        std::string text;
        // An image may be narrow, and has room over its colour bar.
        const double room = panel.image ? pitch_.x - outer_.left : frame.width;
        if (!panel.title.empty())
            text +=
                fmt::format("<text dy=\"-.6em\" font-weight=\"bold\">{}</text>\n", fitted(panel.title, room));
        const double taken =
            panel.title.empty() ? 0 : character * em_ * static_cast<double>(columns_of(panel.title) + 2);
        if (!panel.note.empty())
            text += fmt::format(
                "<text x=\"{}\" dy=\"-.6em\" text-anchor=\"end\" font-size=\"90%\" fill=\"#555\">{}</text>\n",
                frame.width, fitted(panel.note, 1.2 * (frame.width - taken)));
        return text;
    }

    const Figure* figure_;
    double em_;
    std::size_t columns_;
    double frame_height_ = 0;
    std::size_t digits_ = 0; // between a y axis and its label
    Margins outer_;
    Point pitch_;
    std::vector<Frame> frames_;
};

// It moves `top` past itself.
std::string legend_markup(const Figure& figure, double width, double& top) {
    constexpr double line = 1.5 * font_size;
    constexpr std::size_t longest_label = 80;
    std::string text;
    double left = font_size;
    for (const Mark* mark : legend_of(figure)) {
        const std::string label = shortened(mark->label, longest_label);
        const double length = key_width + font_size * (1.8 + 0.54 * static_cast<double>(columns_of(label)));
        if (text.empty() || left + length > width) {
            top += line;
            left = font_size;
        }
        text += fmt::format("<g transform=\"translate({:.0f} {})\">{}<text x=\"{}\" y=\"9\">{}</text></g>\n",
                            left, top - 13, key_markup(*mark), key_width + 5, escaped(label));
        left += length;
    }
    return text;
}

std::string description_of(const Figure& figure) {
    std::vector<std::string> names;
    for (const Panel& panel : figure.panels)
        for (const std::string& name : {panel.title, panel.y.label, panel.x.label})
            if (!name.empty() && !std::ranges::contains(names, escaped(name)))
                names.push_back(escaped(name));
    return fmt::format("Plot of {}", fmt::join(names, ", "));
}

std::string svg_element(const Figure& figure, std::string_view attributes, Point size,
                        const std::string& content) {
    return fmt::format(
        "<svg {} viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\" font-family=\"Helvetica, Arial, "
        "sans-serif\" font-size=\"{}\" fill=\"#1a1a1a\" stroke-linejoin=\"round\">\n{}</svg>\n",
        attributes, size.x, size.y, description_of(figure), font_size, content);
}

} // namespace

std::string inline_svg(const Figure& figure, double width) {
    const Layout layout(figure, width, figure.has_images() ? font_size : 1.5 * font_size);
    return svg_element(figure, figure.has_images() ? R"(class="plot image")" : R"(class="plot")",
                       {width, layout.height()}, layout.markup(0));
}

std::string svg_text(const Figure& figure) {
    constexpr double full_width = 640;
    // A lone small panel keeps the size that it would have in a full row.
    Figure shown = figure;
    shown.columns = std::clamp(figure.panels.size(), 1UZ, std::max(figure.columns, 1UZ));
    const double width = std::round(full_width * static_cast<double>(shown.columns) /
                                    static_cast<double>(std::max(figure.columns, 1UZ)));
    double top = 0;
    std::string content;
    if (!figure.warning.empty()) {
        top = 1.5 * font_size;
        content = fmt::format("<text x=\"{}\" y=\"14\" font-weight=\"bold\" fill=\"#b3261e\">{}</text>\n",
                              font_size, escaped(figure.warning));
    }
    content += legend_markup(shown, width, top);
    const Layout layout(shown, width, font_size);
    const double height = top + layout.height();
    return svg_element(
        shown, fmt::format(R"(xmlns="http://www.w3.org/2000/svg" width="{}" height="{}")", width, height),
        {width, height},
        fmt::format("<rect width=\"{}\" height=\"{}\" fill=\"#fff\"/>\n", width, height) + content +
            layout.markup(top));
}

} // namespace bip::plot
