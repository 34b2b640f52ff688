// Source texts, and places in them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bip {

// The bytes [begin, end) of one source.
struct Span {
    std::uint32_t source = 0; // index into Sources
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    friend bool operator==(const Span&, const Span&) = default;
};

// A model file, or an expression from the command line.
struct Source {
    std::string name;
    std::string text;
};

using Sources = std::vector<Source>;

// Both count from 1; a column counts characters, not bytes.
struct Position {
    int line = 1;
    int column = 1;
};

Position position_of(const Source& source, std::uint32_t offset);

inline std::string_view text_of(const Sources& sources, Span span) {
    return std::string_view(sources[span.source].text).substr(span.begin, span.end - span.begin);
}

} // namespace bip
