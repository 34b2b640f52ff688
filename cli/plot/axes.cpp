#include "cli/plot/axes.hpp"

#include "cli/plot/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace bip::plot {
namespace {

constexpr double vast = 1e300;

struct Extent {
    double low = vast;
    double high = -vast;

    bool empty() const { return low > high; }
    void add(double value) {
        if (!std::isfinite(value))
            return;
        low = std::min(low, std::max(value, -vast));
        high = std::max(high, std::min(value, vast));
    }
    void add(const std::vector<double>& values) {
        for (const double value : values)
            add(value);
    }
};

Range padded(Extent extent, double below, double above) {
    const Range range = with_length({extent.low, extent.high});
    const double length = range.high - range.low;
    return {range.low - below * length, range.high + above * length};
}

// The central 90%, and whatever three of five neighbours reach: a narrow peak is no outlier.
void add_bulk(Extent& extent, std::vector<double> values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty())
        return;
    std::array<double, 5> window{};
    for (std::size_t first = 0; first + window.size() <= values.size(); ++first) {
        std::copy_n(&values[first], window.size(), window.begin());
        if (std::ranges::all_of(window,
                                [&](double value) { return extent.low <= value && value <= extent.high; }))
            continue;
        std::ranges::sort(window);
        extent.add(window[2]);
    }
    const auto tail = static_cast<std::ptrdiff_t>(values.size() / 20);
    for (const auto place : {values.begin() + tail, values.end() - 1 - tail}) {
        std::ranges::nth_element(values, place);
        extent.add(*place);
    }
}

Extent core_of(const Panel& panel) {
    Extent core;
    for (const Mark& mark : panel.marks) {
        if (mark.kind == Mark::Kind::bars)
            core.add(0.0);
        for (const std::vector<double>* values : {&mark.y, &mark.top}) {
            if (mark.room == Mark::Room::all)
                core.add(*values);
            else if (mark.room == Mark::Room::bulk)
                add_bulk(core, *values);
        }
    }
    return core;
}

std::string superscript(int number) {
    constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text;
    for (const char digit : std::to_string(number))
        text += digit == '-' ? "⁻" : digits[static_cast<std::size_t>(digit - '0')];
    return text;
}

// The labels of an axis share their decimals, and their power of ten if they need one.
std::string label_of(double value, int last_place, double largest) {
    const int first_place = static_cast<int>(std::floor(std::log10(largest)));
    const bool plain = first_place >= -3 && (first_place < 6 || (last_place < 3 && first_place < 15));
    const int power = plain ? 0 : first_place;
    if (value == 0)
        return plain ? fmt::format("{:.{}f}", 0.0, std::max(-last_place, 0)) : "0";
    return fmt::format("{}{:.{}f}{}", value < 0 ? "−" : "", std::abs(value) / std::pow(10, power),
                       std::max(power - last_place, 0), plain ? "" : "×10" + superscript(power));
}

std::vector<Tick> ticks_every(double step, int last_place, Range range) {
    constexpr double slack = 1e-9;
    const double first = std::ceil(range.low / step - slack);
    const double last = std::floor(range.high / step + slack);
    std::vector<Tick> ticks;
    for (int i = 0; first + i <= last; ++i) {
        const double value = (first + i) * step;
        ticks.push_back(
            {std::clamp((value - range.low) / (range.high - range.low), 0.0, 1.0),
             label_of(value, last_place, std::max({std::abs(first), std::abs(last), 1.0}) * step)});
    }
    return ticks;
}

