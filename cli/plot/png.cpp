// Images as PNG, alone or inside SVG.
#include "cli/plot/image.hpp"

#include <fmt/core.h>
#include <png.h>

#include <cmath>
#include <stdexcept>

namespace bip::plot {
namespace {

constexpr std::uint8_t transparent = 255; // the lower indexes are the colour bar's levels

std::string encoded(const Image& image, std::size_t width, std::size_t height) {
    std::vector<std::uint8_t> colours;
    for (unsigned level = 0; level < transparent; ++level) {
        colours.append_range(colour_at(image.palette, level / (transparent - 1.0)));
        colours.push_back(255);
    }
    colours.insert(colours.end(), {255, 255, 255, 0});
    std::vector<std::uint8_t> pixels(width * height);
    const std::size_t rows = image.rows();
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const std::size_t x = i % width * image.columns / width;
        const std::size_t y = rows - 1 - i / width * rows / height;
        const double share = share_of(image.values[x * rows + y], image.range);
        pixels[i] = std::isnan(share) ? transparent
                                      : static_cast<std::uint8_t>(std::lround(share * (transparent - 1)));
    }
    png_image header{.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(width),
                     .height = static_cast<png_uint_32>(height),
                     .format = PNG_FORMAT_RGBA_COLORMAP,
                     .colormap_entries = transparent + 1};
    png_alloc_size_t size = 2 * (pixels.size() + height + colours.size());
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels.data(), 0, colours.data()) == 0)
        throw std::runtime_error(fmt::format("cannot make a PNG image: {}", header.message));
    bytes.resize(size);
    return bytes;
}

// A whole number of repeats keeps the pixels equal.
std::size_t enlarged(std::size_t count, double least) {
    return count * static_cast<std::size_t>(std::max(std::ceil(least / static_cast<double>(count)), 1.0));
}

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        std::uint32_t group = 0;
        for (std::size_t i = first; i < first + 3; ++i)
            group = group << 8U | (i < bytes.size() ? static_cast<std::uint8_t>(bytes[i]) : 0U);
        for (std::size_t i = 0; i < 4; ++i)
            text += first + i <= bytes.size() ? digits[group >> (18 - 6 * i) & 63U] : '=';
    }
    return text;
}

} // namespace

std::string png_bytes(const Image& image) {
    constexpr double least_side = 512;
    const auto rows = static_cast<double>(image.rows());
    const std::size_t width = enlarged(
        image.columns, std::max(least_side / std::max(image.aspect, 1.0), rows / image.aspect) - 1e-6);
    const double repeats = std::round(static_cast<double>(width) * image.aspect / rows);
    return encoded(image, width, enlarged(image.rows(), repeats * rows));
}

// Viewers blur what they enlarge, so the pixels are repeated here.
std::string image_markup(const Image& image, double left, double width, double height) {
    return fmt::format(
        "<image x=\"{}\" width=\"{}\" height=\"{}\" preserveAspectRatio=\"none\" "
        "href=\"data:image/png;base64,{}\"/>\n",
        left, width, height,
        base64(encoded(image, enlarged(image.columns, 2 * width), enlarged(image.rows(), 2 * height))));
}

} // namespace bip::plot
