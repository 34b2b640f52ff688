#include "cli/report/table.hpp"

#include "cli/plot/text.hpp"

#include <algorithm>

namespace bip {

std::string aligned(const TextTable& rows) {
    std::vector<std::size_t> widths;
    for (const std::vector<std::string>& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], plot::columns_of(row[column]));
    }
    std::string text;
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - plot::columns_of(row[column]), ' ');
            text += "  " + (column == 0 ? row[column] + padding : padding + row[column]);
        }
        text.resize(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace bip
