#include "runtime/data/layout.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace bip::formats {
namespace {

constexpr std::size_t sampled_rows = 400;
constexpr std::size_t sampled_bytes = 1 << 18;
constexpr std::size_t fewest_sampled_rows = 8;

bool has_number(const Row& row) {
    return std::ranges::any_of(row.cells, &Cell::is_number);
}

bool has_text(const Row& row) {
    return std::ranges::any_of(row.cells, &Cell::is_text);
}

// The first rows, as one separator splits them.
struct Sample {
    std::vector<Row> rows;
    std::vector<RowReader> readers; // one before each row, and one after the last
    std::size_t width = 0;          // the commonest count of cells in rows that hold a number
    std::vector<bool> numeric;      // for each column: is it mostly not text?

    // Titles and headers lie above these.
    std::span<const Row> later_rows() const { return std::span(rows).subspan(rows.size() / 2); }

    bool has_text_over_numbers(const Row& row) const {
        for (std::size_t column = 0; column < std::min(width, row.cells.size()); ++column)
            if (numeric[column] && row.cells[column].is_text())
                return true;
        return false;
    }
};

void measure_columns(Sample& sample) {
    std::map<std::size_t, std::size_t> rows_by_width;
    const bool any_number = std::ranges::any_of(sample.rows, has_number);
    for (const Row& row : sample.rows)
        if (!any_number || has_number(row))
            ++rows_by_width[row.cells.size()];
    std::size_t most = 0;
    for (const auto& [width, rows] : rows_by_width)
        if (rows >= most)
            std::tie(sample.width, most) = std::pair(width, rows);

    std::vector<int> lead(sample.width); // of numbers over text
    for (const Row& row : sample.later_rows())
        for (auto [cell, count] : std::views::zip(row.cells, lead))
            count += static_cast<int>(cell.is_number()) - static_cast<int>(cell.is_text());
    for (const int count : lead)
        sample.numeric.push_back(count >= 0);
}

Sample sample_of(std::string_view text, char separator) {
    RowReader reader(text, separator);
    Sample sample{.readers = {reader}};
    for (Row row; sample.rows.size() < sampled_rows && reader.next(row); row = {}) {
        sample.rows.push_back(std::move(row));
        sample.readers.push_back(reader);
        if (sample.rows.size() >= fewest_sampled_rows && text.size() - reader.bytes_left() > sampled_bytes)
            break;
    }
    measure_columns(sample);
    return sample;
}

// 0 if the separator does not split the rows; more, the more of them it splits into numbers alone.
std::size_t merit_of(const Sample& sample) {
    if (sample.width < 2)
        return 0;
    const auto clean = std::ranges::count_if(sample.later_rows(), [&](const Row& row) {
        return row.cells.size() == sample.width && !has_text(row);
    });
    return (std::ranges::any_of(sample.later_rows(), has_number) ? 2 : 1) + static_cast<std::size_t>(clean);
}

// One name over rows like `1,5` is one column with decimal commas.
bool is_named_column(const Sample& whole_lines) {
    const auto first = std::ranges::find_if(whole_lines.rows, has_number);
    return first != whole_lines.rows.begin() && first != whole_lines.rows.end() &&
           (!std::prev(first)->cells.front().text.contains(',') || std::prev(first)->cells.front().quoted) &&
           has_text(*std::prev(first)) && std::none_of(first, whole_lines.rows.end(), has_text);
}

Sample best_sample(std::string_view text) {
    Sample best = sample_of(text, no_separator);
    if (is_named_column(best))
        return best;
    std::size_t best_merit = 0;
    for (const char separator : {'\t', ';', '|', ',', any_blanks}) {
        Sample sample = sample_of(text, separator);
        if (const std::size_t merit = merit_of(sample); merit > best_merit) {
            best_merit = merit;
            best = std::move(sample);
        }
    }
    return best;
}

// Text that could be a name, unlike `-`, `#REF!`, `12 000` or `about 1.5`.
bool is_word(const Cell& cell) {
    const std::string_view last = cell.text.substr(cell.text.rfind(' ') + 1);
    return cell.is_text() && cell.text != "-" && !starts_like_a_number(cell.text) &&
           !starts_with_error_value(cell.text) && !(last.contains('.') && cell_of(last).is_number());
}

bool is_unit(const Cell& cell) {
    static constexpr std::string_view common =
        " - % a.u. counts s ms us µs ns min h m km cm mm um µm nm g kg mg V mV A mA K degC "
        "°C Pa kPa MPa bar Hz kHz MHz N J W dB deg ° rad ";
    const std::string_view text = cell.text.substr(0, cell.text.find_first_of("/^"));
    return cell.is_empty() || (cell.is_text() && (text.starts_with('(') || text.starts_with('[') ||
                                                  common.contains(' ' + std::string(text) + ' ')));
}

// A row such as `s,mV` under one that has a name for each of its cells.
bool gives_units(const Row& row, const Row& above) {
    return has_text(row) && std::ranges::all_of(row.cells, is_unit) && row.line == above.line + 1 &&
           above.used() >= row.used() && !has_number(above) &&
           (row.used() > 1 || row.cells.front().text.find_first_of("-([") == 0);
}

// Whether the cells count up by one from `first`.
bool count_up(std::ranges::range auto&& cells, double first) {
    return std::ranges::all_of(cells, [&](const Cell& cell) { return cell.value == first++; });
}

bool first_column_counts_rows(std::span<const Row> rows) {
    auto cells = rows | std::views::transform([](const Row& row) { return row.cells.front(); });
    return !rows.empty() && (count_up(cells, 0) || count_up(cells, 1));
}

// pandas heads an unnamed matrix with `,0,1,2`, and may have other numbers for names.
bool has_numbered_header(std::span<const Row> rows) {
    if (rows.size() < 2 || rows[0].used() < 2 || !rows[0].cells.front().is_empty() ||
        !first_column_counts_rows(rows.subspan(1)))
        return false;
    const std::span names = std::span(rows[0].cells).subspan(1);
    return count_up(names, 0) || (rows.size() > 2 && rows[1].cells.front().value == 0 &&
                                  std::ranges::all_of(names, &Cell::is_number));
}

// The rows above the data: [0, header) are titles, and the data start at `body`.
struct Top {
    std::optional<std::size_t> header;
    std::size_t body = 0;
};

Top top_of(const Sample& sample) {
    const std::vector<Row>& rows = sample.rows;
    if (has_numbered_header(rows))
        return {0, 1};
    const auto is_data = [&](const Row& row) {
        return row.cells.size() >= sample.width && has_number(row) && !sample.has_text_over_numbers(row);
    };
    const auto is_header = [&](const Row& row) {
        return !has_number(row) && sample.has_text_over_numbers(row) &&
               (row.used() > 1 || sample.width == 1) &&
               2 * std::ranges::count_if(row.cells, is_word) >=
                   std::ranges::count_if(row.cells, &Cell::is_text);
    };
    for (auto at = static_cast<std::size_t>(std::ranges::find_if(rows, is_data) - rows.begin()); at-- > 0;) {
        if (at > 0 && gives_units(rows[at], rows[at - 1]) && is_header(rows[at - 1]))
            return {at - 1, at + 1};
        if (is_header(rows[at]))
            return {at, at + 1};
    }

    // What is left: titles of one cell, then data, or a header that has numbers among its names or only one
    // name.
    const auto is_title = [&](const Row& row) { return row.used() == 1 && is_word(row.cells.front()); };
    const auto first = static_cast<std::size_t>(std::ranges::find_if_not(rows, is_title) - rows.begin());
    if (first == rows.size())
        return {0, 1};
    const Row& row = rows[first];
    if (is_word(row.cells.front()) && (sample.numeric.front() || !has_number(row)))
        return {first, first + 1};
    const bool one_column =
        std::ranges::all_of(sample.later_rows(), [](const Row& r) { return r.used() == 1; });
    if (first > 0 && (one_column || rows[first - 1].cells.front().quoted) && sample.width <= 2)
        return {first - 1, first};
    return {std::nullopt, first};
}

std::vector<std::string> names_in(const Row& header) {
    std::vector<std::string> names;
    for (const Cell& cell : header.cells) {
        std::string& name = names.emplace_back(cell.text);
        for (std::size_t at = 0; cell.quoted && (at = name.find("\"\"", at)) != std::string::npos; ++at)
            name.erase(at, 1);
    }
    return names;
}

// R leaves the column of row names out of the header. Between commas, a surplus number may be a decimal part.
bool has_row_names(const Row& header, std::span<const Row> body, char separator) {
    const auto one_more = [&](const Row& row) { return row.cells.size() == header.cells.size() + 1; };
    const auto quoted = [](const Row& row) { return row.cells.front().quoted; };
    const auto labelled = [](const Row& row) { return row.cells.front().is_text(); };
    if (body.empty() || !one_more(body.front()) ||
        std::ranges::none_of(body, [&](const Row& row) { return row.used() > header.cells.size(); }))
        return false;
    return std::ranges::all_of(body, quoted) ||
           (separator != ',' && (std::ranges::all_of(body, labelled) || first_column_counts_rows(body)));
}

// NumPy writes the header as a comment, whose names need not be separated as the numbers are.
std::vector<std::string> names_in_comment(std::string_view comment, std::size_t width, char separator) {
    for (const char candidate : {separator == no_separator ? any_blanks : separator, ',', any_blanks}) {
        Row row;
        if (RowReader(comment, candidate).next(row) && row.used() == width && !has_number(row) &&
            row.cells.back().text.find_first_of("#-=*") != 0)
            return names_in(row);
    }
    return {};
}

} // namespace

