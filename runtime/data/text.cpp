// CSV, TSV and whitespace text: a table if there is a header, else a vector or a matrix.
#include "grammar/characters.hpp"
#include "runtime/data/formats.hpp"
#include "runtime/data/layout.hpp"
#include "runtime/data/memory.hpp"
#include "runtime/data/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace bip::formats {
namespace {

// The line of each row, kept as the rows after which lines stop counting up by one.
class RowLines {
public:
    void add(std::size_t line) {
        if (jumps_.empty() || line - rows_ != jumps_.back().lead)
            jumps_.push_back({rows_, line - rows_});
        ++rows_;
    }

    std::size_t rows() const { return rows_; }
    std::size_t line_of(std::size_t row) const {
        return row + std::prev(std::ranges::upper_bound(jumps_, row, {}, &Jump::row))->lead;
    }

private:
    struct Jump {
        std::size_t row;
        std::size_t lead; // line less row
    };

    std::vector<Jump> jumps_;
    std::size_t rows_ = 0;
};

std::string place_in_text(const std::string& file, std::size_t line, std::size_t column) {
    return fmt::format("{}, line {}, column {}", file, line, column + 1);
}

std::string entries(std::size_t count) {
    return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

struct Summary {
    std::size_t row;
    std::string_view label;
};

bool names_a_summary(std::string_view label) {
    static constexpr std::array words{"total", "totals", "grand total", "sum", "mean", "average"};
    return std::ranges::contains(words, lower_case(label.substr(0, label.find(':'))));
}

class TextReader {
public:
    TextReader(std::string_view text, std::string name)
        : name_(std::move(name)), layout_(layout_of(text)), series_(has_header() ? layout_.width : 1) {
        for (Series& series : series_)
            reserve_large(series.values, layout_.likely_entries / series_.size());
    }

    Result<Data> read() {
        return check_names().and_then([&] { return read_rows(); }).transform([&] {
            DecimalEvidence evidence{.semicolons = layout_.body.separator() == ';'};
            for (const Series& series : series_)
                series.add_to(evidence);
            return has_header() ? table(evidence) : matrix(evidence);
        });
    }

private:
    bool has_header() const { return !layout_.names.empty(); }

    Result<void> check_names() const {
        std::map<std::string_view, std::size_t> columns;
        for (std::size_t column = 0; column < layout_.names.size(); ++column) {
            const std::string& name = layout_.names[column];
            if (const auto [earlier, fresh] = columns.emplace(name, column); !fresh && !name.empty())
                return refusal(fmt::format("{}: \"{}\" is also the name of column {}",
                                           place_in_text(name_, layout_.width_line, column), excerpt(name),
                                           earlier->second + 1),
                               "give each column its own name");
        }
        return {};
    }

    // Beyond the last column there may be empty cells, and remarks under an empty cell of the header.
    bool fits(const Row& row) const {
        for (std::size_t column = layout_.width; column < row.cells.size(); ++column)
            if (!row.cells[column].is_empty() &&
                (column >= layout_.names.size() || !row.cells[column].is_text()))
                return false;
        return row.cells.size() >= layout_.width;
    }

    std::unexpected<Diagnostic> ragged(const Row& row) const {
        const bool is_short = row.cells.size() < layout_.width;
        const std::size_t count = is_short ? row.cells.size() : row.used();
        std::string help = "write NA for a missing value, and start a line that is not data with `#`";
        if (!is_short && layout_.body.separator() == ',')
            help = "a comma inside a number splits it in two: write 1234.5, not 1,234.5 or 1234,5";
        return refusal(fmt::format("{}: this row has {}, but {}line {} has {}",
                                   place_in_text(name_, row.line, std::min(count, layout_.width)),
                                   entries(count), has_header() ? "the header on " : "", layout_.width_line,
                                   layout_.width),
                       help);
    }

    // A spreadsheet's last rows often sum up the others, as in Mean, SD, Min and Max.
    Result<void> check_not_total(const std::optional<Summary>& last) const {
        constexpr std::size_t most_summaries = 5;
        if (!last || !(last->row + 1 == lines_->rows() ||
                       (last->row >= 2 && last->row + most_summaries >= lines_->rows())))
            return {};
        return refusal(fmt::format("{}: the row \"{}\" looks like a summary of the rows above, not like data",
                                   place_in_text(name_, lines_->line_of(last->row), 0), excerpt(last->label)),
                       "remove the row, or start it with `#`");
    }

    Result<void> read_rows() {
        Row row;
        std::optional<Summary> last_summary;
        std::size_t gaps = 0;
        std::size_t first_gap = 0;
        while (layout_.body.next(row)) {
            if (!fits(row))
                return ragged(row);
            const Cell& first = row.cells.front();
            if (first.is_text() && names_a_summary(first.text))
                last_summary = {lines_->rows(), first.text};
            if (layout_.width == 1 && first.decimal_comma && !first.quoted && !has_header())
                return refusal(fmt::format("{}: \"{}\" is ambiguous: it may be one number or two",
                                           place_in_text(name_, row.line, 0), excerpt(first.text)),
                               "write a decimal point, or put the column's name above it");
            if (row.empty_rows_above > 0 && (lines_->rows() > 0 || has_header()) && gaps++ == 0)
                first_gap = row.line - row.empty_rows_above;
            lines_->add(row.line);
            for (std::size_t column = 0; column < layout_.width; ++column)
                series_[has_header() ? column : 0].add(row.cells[column]);
        }
        if (layout_.body.stopped_at_open_quote())
            return refusal(place_in_text(name_, row.line, row.cells.size() - 1) +
                           ": this quote is never closed");
        if (lines_->rows() == 0)
            return refusal(name_ + " has no rows of data");
        // Where every line is followed by an empty one, that is only spacing.
        if (layout_.width == 1 && gaps > 0 && (gaps == 1 || gaps + 1 < lines_->rows()))
            return refusal(place_in_text(name_, first_gap, 0) +
                               ": in a single column, an empty line may be a missing value or only a gap",
                           "write NA for a missing value, or remove the line");
        return check_not_total(last_summary);
    }

    static Data data_of(Series& series, Shape shape, DecimalEvidence evidence,
                        std::function<std::string(std::size_t)> place) {
        if (const auto bad = series.first_bad_entry(evidence))
            return {Unreadable{place(bad->index) + ": " + bad->cause}};
        return {Numbers{{shape, std::move(series.values)}, std::move(place)}};
    }

    Data table(DecimalEvidence evidence) {
        Table table;
        for (std::size_t column = 0; column < layout_.width; ++column) {
            const std::string& name = layout_.names[column];
            if (name.empty())
                continue;
            const auto place = [file = name_, lines = lines_, shown = excerpt(name)](std::size_t row) {
                return fmt::format("{}, line {}, column \"{}\"", file, lines->line_of(row), shown);
            };
            table.entries.emplace_back(
                name, std::make_shared<const Data>(
                          data_of(series_[column], Shape::vector(lines_->rows()), evidence, place)));
        }
        return {std::move(table)};
    }

    Data matrix(DecimalEvidence evidence) {
        const std::size_t rows = lines_->rows();
        const std::size_t width = layout_.width;
        const Shape shape =
            rows == 1 || width == 1 ? Shape::vector(rows * width) : Shape::matrix(rows, width);
        return data_of(series_.front(), shape, evidence,
                       [file = name_, lines = lines_, width](std::size_t index) {
                           return place_in_text(file, lines->line_of(index / width), index % width);
                       });
    }

    std::string name_;
    Layout layout_;
    std::vector<Series> series_;
    std::shared_ptr<RowLines> lines_ =
        std::make_shared<RowLines>(); // outlives the reader, in each entry's place
};

} // namespace

Result<Data> read_text(std::string_view bytes, const std::string& name) {
    return text_in(bytes, name).and_then([&](std::string_view text) {
        return TextReader(text, name).read();
    });
}

} // namespace bip::formats
