#include "runtime/data/cell.hpp"

#include "grammar/characters.hpp"
#include "runtime/data/formats.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace bip::formats {
namespace {

constexpr std::string_view unicode_minus = "−";

bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

bool means_missing(std::string_view text) {
    static constexpr std::array words{"NA", "N/A", "n/a", "<NA>", "#N/A", "#NV", "#N/D", "#N/B"};
    return std::ranges::contains(words, text);
}

// As from_chars wants it: no plus sign, an ASCII minus, a decimal point, and `e` for Fortran's `D`.
std::string plain_spelling(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-"))
        text.remove_prefix(1);
    std::string plain(text);
    for (std::size_t at = 0; (at = plain.find(unicode_minus, at)) != std::string::npos;)
        plain.replace(at, unicode_minus.size(), "-");
    for (std::size_t at = 0; at < plain.size(); ++at) {
        const std::string_view next = std::string_view(plain).substr(at + 1, 1);
        if (plain[at] == ',' && !next.empty() && is_digit(next.front()))
            plain[at] = '.';
        else if ((plain[at] == 'D' || plain[at] == 'd') && (next == "+" || next == "-"))
            plain[at] = 'e';
    }
    return plain;
}

} // namespace

Cell cell_of(std::string_view text) {
    Cell cell{trimmed(text)};
    if (cell.text.empty())
        return cell;
    const std::string plain = plain_spelling(cell.text);
    const char* const end = plain.data() + plain.size();
    double value = 0;
    const auto [stop, error] = std::from_chars(plain.data(), end, value);
    if (stop != end || error == std::errc::invalid_argument) {
        cell.kind = means_missing(cell.text) ? Cell::Kind::missing : Cell::Kind::text;
    } else if (error == std::errc::result_out_of_range && !lower_case(plain).contains("e-")) {
        cell.kind = Cell::Kind::too_large;
    } else {
        cell.kind = std::isnan(value) ? Cell::Kind::missing : Cell::Kind::number;
        cell.value = value; // 0 where the number is too small for a double
        cell.decimal_comma = cell.text.contains(',');
    }
    return cell;
}

bool may_group_thousands(std::string_view number) {
    number.remove_prefix(std::min(number.find_first_of("0123456789.,"), number.size()));
    const std::size_t mark = number.find_first_of(".,");
    return mark >= 1 && mark <= 3 && number.size() == mark + 4 && number.front() != '0' &&
           std::ranges::all_of(number.substr(mark + 1), is_digit);
}

bool starts_like_a_number(std::string_view text) {
    const std::size_t digit = text.find_first_not_of("+-.,<>");
    return digit != std::string_view::npos && is_digit(text[digit]);
}

bool starts_with_error_value(std::string_view text) {
    if (!text.starts_with('#'))
        return false;
    const std::string_view word = text.substr(0, text.find_first_of(",;| \t\r\n"));
    const bool has_small_letter = std::ranges::any_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
    return means_missing(word) ||
           (word.size() > 3 && !has_small_letter && (word.ends_with('!') || word.ends_with('?')));
}

std::string_view trimmed(std::string_view text) {
    const auto blank_bytes = [](std::string_view rest) -> std::size_t {
        if (rest.empty() || (rest.front() > ' ' && rest.front() <= '~'))
            return 0;
        const auto character = first_character(rest);
        return character && is_blank(character->code) ? character->bytes : 0;
    };
    while (const std::size_t bytes = blank_bytes(text))
        text.remove_prefix(bytes);
    while (!text.empty()) {
        std::size_t last = text.size() - 1;
        while (last > 0 && continues_character(text[last]))
            --last;
        if (blank_bytes(text.substr(last)) != text.size() - last)
            break;
        text = text.substr(0, last);
    }
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& character : lower)
        if (character >= 'A' && character <= 'Z')
            character = static_cast<char>(character - 'A' + 'a');
    return lower;
}

Result<std::string_view> text_in(std::string_view bytes, const std::string& name) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return refusal(name + ", line 1, column 1: the file is UTF-16 text",
                       "save it with the encoding UTF-8");
    if (bytes.substr(0, 4096).contains('\0'))
        return refusal(name + " is not UTF-8 text: it holds zero bytes, as UTF-16 and binary files do",
                       "save the data as CSV with the encoding UTF-8");
    if (bytes.starts_with(byte_order_mark))
        bytes.remove_prefix(byte_order_mark.size());
    if (bytes.find_first_not_of(" \t\r\n") == std::string_view::npos)
        return refusal(name + " is empty");
    return bytes;
}

} // namespace bip::formats
