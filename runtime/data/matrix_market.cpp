// The Matrix Market format: a banner, the sizes, then entries by their places or column by column.
#include "grammar/characters.hpp"
#include "runtime/data/arrays.hpp"
#include "runtime/data/cell.hpp"
#include "runtime/data/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace bip::formats {
namespace {

bool is_space(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

// After the first fault, it gives zeros.
class Words {
public:
    Words(std::string_view text, const std::string& name) : text_(text), name_(&name) {}

    std::optional<Diagnostic> fault;

    std::string_view next() {
        while (at_ < text_.size() && (is_space(text_[at_]) || (at_ > 0 && text_[at_] == '%')))
            at_ = text_[at_] == '%' ? std::min(text_.find_first_of("\r\n", at_), text_.size()) : at_ + 1;
        const std::size_t begin = at_;
        while (at_ < text_.size() && !is_space(text_[at_]))
            ++at_;
        return text_.substr(begin, at_ - begin);
    }

    double number() {
        const std::string_view word = next();
        double value = 0;
        const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
        if (error == std::errc() && end == word.end())
            return value;
        const Cell cell = cell_of(word);
        if (cell.kind == Cell::Kind::number && !cell.decimal_comma)
            return cell.value;
        if (word.empty())
            fail("the file ends before it has as many entries as its sizes say");
        else
            fail(fmt::format("\"{}\" is {}", excerpt(word),
                             cell.kind == Cell::Kind::too_large ? "too large" : "not a number"));
        return 0;
    }

    std::size_t whole(std::size_t least, std::size_t most, std::string_view role) {
        const double value = number();
        if (value >= static_cast<double>(least) && value <= static_cast<double>(most) &&
            value == std::floor(value))
            return static_cast<std::size_t>(value);
        fail(fmt::format("{} must be a whole number from {} to {}, not {}", role, least, most, value));
        return least;
    }

    void fail(std::string_view cause) {
        if (!fault)
            fault = {fmt::format("{}, line {}: {}", *name_,
                                 std::ranges::count(text_.substr(0, at_), '\n') + 1, cause)};
    }

private:
    std::string_view text_;
    const std::string* name_;
    std::size_t at_ = 0;
};

struct Banner {
    bool by_places = false;
    bool pattern = false;
    double mirror = 0; // what an entry is multiplied by across the diagonal; 0 if both halves are stored
    std::size_t rows = 0;
    std::size_t columns = 0;
};

Data listed_entries(Words& words, const Banner& layout, const std::string& name) {
    const std::size_t count = words.whole(0, limits::entries, "the number of entries");
    std::vector<SparseEntry> entries;
    std::array<bool, 2> halves{};
    for (std::size_t i = 0; i < count && !words.fault; ++i) {
        const std::size_t row = words.whole(1, layout.rows, "a row") - 1;
        const std::size_t column = words.whole(1, layout.columns, "a column") - 1;
        const double value = layout.pattern ? 1 : words.number();
        entries.push_back({row, column, value});
        if (layout.mirror == 0 || row == column)
            continue;
        entries.push_back({column, row, layout.mirror * value});
        halves.at(row > column ? 0 : 1) = true;
        if (halves[0] && halves[1])
            words.fail("the banner says that one triangle is stored, but there are entries in both");
    }
    return sparse_matrix_data(layout.rows, layout.columns, std::move(entries), name);
}

Data all_entries(Words& words, const Banner& layout, const std::string& name) {
    std::vector<double> values;
    for (std::size_t column = 0; column < layout.columns && !words.fault; ++column) {
        for (std::size_t row = 0; row < layout.rows && !words.fault; ++row) {
            if (layout.mirror != 0 && row < column)
                values.push_back(layout.mirror * values[row * layout.rows + column] + 0.0);
            else
                values.push_back(layout.mirror < 0 && row == column ? 0 : words.number());
        }
    }
    return words.fault ? Data{}
                       : array_data(squeezed(layout.rows, layout.columns), std::move(values), true, name);
}

} // namespace

Result<Data> read_matrix_market(std::string_view bytes, const std::string& name) {
    const Result<std::string_view> text = text_in(bytes, name);
    if (!text)
        return std::unexpected(text.error());
    Words words(text->substr(text->find_first_not_of(" \t")), name);
    std::array<std::string, 5> banner;
    for (std::string& word : banner)
        word = lower_case(words.next());
    const auto& [mark, object, format, field, symmetry] = banner;
    if (field == "complex")
        return refusal(complex_numbers(name).reason);
    Banner layout{.by_places = format == "coordinate", .pattern = field == "pattern"};
    if (symmetry == "symmetric" || symmetry == "hermitian" || symmetry == "skew-symmetric")
        layout.mirror = symmetry == "skew-symmetric" ? -1 : 1;
    const bool numbers = field == "real" || field == "double" || field.ends_with("integer");
    if (!mark.ends_with("%matrixmarket") || object != "matrix" ||
        (layout.mirror == 0 && symmetry != "general") ||
        !(layout.by_places ? numbers || layout.pattern : numbers && format == "array"))
        return refusal(name + ", line 1: this is not the banner of a Matrix Market matrix",
                       "start the file with a line such as `%%MatrixMarket matrix coordinate real general`");

    layout.rows = words.whole(1, limits::count, "the number of rows");
    layout.columns = words.whole(1, limits::count, "the number of columns");
    if (layout.mirror != 0 && layout.rows != layout.columns)
        words.fail(fmt::format("a {} matrix must be square", symmetry));
    if (const auto why = Allowance().take(std::array{layout.rows, layout.columns}, name);
        why && !layout.by_places)
        return refusal(why->reason);
    Data data = layout.by_places ? listed_entries(words, layout, name) : all_entries(words, layout, name);
    if (!words.next().empty())
        words.fail("there are more entries than the sizes say");
    if (words.fault)
        return std::unexpected(*std::move(words.fault));
    return data;
}

} // namespace bip::formats
