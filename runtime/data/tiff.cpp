// TIFF images, with their stored values.
#include "runtime/data/arrays.hpp"
#include "runtime/data/formats.hpp"

#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <utility>

namespace bip::formats {
namespace {

using Image = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

// libtiff's first error goes to `cause`. Its warnings are of tags that it does not know.
Image open_image(const std::filesystem::path& path, std::string& cause) {
    const auto note = [](TIFF*, void* target, const char*, const char* format, va_list arguments) {
        std::array<char, 200> text{};
        std::vsnprintf(text.data(), text.size(), format, arguments);
        if (auto* first = static_cast<std::string*>(target); first != nullptr && first->empty())
            *first = text.data();
        return 1;
    };
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &cause);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, nullptr);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), limits::entries * sizeof(double));
    return {TIFFOpenExt(path.c_str(), "rm", options.get()), TIFFClose};
}

template <typename Stored = std::uint16_t>
std::size_t tag_of(TIFF* image, ttag_t tag, Stored fallback = 0) {
    TIFFGetField(image, tag, &fallback);
    return fallback;
}

// Previews do not count.
bool has_further_pages(TIFF* image) {
    bool found = false;
    while (!found && TIFFReadDirectory(image) != 0)
        found = tag_of<std::uint32_t>(image, TIFFTAG_SUBFILETYPE) == 0;
    TIFFSetDirectory(image, 0);
    return found;
}

