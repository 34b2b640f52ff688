#include "grammar/columns.hpp"

#include "grammar/characters.hpp"

#include <algorithm>

namespace bip {

std::size_t characters_in(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t width) {
    std::string result;
    std::size_t column = indent;
    for (std::size_t start = 0; start < text.size();) {
        const std::string_view word = text.substr(start, text.find(' ', start) - start);
        const std::size_t length = characters_in(word);
        if (start > 0) {
            const bool breaks = column + 1 + length > width;
            result += breaks ? "\n" + std::string(indent, ' ') : " ";
            column = breaks ? indent : column + 1;
        }
        result += word;
        column += length;
        start += word.size() + 1;
    }
    return result;
}

} // namespace bip
