// Images in a terminal: half blocks in two colours, or else characters of rising weight.
#include "cli/plot/image.hpp"
#include "runtime/sketch/curves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip::plot {
namespace {

// The nearest of xterm's 6 × 6 × 6 cube and its 24 greys.
int indexed(Rgb colour) {
    const auto level = [](int step) { return step == 0 ? 0 : 55 + 40 * step; };
    const int grey_step = std::clamp(((colour[0] + colour[1] + colour[2]) / 3 - 3) / 10, 0, 23);
    int in_cube = 0;
    int gain = 0; // of the grey, in squared distance
    for (const int channel : colour) {
        const int step = channel < 48 ? 0 : std::max((channel - 35) / 40, 1);
        const int off_grey = channel - 8 - 10 * grey_step;
        in_cube = 6 * in_cube + step;
        gain += (channel - level(step)) * (channel - level(step)) - off_grey * off_grey;
    }
    return gain > 0 ? 232 + grey_step : 16 + in_cube;
}

// The layer is 38 for the upper half of a character, and 48 for the lower.
std::string ink(int layer, Palette palette, double share, const Screen& screen) {
    const Rgb colour = std::isnan(share) ? Rgb{128, 128, 128} : colour_at(palette, share);
    return screen.true_colour ? fmt::format("{};2;{};{};{}", layer, colour[0], colour[1], colour[2])
                              : fmt::format("{};5;{}", layer, indexed(colour));
}

std::string_view symbol(Palette palette, double share) {
    static constexpr std::array rising{" ", ".", ":", "-", "=", "+", "*", "#", "%", "@"};
    static constexpr std::array around_zero{"≡", "=", "-", " ", "+", "*", "#"};
    const auto pick = [share](const auto& ramp) {
        return ramp[std::min(static_cast<std::size_t>(share * static_cast<double>(ramp.size())),
                             ramp.size() - 1)];
    };
    if (std::isnan(share))
        return "?";
    return palette == Palette::differences ? pick(around_zero) : pick(rising);
}

} // namespace

std::vector<std::string> image_rows(const Image& image, std::size_t columns, std::size_t rows,
                                    const Screen& screen) {
    const std::size_t height = screen.colour ? 2 * rows : rows;
    const std::vector<double> values = resampled(image.values, image.columns, columns, height);
    const auto share = [&](std::size_t column, std::size_t from_top) {
        return share_of(values[column * height + height - 1 - from_top], image.range);
    };
    std::vector<std::string> lines(rows);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t column = 0; column < columns; ++column) {
            if (screen.colour)
                lines[row] +=
                    fmt::format("\x1b[{};{}m▀", ink(38, image.palette, share(column, 2 * row), screen),
                                ink(48, image.palette, share(column, 2 * row + 1), screen));
            else
                lines[row] += symbol(image.palette, share(column, row));
        }
        lines[row] += screen.colour ? "\x1b[0m" : "";
    }
    return lines;
}

} // namespace bip::plot