// The pixels come in blocks: tiles, or strips of whole rows.
struct Raster {
    explicit Raster(TIFF* image)
        : width(tag_of<std::uint32_t>(image, TIFFTAG_IMAGEWIDTH)),
          height(tag_of<std::uint32_t>(image, TIFFTAG_IMAGELENGTH)),
          bits(tag_of<std::uint16_t>(image, TIFFTAG_BITSPERSAMPLE, 1)),
          samples(tag_of<std::uint16_t>(image, TIFFTAG_SAMPLESPERPIXEL, 1)),
          format(tag_of<std::uint16_t>(image, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)),
          colours(tag_of(image, TIFFTAG_PHOTOMETRIC)), tiled(TIFFIsTiled(image) != 0),
          in_planes(tag_of(image, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
          block_width(tiled ? tag_of<std::uint32_t>(image, TIFFTAG_TILEWIDTH) : width),
          block_height(tiled ? tag_of<std::uint32_t>(image, TIFFTAG_TILELENGTH)
                             : std::min(height, tag_of<std::uint32_t>(image, TIFFTAG_ROWSPERSTRIP, -1U))) {
        if (colours == PHOTOMETRIC_YCBCR && tag_of(image, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
            !in_planes && TIFFSetField(image, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0)
            colours = PHOTOMETRIC_RGB;
        if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_IEEEFP)
            storage.kind = format == SAMPLEFORMAT_INT ? Storage::Kind::signed_integer : Storage::Kind::real;
        storage.bytes = bits % 8 == 0 ? bits / 8 : 0;
    }

    std::size_t width;
    std::size_t height;
    std::size_t bits;
    std::size_t samples;
    std::size_t format;
    std::size_t colours;
    bool tiled;
    bool in_planes;
    std::size_t block_width;
    std::size_t block_height;
    Storage storage{Storage::Kind::unsigned_integer};

    std::size_t channels() const { return colours == PHOTOMETRIC_RGB ? 3 : 1; }
    std::size_t interleaved() const { return in_planes ? 1 : samples; }
    std::size_t row_bytes() const { return (block_width * interleaved() * bits + 7) / 8; }
};

std::optional<Unreadable> misfit_of(TIFF* image, const Raster& layout, const std::string& name) {
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(image, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const bool alpha = extras == 1 && (layout.channels() == 3 || *kinds != EXTRASAMPLE_UNSPECIFIED);
    if (layout.colours > PHOTOMETRIC_PALETTE || layout.samples != layout.channels() + (alpha ? 1 : 0))
        return Unreadable{fmt::format("{} has {} channels that are neither grey nor RGB: save one of them",
                                      name, layout.samples)};
    if (layout.format == SAMPLEFORMAT_COMPLEXINT || layout.format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return complex_numbers(name);
    const bool packed = layout.format == SAMPLEFORMAT_UINT && layout.bits > 0 && layout.bits < 16;
    if (!packed && !layout.storage.is_known())
        return Unreadable{fmt::format("{} has samples of {} bits, which cannot be read", name, layout.bits)};
    if (auto why = misfit(std::array{layout.block_width, layout.block_height}, name))
        return why;
    if (auto why = Allowance().take(std::array{layout.block_width, layout.block_height}, name))
        return why;
    return Allowance().take(std::array{layout.width, layout.height, layout.channels()}, name);
}

// Samples that are not whole bytes are packed with the high bit first.
void decode_row(const Raster& layout, const char* row, std::size_t sample, std::span<double> values) {
    if (layout.storage.is_known()) {
        decode(row + sample * layout.storage.bytes, layout.interleaved() * layout.storage.bytes,
               layout.storage, values);
        return;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t first = (i * layout.interleaved() + sample) * layout.bits;
        unsigned value = 0;
        for (std::size_t bit = first; bit < first + layout.bits; ++bit)
            value = 2 * value + ((static_cast<unsigned char>(row[bit / 8]) >> (7 - bit % 8)) & 1U);
        values[i] = value;
    }
}

// Row by row as stored; empty if a block cannot be read.
std::vector<double> channel_of(TIFF* image, const Raster& layout, std::size_t channel) {
    std::vector<double> values(layout.width * layout.height);
    std::vector<char> block(layout.row_bytes() * layout.block_height);
    const auto plane = static_cast<std::uint16_t>(layout.in_planes ? channel : 0);
    for (std::size_t top = 0; top < layout.height; top += layout.block_height) {
        const std::size_t rows = std::min(layout.block_height, layout.height - top);
        for (std::size_t left = 0; left < layout.width; left += layout.block_width) {
            const auto x = static_cast<std::uint32_t>(left);
            const auto y = static_cast<std::uint32_t>(top);
            const tmsize_t count = layout.tiled
                                       ? TIFFReadEncodedTile(image, TIFFComputeTile(image, x, y, 0, plane),
                                                             block.data(), std::ssize(block))
                                       : TIFFReadEncodedStrip(image, TIFFComputeStrip(image, y, plane),
                                                              block.data(), std::ssize(block));
            if (std::cmp_less(count, rows * layout.row_bytes()))
                return {};
            for (std::size_t row = 0; row < rows; ++row)
                decode_row(layout, &block[row * layout.row_bytes()], channel - plane,
                           std::span(values).subspan((top + row) * layout.width + left,
                                                     std::min(layout.block_width, layout.width - left)));
        }
    }
    return values;
}

// Orientations 1 to 4 start at the top left, top right, bottom right and bottom left. 5 to 8 do the same, but
// their stored rows are the picture's columns.
Data upright(std::vector<double> values, const Raster& layout, std::size_t orientation,
             const std::string& name) {
    const bool turned = orientation > 4;
    const std::size_t corner = (orientation - 1) % 4;
    const bool flips_x = corner == 1 || corner == 2;
    const bool flips_y = corner < 2;
    const bool reverses_rows = turned ? flips_x : flips_y;
    if (reverses_rows)
        std::ranges::reverse(values);
    if (reverses_rows != (turned ? flips_y : flips_x))
        for (std::size_t row = 0; row < layout.height; ++row)
            std::ranges::reverse(std::span(values).subspan(row * layout.width, layout.width));
    return array_data(turned ? Shape::matrix(layout.height, layout.width)
                             : Shape::matrix(layout.width, layout.height),
                      std::move(values), !turned, name);
}

} // namespace

Result<Data> read_tiff(const std::filesystem::path& path, std::string_view, const std::string& name) {
    std::string cause;
    const auto failure = [&] {
        return refusal(fmt::format("{} cannot be read as a TIFF image: {}", name,
                                   cause.empty() ? "it is damaged" : cause));
    };
    const Image image = open_image(path, cause);
    if (!image)
        return failure();
    if (has_further_pages(image.get()))
        return refusal(name + " is a stack of several images", "save the one that the model needs by itself");
    const Raster layout(image.get());
    if (const std::optional<Unreadable> why = misfit_of(image.get(), layout, name))
        return refusal(why->reason);
    std::array<std::vector<double>, 3> channels;
    for (std::size_t channel = 0; channel < layout.channels(); ++channel) {
        channels.at(channel) = channel_of(image.get(), layout, channel);
        if (channels.at(channel).empty())
            return failure();
    }
    auto& [grey, green, blue] = channels;
    for (std::size_t i = 0; i < green.size(); ++i)
        grey[i] = grey_of(grey[i], green[i], blue[i]);
    return upright(std::move(grey), layout,
                   tag_of<std::uint16_t>(image.get(), TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT), name);
}

} // namespace bip::formats
