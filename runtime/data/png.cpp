// PNG images: grey from 0 to 1, without any gamma, since the stored values are the measurements.
#include "runtime/data/arrays.hpp"
#include "runtime/data/formats.hpp"

#include <fmt/core.h>
#include <png.h>

#include <array>

namespace bip::formats {
namespace {

// libpng's faults unwind through it as exceptions.
class Reader {
public:
    explicit Reader(std::string_view bytes)
        : png(png_create_read_struct(
              PNG_LIBPNG_VER_STRING, nullptr,
              [](png_structp, const char* cause) { throw std::runtime_error(cause); },
              [](png_structp, const char*) {})),
          info(png_create_info_struct(png)), rest_(bytes) {
        png_set_read_fn(png, &rest_, [](png_structp reader, png_bytep out, std::size_t count) {
            auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(reader));
            if (rest.copy(reinterpret_cast<char*>(out), count) < count)
                png_error(reader, "it is cut short");
            rest.remove_prefix(count);
        });
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png;
    png_infop info;

private:
    std::string_view rest_;
};

Data image_in(std::string_view bytes, const std::string& name) {
    const Reader reader(bytes);
    png_structp png = reader.png;
    png_read_info(png, reader.info);
    const std::size_t width = png_get_image_width(png, reader.info);
    const std::size_t height = png_get_image_height(png, reader.info);
    if (std::optional<Unreadable> why = Allowance().take(std::array{width, height}, name))
        return {*std::move(why)};
    // Every kind becomes grey or red, green and blue, of 16 bits with the high byte first.
    png_set_expand_16(png);
    png_set_strip_alpha(png);
    png_set_interlace_handling(png);
    png_read_update_info(png, reader.info);
    const std::size_t channels = png_get_channels(png, reader.info);
    const std::size_t row_bytes = png_get_rowbytes(png, reader.info);
    const auto pixels =
        std::make_unique_for_overwrite<png_byte[]>(row_bytes * height); // NOLINT(modernize-avoid-c-arrays)
    std::vector<png_bytep> rows(height);
    for (std::size_t row = 0; row < height; ++row)
        rows[row] = &pixels[(height - 1 - row) * row_bytes];
    png_read_image(png, rows.data());
    png_read_end(png, nullptr);

    const auto sample = [&](std::size_t index) {
        return (256 * pixels[2 * index] + pixels[2 * index + 1]) / 65535.0;
    };
    std::vector<double> values(width * height);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = channels == 1 ? sample(i) : grey_of(sample(3 * i), sample(3 * i + 1), sample(3 * i + 2));
    return array_data(Shape::matrix(width, height), std::move(values), true, name);
}

} // namespace

Result<Data> read_png(std::string_view bytes, const std::string& name) {
    try {
        return image_in(bytes, name);
    } catch (const std::runtime_error& error) {
        return refusal(fmt::format("{} cannot be read as a PNG image: {}", name, error.what()));
    }
}

} // namespace bip::formats
