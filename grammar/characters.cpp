#include "grammar/characters.hpp"

#include <tao/pegtl/internal/peek_utf8.hpp>

#include <locale>

namespace bip {
namespace {

bool within(char32_t code, char32_t first, char32_t last) {
    return first <= code && code <= last;
}

bool is_letter_beyond_ascii(char32_t code) {
    static const std::locale unicode("C.UTF-8");
    // Unicode counts these pictures of letters as alphabetic.
    const bool pictograph = code == 0x2139 || within(code, 0x24B6, 0x24E9) || within(code, 0x1F130, 0x1F189);
    return !pictograph && std::isalpha(static_cast<wchar_t>(code), unicode);
}

bool is_invisible(char32_t code) {
    return within(code, 0x7F, 0x9F) || code == 0xAD || code == 0x61C || within(code, 0x200B, 0x200F) ||
           within(code, 0x2028, 0x202E) || within(code, 0x2060, 0x206F);
}

// What PEGTL's decoder needs of an input.
struct Bytes {
    std::string_view text;

    bool empty() const { return text.empty(); }
    std::size_t size(std::size_t) const { return text.size(); }
    std::uint8_t peek_uint8(std::size_t offset = 0) const { return static_cast<std::uint8_t>(text[offset]); }
};

} // namespace

std::optional<Character> first_character(std::string_view text) {
    Bytes bytes{text};
    if (const auto decoded = tao::pegtl::internal::peek_utf8::peek(bytes))
        return Character{decoded.data, decoded.size};
    return std::nullopt;
}

bool is_blank(char32_t code) {
    return std::u32string_view(U" \t\f\u00A0\u202F\u205F\u3000\uFEFF").contains(code) ||
           within(code, 0x2000, 0x200A);
}

bool starts_name(char32_t code) {
    if (code >= 0x80)
        return is_letter_beyond_ascii(code);
    return within(code, 'a', 'z') || within(code, 'A', 'Z') || code == '_';
}

bool continues_name(char32_t code) {
    const bool accent = within(code, 0x300, 0x36F) || within(code, 0x20D0, 0x20DC);
    const bool subscript = within(code, 0x2080, 0x2089);
    // The scripts of India and South-East Asia spell words with marks that are not letters.
    const bool mark = within(code, 0x900, 0xEFF);
    return within(code, '0', '9') || accent || subscript || mark || starts_name(code);
}

std::string printable(std::string_view text) {
    std::string shown;
    while (!text.empty()) {
        const auto character = first_character(text);
        const std::size_t bytes = character ? character->bytes : 1;
        if (character && is_blank(character->code))
            shown += ' ';
        else if (!character || character->code < ' ' || is_invisible(character->code))
            shown += "\uFFFD";
        else
            shown += text.substr(0, bytes);
        text.remove_prefix(bytes);
    }
    return shown;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 60;
    if (text.size() <= longest)
        return printable(text);
    std::size_t end = longest;
    while (end > 0 && continues_character(text[end]))
        --end;
    return printable(text.substr(0, end)) + "…";
}

} // namespace bip
