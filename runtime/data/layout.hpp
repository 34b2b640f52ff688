// Works out from a text file's first rows how it is laid out: its separator, its header and where its data
// start.
#pragma once

#include "runtime/data/rows.hpp"

namespace bip::formats {

struct Layout {
    RowReader body;                 // at the first row of data
    std::vector<std::string> names; // none without a header; empty for a column of row names
    std::size_t width = 0;          // the entries that each row must have
    std::size_t width_line = 0;     // the header, or a row, that shows this width
    std::size_t likely_entries = 0; // in the whole file, erring on the high side
};

Layout layout_of(std::string_view text);

} // namespace bip::formats
