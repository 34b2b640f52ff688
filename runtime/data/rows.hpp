// Splits text into rows of cells, passing over comments and empty rows.
#pragma once

#include "runtime/data/cell.hpp"

namespace bip::formats {

inline constexpr char any_blanks = ' ';    // as a separator: any run of spaces and tabs
inline constexpr char no_separator = '\n'; // each line is one cell

struct Row {
    std::vector<Cell> cells;
    std::size_t line = 0;
    std::size_t empty_rows_above = 0;
    std::string_view comment_above; // the nearest since the last row, without its `#`

    // The count of cells, less the empty ones at the end.
    std::size_t used() const;
};

// A copy goes on from the same place.
class RowReader {
public:
    RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    // False at the end of the text, or at a quote that is never closed.
    bool next(Row& row);

    char separator() const { return separator_; }
    std::size_t bytes_left() const { return rest_.size(); }
    bool stopped_at_open_quote() const { return open_quote_; }

private:
    bool at_line_end() const { return rest_.empty() || rest_.front() == '\n' || rest_.front() == '\r'; }
    bool ends_cell(char character) const;
    void skip_blanks();
    std::string_view take_line();
    std::string_view take_until_cell_end();
    bool take_plain_row(std::vector<Cell>& cells);
    void take_cells(std::vector<Cell>& cells);
    bool take_number(Cell& cell);
    Cell take_quoted();

    std::string_view rest_;
    char separator_;
    std::size_t line_ = 1;
    bool open_quote_ = false;
    bool last_was_short_ = true;  // of the numbers
    bool last_was_plain_ = false; // of the rows: numbers alone, with no decimal comma
};

} // namespace bip::formats
