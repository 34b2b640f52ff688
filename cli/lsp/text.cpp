#include "cli/lsp/text.hpp"

#include "grammar/characters.hpp"

#include <algorithm>
#include <charconv>

namespace bip::lsp {

std::size_t units_in(std::string_view text, Encoding encoding) {
    if (encoding == Encoding::utf8)
        return text.size();
    // Characters of four bytes take two units.
    std::size_t units = 0;
    for (const char byte : text)
        if (!continues_character(byte))
            units += static_cast<unsigned char>(byte) >= 0xF0U ? 2 : 1;
    return units;
}

Text::Text(std::string content, Encoding encoding) : content_(std::move(content)), encoding_(encoding) {
    for (std::size_t at = 0; at < content_.size(); ++at)
        if (content_[at] == '\n' || (content_[at] == '\r' && content_[at + 1] != '\n'))
            line_starts_.push_back(at + 1);
}

Place Text::place_of(std::size_t offset) const {
    const auto start = std::ranges::upper_bound(line_starts_, offset) - 1;
    return {static_cast<std::size_t>(start - line_starts_.begin()),
            units_in(std::string_view(content_).substr(*start, offset - *start), encoding_)};
}

std::uint32_t Text::offset_of(Place place) const {
    std::size_t at = place.line < line_starts_.size() ? line_starts_[place.line] : content_.size();
    for (std::size_t units = 0; at < content_.size() && content_[at] != '\r' && content_[at] != '\n';) {
        const std::string_view rest = std::string_view(content_).substr(at);
        const std::size_t bytes = first_character(rest).value_or(Character{}).bytes;
        units += units_in(rest.substr(0, bytes), encoding_);
        if (units > place.character)
            break;
        at += bytes;
    }
    return static_cast<std::uint32_t>(at);
}

std::optional<std::filesystem::path> path_of(std::string_view uri) {
    if (!uri.starts_with("file:"))
        return std::nullopt;
    uri.remove_prefix(uri.starts_with("file://") ? std::min(uri.find('/', 7), uri.size()) : 5);
    std::string path;
    while (!uri.empty()) {
        const std::string_view digits = uri.substr(1, 2);
        unsigned char byte = 0;
        const bool escaped =
            uri.front() == '%' &&
            std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() == 2;
        path += escaped ? static_cast<char>(byte) : uri.front();
        uri.remove_prefix(escaped ? 3 : 1);
    }
    return path;
}

} // namespace bip::lsp
