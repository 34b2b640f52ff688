// A document's text, and the protocol's ways to name it and places in it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace bip::lsp {

enum class Encoding { utf8, utf16 };

// Both count from 0, and `character` counts the encoding's units.
struct Place {
    std::size_t line = 0;
    std::size_t character = 0;
};

std::size_t units_in(std::string_view text, Encoding encoding);

class Text {
public:
    Text(std::string content, Encoding encoding);

    const std::string& content() const { return content_; }
    Place place_of(std::size_t offset) const;
    // A place past the end of its line or of the text means that end, and one inside a character its start.
    std::uint32_t offset_of(Place place) const;

private:
    std::string content_;
    Encoding encoding_;
    std::vector<std::size_t> line_starts_{0};
};

// Nothing unless it is a `file:` URI.
std::optional<std::filesystem::path> path_of(std::string_view uri);

} // namespace bip::lsp
