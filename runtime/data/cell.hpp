// One entry of a text file, and the number that it spells.
#pragma once

#include "grammar/diagnostic.hpp"

#include <limits>

namespace bip::formats {

struct Cell {
    enum class Kind { number, empty, missing, text, too_large };

    std::string_view text; // without its quotes and the blanks around it
    double value = std::numeric_limits<double>::quiet_NaN();
    Kind kind = Kind::empty;
    bool decimal_comma = false;
    bool quoted = false;

    bool is_number() const { return kind == Kind::number || kind == Kind::too_large; }
    bool is_text() const { return kind == Kind::text; }
    bool is_empty() const { return kind == Kind::empty; }
};

Cell cell_of(std::string_view text);

// Whether the one mark in a number could also set off thousands: 1,234 or 12.500, but not 0,123 or 1,25.
bool may_group_thousands(std::string_view number);

// Whether text is more likely a damaged number than a word.
bool starts_like_a_number(std::string_view text);

// #DIV/0! and its like.
bool starts_with_error_value(std::string_view text);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

// The bytes after any byte-order mark, or why they are not text to be read.
Result<std::string_view> text_in(std::string_view bytes, const std::string& name);

} // namespace bip::formats
