#include "runtime/data/rows.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace bip::formats {
namespace {

constexpr std::ptrdiff_t short_number = 13; // characters

// A spreadsheet's error values start with `#` too, and their rows must not vanish.
bool starts_comment(std::string_view text) {
    return text.starts_with('#') && !starts_with_error_value(text);
}

// Up to 15 digits and their power of ten are exact, so one division rounds rightly. It takes half the time
// of from_chars, to which it leaves all other numbers.
[[gnu::always_inline]] inline std::from_chars_result number_at(std::string_view text, bool likely_short,
                                                               double& value) {
    static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    static constexpr std::array signs{1.0, -1.0}; // a branch on the sign would be mispredicted
    if (likely_short && text.size() > 2 * powers.size()) {
        const auto is_negative = static_cast<std::size_t>(text.front() == '-');
        const char* const first = text.data() + is_negative;
        const char* const last = first + powers.size() - 1;
        const char* next = first;
        std::int64_t digits = 0;
        const auto take_digits = [&] {
            const char* const start = next;
            for (; next < last && *next >= '0' && *next <= '9'; ++next)
                digits = 10 * digits + (*next - '0');
            return static_cast<std::size_t>(next - start);
        };
        const bool has_digits = take_digits() > 0;
        const std::size_t decimals = *next == '.' ? (++next, take_digits()) : 0;
        if (has_digits && next < last && *next != 'e' && *next != 'E') {
            value = static_cast<double>(digits) / powers[decimals] * signs[is_negative];
            return {next, {}};
        }
    }
    return std::from_chars(text.begin(), text.end(), value);
}

} // namespace

std::size_t Row::used() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].is_empty())
        --count;
    return count;
}

bool RowReader::next(Row& row) {
    row.empty_rows_above = 0;
    row.comment_above = {};
    while (!rest_.empty()) {
        row.line = line_;
        if (last_was_plain_ && !row.cells.empty() && take_plain_row(row.cells))
            return true;
        row.cells.clear();
        skip_blanks();
        if (starts_comment(rest_)) {
            row.comment_above = take_line().substr(1);
            continue;
        }
        take_cells(row.cells);
        if (open_quote_)
            return false;
        take_line();
        last_was_plain_ = std::ranges::all_of(row.cells, [](const Cell& cell) {
            return cell.kind == Cell::Kind::number && !cell.decimal_comma && !cell.quoted;
        });
        // pandas writes a lone missing value as "", to tell it from an empty row.
        if (row.used() > 0 || (row.cells.size() == 1 && row.cells.front().quoted))
            return true;
        ++row.empty_rows_above;
    }
    return false;
}

bool RowReader::ends_cell(char character) const {
    return character == separator_ || character == '\n' || character == '\r' ||
           (character == '\t' && separator_ == any_blanks);
}

void RowReader::skip_blanks() {
    while (!rest_.empty() && (rest_.front() == ' ' || (rest_.front() == '\t' && separator_ != '\t')))
        rest_.remove_prefix(1);
}

std::string_view RowReader::take_line() {
    const auto* const start = rest_.begin();
    while (!at_line_end())
        rest_.remove_prefix(1);
    const std::string_view line(start, rest_.begin());
    // Python's csv module on Windows ends lines with CR CR LF.
    if (rest_.starts_with("\r\r\n"))
        rest_.remove_prefix(1);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min(rest_.size(), 1UZ));
    ++line_;
    return line;
}

std::string_view RowReader::take_until_cell_end() {
    const auto* const start = rest_.begin();
    while (!rest_.empty() && !ends_cell(rest_.front()))
        rest_.remove_prefix(1);
    return {start, rest_.begin()};
}

// Nearly every row is as many numbers as the last, each followed by one separator or the line's end. Any
// other row is left unread.
bool RowReader::take_plain_row(std::vector<Cell>& cells) {
    std::string_view rest = rest_;
    for (std::size_t left = cells.size(); Cell& cell : cells) {
        double value = 0;
        const auto [stop, error] = number_at(rest, last_was_short_, value);
        if (error != std::errc() || rest.end() - stop < 2 || std::isnan(value))
            return false;
        cell = {{rest.begin(), stop}, value, Cell::Kind::number};
        last_was_short_ = stop - rest.begin() < short_number;
        const char* const end = stop + static_cast<int>(--left == 0 && *stop == '\r');
        if (*end != (left == 0 ? '\n' : separator_) || (left > 0 && separator_ == no_separator))
            return false;
        rest = {end + 1, rest.end()};
    }
    rest_ = rest;
    ++line_;
    return true;
}

void RowReader::take_cells(std::vector<Cell>& cells) {
    while (true) {
        Cell& cell = cells.emplace_back();
        if (!take_number(cell))
            cell = rest_.starts_with('"') ? take_quoted() : cell_of(take_until_cell_end());
        if (open_quote_ || at_line_end())
            return;
        if (separator_ != any_blanks)
            rest_.remove_prefix(1);
        skip_blanks();
        if (separator_ == any_blanks && (at_line_end() || rest_.starts_with("# ")))
            return;
    }
}

// Nearly every cell is one, and this reads its bytes only once.
bool RowReader::take_number(Cell& cell) {
    auto [stop, error] = number_at(rest_, last_was_short_, cell.value);
    last_was_short_ = stop - rest_.begin() < short_number;
    if (separator_ != ',' && stop != rest_.end() && *stop == ',') {
        std::array<char, 32> copy{};
        const std::size_t length = rest_.copy(copy.data(), copy.size());
        const auto comma = static_cast<std::size_t>(stop - rest_.begin());
        if (comma >= length)
            return false;
        copy[comma] = '.';
        const auto again = std::from_chars(copy.data(), copy.data() + length, cell.value);
        if (again.ptr <= copy.data() + comma + 1)
            return false;
        stop = rest_.begin() + (again.ptr - copy.data());
        error = again.ec;
        cell.decimal_comma = true;
    }
    if (error != std::errc() || (stop != rest_.end() && !ends_cell(*stop)) || std::isnan(cell.value))
        return false;
    cell.text = {rest_.begin(), stop};
    cell.kind = Cell::Kind::number;
    rest_.remove_prefix(cell.text.size());
    return true;
}

Cell RowReader::take_quoted() {
    std::size_t close = rest_.find('"', 1);
    while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\""))
        close = rest_.find('"', close + 2);
    if (close == std::string_view::npos) {
        open_quote_ = true;
        return {};
    }
    const auto* const start = rest_.begin();
    const std::string_view inside = rest_.substr(1, close - 1);
    const auto line_breaks = static_cast<std::size_t>(std::ranges::count(inside, '\n'));
    line_ += line_breaks;
    rest_.remove_prefix(close + 1);
    if (!trimmed(take_until_cell_end()).empty()) {
        // Across lines, the quote that seemed to close this cell opens another, and whole rows lie between.
        open_quote_ = line_breaks > 0 || inside.contains('\r');
        return {.text = {start, rest_.begin()}, .kind = Cell::Kind::text};
    }
    Cell cell = cell_of(inside);
    cell.quoted = true;
    return cell;
}

} // namespace bip::formats
