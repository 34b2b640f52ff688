#include "runtime/data/read.hpp"

#include "compiler/ir/hash.hpp"
#include "runtime/data/cell.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/data/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

namespace bip {
namespace {

struct Format {
    std::string_view extension;
    // None: refused.
    Result<Data> (*read)(const std::filesystem::path& path, std::string_view bytes,
                         const std::string& name) = nullptr;
};

template <auto read>
Result<Data> from_bytes(const std::filesystem::path&, std::string_view bytes, const std::string& name) {
    return read(bytes, name);
}

// A file with any other extension is text.
constexpr auto known_formats = std::to_array<Format>({
    {".json", from_bytes<formats::read_json>},
    {".npy", from_bytes<formats::read_npy>},
    {".npz", from_bytes<formats::read_npz>},
    {".mat", formats::read_matlab},
    {".mtx", from_bytes<formats::read_matrix_market>},
    {".png", from_bytes<formats::read_png>},
    {".tif", formats::read_tiff},
    {".tiff", formats::read_tiff},
    {".xls"},
    {".xlsx"},
    {".ods"},
});

Format format_of(const std::filesystem::path& path) {
    const auto* known =
        std::ranges::find(known_formats, formats::lower_case(path.extension().string()), &Format::extension);
    return known == known_formats.end() ? Format{"", from_bytes<formats::read_text>} : *known;
}

Result<std::string> bytes_of(const std::filesystem::path& path, const std::string& name) {
    const auto failure = [&](std::error_code cause) {
        return refusal(fmt::format("cannot read {}: {}", name, cause.message()));
    };
    std::error_code cause;
    if (std::filesystem::is_directory(path, cause))
        return failure(std::make_error_code(std::errc::is_a_directory));
    std::ifstream file(path, std::ios::binary);
    if (!file)
        return failure({errno, std::generic_category()});

    // A pipe has no size, so reading goes on until a block comes up short.
    const std::uintmax_t size = std::filesystem::file_size(path, cause);
    std::string bytes;
    for (std::size_t block = cause ? 4096 : size + 1; file; block = bytes.size()) {
        const std::size_t known = bytes.size();
        formats::reserve_large(bytes, known + block);
        bytes.resize_and_overwrite(known + block, [&](char* buffer, std::size_t) {
            file.read(buffer + known, static_cast<std::streamsize>(block));
            return known + static_cast<std::size_t>(file.gcount());
        });
    }
    if (file.bad())
        return failure(std::make_error_code(std::errc::io_error));
    return bytes;
}

} // namespace

Result<std::string> read_bytes(const std::filesystem::path& path) {
    return bytes_of(path, path.string());
}

Result<DataFile> read_data(const std::filesystem::path& path, const std::string& name) {
    // A device's bytes may never end.
    if (std::error_code ignored; std::filesystem::is_character_file(path, ignored))
        return refusal(fmt::format("cannot read {}: it is a device, not a file", name));
    const Result<std::string> bytes = bytes_of(path, name);
    if (!bytes) {
        Diagnostic failure = bytes.error();
        if (path != name)
            failure.notes.push_back("looked for it at " + path.string());
        return std::unexpected(std::move(failure));
    }
    const Format format = format_of(path);
    if (format.read == nullptr)
        return refusal(fmt::format("{}: bip cannot read this format ({})", name, format.extension),
                       "save the data as CSV or JSON");
    Result<Data> data = format.read(path, *bytes, name);
    if (!data)
        return std::unexpected(std::move(data.error()));
    if (const auto* unreadable = std::get_if<Unreadable>(&data->content))
        return refusal(unreadable->reason);
    return DataFile{std::make_shared<const Data>(std::move(*data)), hexadecimal(hash_of(*bytes))};
}

} // namespace bip
