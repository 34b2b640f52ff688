// Gathers the cells of a column, or of a whole matrix, and judges whether they are all numbers beyond doubt.
#pragma once

#include "runtime/data/cell.hpp"

namespace bip::formats {

// What the numbers of a file show about its decimal mark.
struct DecimalEvidence {
    bool points = false;     // some point cannot set off thousands
    bool commas = false;     // nor can some comma
    bool semicolons = false; // between the cells: the custom where commas are decimal
};

struct BadEntry {
    std::size_t index = 0;
    std::string cause;
};

class Series {
public:
    std::vector<double> values;

    void add(const Cell& cell) {
        if (cell.kind != Cell::Kind::number || cell.decimal_comma || !point_.certain)
            inspect(cell);
        if (!bad_)
            values.push_back(cell.value);
    }
    void add_to(DecimalEvidence& evidence) const;
    std::optional<BadEntry> first_bad_entry(DecimalEvidence evidence) const;

private:
    // The use of one decimal mark.
    struct Mark {
        bool seen = false;
        std::size_t first_index = 0;
        std::string_view first_text;
        bool certain = false; // some number's mark cannot set off thousands
    };

    void inspect(const Cell& cell);
    void note(Mark& mark, std::string_view text) const;

    Mark point_;
    Mark comma_;
    std::optional<BadEntry> bad_;
};

} // namespace bip::formats
