#include "runtime/data/matlab_frames.hpp"

#include "runtime/data/arrays.hpp"
#include "runtime/data/formats.hpp"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <bit>

namespace bip::formats {
namespace {

constexpr std::size_t header_bytes = 128;
constexpr std::size_t tag_bytes = 8;
constexpr std::size_t compressed = 15;
constexpr std::size_t most_bytes = limits::entries * sizeof(double) * 2;

// A frame's type and length.
std::array<std::size_t, 2> tag_at(std::span<const char> bytes, bool swapped) {
    std::array<double, 2> tag{};
    decode(bytes.data(), 4, {Storage::Kind::unsigned_integer, 4, swapped}, tag);
    return {static_cast<std::size_t>(tag[0]), static_cast<std::size_t>(tag[1])};
}

class Inflation {
public:
    explicit Inflation(std::string_view packed)
        : stream_{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())},
          status_(inflateInit(&stream_)) {}
    Inflation(const Inflation&) = delete;
    Inflation& operator=(const Inflation&) = delete;
    ~Inflation() { inflateEnd(&stream_); }

    void fill(std::span<char> buffer) {
        stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
        stream_.avail_out = static_cast<uInt>(buffer.size());
        status_ = inflate(&stream_, Z_NO_FLUSH);
    }

    // Whether it ends with the right checksum, having given no more than this many bytes and their padding.
    bool ends_within(std::size_t bytes) {
        std::array<char, 1U << 16U> scrap{};
        while (status_ == Z_OK && stream_.total_out < bytes + tag_bytes)
            fill(scrap);
        return status_ == Z_STREAM_END;
    }

private:
    z_stream stream_;
    int status_;
};

} // namespace

Result<void> check_matlab_frames(std::string_view bytes, const std::string& name) {
    using namespace std::string_view_literals;
    const std::string_view mark = bytes.size() < header_bytes ? "" : bytes.substr(header_bytes - 4, 4);
    if (mark != "\0\1IM"sv && mark != "\1\0MI"sv)
        return {};
    const bool swapped = mark.ends_with("IM") != (std::endian::native == std::endian::little);
    std::size_t unpacked = 0;
    for (bytes.remove_prefix(header_bytes); bytes.find_first_not_of('\0') != std::string_view::npos;) {
        if (bytes.size() < tag_bytes || tag_at(bytes, swapped)[1] > bytes.size() - tag_bytes)
            return refusal(name + " is cut short");
        const auto [type, length] = tag_at(bytes, swapped);
        if (type == compressed) {
            Inflation inflation(bytes.substr(tag_bytes, length));
            std::array<char, tag_bytes> inner{};
            inflation.fill(inner);
            const std::size_t promised = tag_bytes + tag_at(inner, swapped)[1];
            unpacked += promised;
            if (unpacked > most_bytes)
                return refusal(fmt::format("{} unpacks to more than the limit of {} bytes", name, most_bytes),
                               "save the variables that the model needs in a file of their own");
            if (!inflation.ends_within(promised))
                return refusal(name + " is damaged: a compressed variable fails its checksum");
        }
        bytes.remove_prefix(tag_bytes + length);
    }
    return {};
}

} // namespace bip::formats