// At 1, 2 and 5 times each power of ten if they fit, and else at every so many powers.
std::vector<Tick> logarithmic_ticks(Range range, double length, double gap, double each_character) {
    const double span = range.high - range.low;
    const auto ticks_at = [&](int stride, std::initializer_list<int> digits) {
        std::vector<Tick> ticks;
        for (int power = static_cast<int>(std::floor(range.low)); power <= range.high; ++power) {
            for (const int digit : digits) {
                const double share = (power + std::log10(digit) - range.low) / span;
                if (power % stride == 0 && share >= 0 && share <= 1)
                    ticks.push_back({share, std::abs(power) < 5
                                                ? label_of(digit * std::pow(10, power), power, 1)
                                                : fmt::format("{}×10{}", digit, superscript(power))});
            }
        }
        return ticks;
    };
    const auto fit = [&](const std::vector<Tick>& ticks, double step) {
        return step / span * length >= gap + each_character * static_cast<double>(widest(ticks));
    };
    if (std::vector<Tick> close = ticks_at(1, {1, 2, 5}); span < 2 || fit(close, std::log10(2)))
        return close;
    for (int stride = 1;; ++stride)
        if (std::vector<Tick> ticks = ticks_at(stride, {1}); ticks.size() <= 2 || fit(ticks, stride))
            return ticks;
}

} // namespace

Range with_length(Range range) {
    if (range.low > range.high)
        return {};
    const double size = std::max(std::abs(range.low), std::abs(range.high));
    if (range.high - range.low > std::max(1e-12 * size, 1 / vast))
        return range;
    const double margin = size > 1 / vast ? size / 10 : 1;
    return {range.low - margin, range.high + margin};
}

Range x_range(const Panel& panel) {
    if (panel.x.range)
        return with_length(*panel.x.range);
    Extent extent;
    double margin = 0;
    for (const Mark& mark : panel.marks) {
        extent.add(mark.x);
        if (mark.kind == Mark::Kind::points || mark.kind == Mark::Kind::intervals)
            margin = std::max(margin, std::clamp(0.5 / static_cast<double>(mark.x.size()), 0.01, 0.25));
    }
    return padded(extent, margin, margin);
}

Range y_range(const Panel& panel) {
    if (panel.y.range)
        return with_length(*panel.y.range);
    const Extent core = core_of(panel);
    Extent extent = core;
    bool stands_on_zero = false;
    for (const Mark& mark : panel.marks) {
        stands_on_zero = stands_on_zero || mark.kind == Mark::Kind::bars;
        const double reach = (mark.room == Mark::Room::spare ? 0.2 : 1.5) * (core.high - core.low);
        for (const std::vector<double>* values : {&mark.y, &mark.top})
            for (const double value : *values)
                if (!(reach > 0) || (core.low - reach <= value && value <= core.high + reach))
                    extent.add(value);
    }
    // Positive values that come near 0 are shown from there.
    if (extent.low > 0 && extent.low < 0.15 * extent.high) {
        extent.low = 0;
        stands_on_zero = true;
    }
    constexpr double margin = 0.04;
    return padded(extent, stands_on_zero && extent.low == 0 ? 0 : margin, margin);
}

std::vector<Tick> ticks_of(const Axis& axis, Range range, double length, double gap, double each_character) {
    if (!axis.numbered)
        return {};
    if (axis.logarithmic)
        return logarithmic_ticks(range, length, gap, each_character);
    const double span = range.high - range.low;
    std::vector<Tick> closer;
    const int finest = static_cast<int>(std::floor(std::log10(span))) - 1;
    for (int place = axis.whole ? std::max(finest, 0) : finest;; ++place) {
        for (const double digit : {1, 2, 5}) {
            const double step = digit * std::pow(10, place);
            if (step < span / 12)
                continue;
            std::vector<Tick> ticks = ticks_every(step, place, range);
            const double needed = gap + each_character * static_cast<double>(widest(ticks));
            // One tick gives no scale, so it is better to keep two of a finer step.
            if (ticks.size() < 2)
                return closer.size() < 2 ? ticks : std::vector{closer.front(), closer.back()};
            if (step / span * length >= needed)
                return ticks;
            closer = std::move(ticks);
        }
    }
}

std::size_t widest(const std::vector<Tick>& ticks) {
    std::size_t columns = 0;
    for (const Tick& tick : ticks)
        columns = std::max(columns, columns_of(tick.label));
    return columns;
}

std::vector<const Mark*> legend_of(const Figure& figure) {
    std::vector<const Mark*> legend;
    for (const Panel& panel : figure.panels)
        for (const Mark& mark : panel.marks)
            if (!mark.label.empty() && !std::ranges::contains(legend, mark.label, &Mark::label))
                legend.push_back(&mark);
    return legend;
}

} // namespace bip::plot
