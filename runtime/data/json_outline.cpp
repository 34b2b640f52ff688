#include "runtime/data/json_outline.hpp"

#include <algorithm>
#include <charconv>

namespace bip::formats {
namespace {

constexpr std::string_view json_blanks = " \t\r\n";

bool has_digit_at(std::string_view text, std::size_t place) {
    return place < text.size() && text[place] >= '0' && text[place] <= '9';
}

std::size_t past_blanks(std::string_view text, std::size_t place) {
    while (place < text.size() && std::ranges::contains(json_blanks, text[place]))
        ++place;
    return place;
}

// 0 unless the text starts with a number that JSON allows and a double holds. from_chars alone would take
// 01, 1. and nan.
std::size_t read_json_number(std::string_view text, double& value) {
    const std::size_t first = text.starts_with('-') ? 1 : 0;
    std::size_t point = first;
    while (has_digit_at(text, point))
        ++point;
    if (point == first || (text[first] == '0' && point > first + 1) ||
        (text.substr(point).starts_with('.') && !has_digit_at(text, point + 1)))
        return 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    const bool goes_on = end != text.end() && (*end == '.' || *end == 'e' || *end == 'E');
    return error == std::errc() && !goes_on ? static_cast<std::size_t>(end - text.begin()) : 0;
}

std::size_t special_word_length(std::string_view text) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity", "Inf", "-Inf"})
        if (text.starts_with(word))
            return word.size();
    return 0;
}

// Of a string, of what is spelt like a number, or of one character.
std::size_t token_length(std::string_view text) {
    if (!text.starts_with('"'))
        return std::clamp(text.find_first_not_of("0123456789+-.eE"), 1UZ, text.size());
    std::size_t end = 1;
    while (end < text.size() && text[end] != '"')
        end += text[end] == '\\' ? 2U : 1U;
    return std::min(end + 1, text.size());
}

} // namespace

JsonOutline::JsonOutline(std::string_view original) {
    char last = 0; // that is not blank
    for (std::size_t offset = 0; offset < original.size();) {
        const std::string_view rest = original.substr(offset);
        if (const std::size_t run = take_run(rest, last == '[' || last == ',')) {
            text_ += '0';
            matches_.push_back({text_.size(), offset += run});
        } else if (const std::size_t word = special_word_length(rest)) {
            text_.append("\"").append(rest.substr(0, word)).append("\"");
            matches_.push_back({text_.size(), offset += word});
        } else {
            text_ += rest.substr(0, token_length(rest));
            offset += token_length(rest);
        }
        last = json_blanks.contains(text_.back()) ? last : text_.back();
    }
}

// Its length, or 0 if there is none.
std::size_t JsonOutline::take_run(std::string_view rest, bool may_go_on) {
    std::size_t end = 0;
    double value = 0;
    for (std::size_t next = 0;;) {
        const std::size_t length = read_json_number(rest.substr(next), value);
        if (length == 0)
            break;
        numbers_.push_back(value);
        end = next + length;
        const std::size_t comma = past_blanks(rest, end);
        if (!may_go_on || !rest.substr(comma).starts_with(','))
            break;
        next = past_blanks(rest, comma + 1);
    }
    if (end > 0)
        run_starts_.push_back(numbers_.size());
    return end;
}

// A number that was left in, such as 01, can give a 0 too, just before the parser refuses the text.
std::span<const double> JsonOutline::next_run() {
    static constexpr double stray = 0;
    if (++runs_given_ >= run_starts_.size())
        return {&stray, 1};
    return std::span(numbers_).first(run_starts_[runs_given_]).subspan(run_starts_[runs_given_ - 1]);
}

std::size_t JsonOutline::original_offset(std::size_t offset) const {
    const Match& match = *std::prev(std::ranges::upper_bound(matches_, offset, {}, &Match::own));
    return match.original + (offset - match.own);
}

} // namespace bip::formats
