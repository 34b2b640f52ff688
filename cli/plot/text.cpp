#include "cli/plot/text.hpp"

#include "grammar/characters.hpp"

#include <format>

namespace bip::plot {

// The standard library knows the widths, and shows them in its padding.
std::size_t columns_of(std::string_view text) {
    const std::size_t ample = 2 * text.size() + 1;
    return ample + text.size() - std::formatted_size("{:{}}", text, ample);
}

std::string shortened(std::string_view text, std::size_t columns) {
    std::string shown = printable(text);
    if (columns_of(shown) <= columns)
        return shown;
    return columns == 0 ? "" : std::format("{:.{}}…", shown, columns - 1);
}

std::string escaped(std::string_view text) {
    std::string markup;
    for (const char character : printable(text)) {
        if (std::string_view("&<>\"'").contains(character))
            markup += "&#" + std::to_string(int{character}) + ';';
        else
            markup += character;
        // XML admits neither U+FFFE nor U+FFFF.
        if (markup.ends_with("\xEF\xBF\xBE") || markup.ends_with("\xEF\xBF\xBF"))
            markup.back() = '\xBD';
    }
    return markup;
}

} // namespace bip::plot