Layout layout_of(std::string_view text) {
    const Sample sample = best_sample(text);
    if (sample.rows.empty())
        return {sample.readers.front()};
    const Top top = top_of(sample);
    const std::span<const Row> body = std::span(sample.rows).subspan(top.body);
    Layout layout{sample.readers[top.body]};
    const std::size_t bytes_seen = layout.body.bytes_left() - sample.readers.back().bytes_left();
    for (const Row& row : body)
        layout.likely_entries += row.cells.size();
    layout.likely_entries *= 1 + layout.body.bytes_left() / std::max(bytes_seen, 1UZ);
    if (top.header) {
        const Row& header = sample.rows[*top.header];
        layout.names = names_in(header);
        layout.width = header.used();
        layout.width_line = header.line;
        if (has_row_names(header, body, layout.body.separator())) {
            layout.names.emplace(layout.names.begin());
            ++layout.width;
        }
        return layout;
    }
    for (const Row& row : body)
        if (row.cells.size() == sample.width && row.used() > layout.width)
            std::tie(layout.width, layout.width_line) = std::pair(row.used(), row.line);
    layout.width = std::max(layout.width, 1UZ);
    layout.names = names_in_comment(body.front().comment_above, layout.width, layout.body.separator());
    if (!layout.names.empty())
        layout.width_line = body.front().line - body.front().empty_rows_above - 1;
    return layout;
}

} // namespace bip::formats
