// UTF-8 characters: decoding them, their classes, and showing them on a terminal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bip {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct Character {
    char32_t code = 0;
    std::size_t bytes = 1;
};

// Nothing if the text is empty or does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text);

inline bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

bool is_blank(char32_t code);
bool starts_name(char32_t code);
bool continues_name(char32_t code);

// One character for each of the text's own, none of which can move the cursor, reorder the line or hide.
std::string printable(std::string_view text);

// The same, cut short if it is long: for quoting users' text in a message.
std::string excerpt(std::string_view text);

} // namespace bip
