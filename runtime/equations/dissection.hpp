// The plan of a sparse LDLᵀ factor on a lattice: nested dissection, with a dense front for each
// separator. Four vector lanes each see the grid in a mirror image, and eliminate their own first quadrant.
// So all arithmetic is on whole vectors, however small the front. The two last separators join the lanes.
#pragma once

#include "runtime/equations/lattice.hpp"
#include "runtime/operators/matrix.hpp"

#include <cstdint>

namespace bip {

// Lane ℓ is mirrored in x if ℓ & 1, and in y if ℓ & 2.
using LaneIndexes = std::array<std::uint32_t, 4>;

// A front is a lower triangle, stored column by column. Entry (row, column) is at column_base(…) + row.
constexpr std::size_t column_base(std::size_t column, std::size_t size) {
    return column * (2 * size - column - 1) / 2;
}

struct Dissection {
    // The four numbers at `sources` belong at `place`.
    struct Entry {
        std::uint32_t place;
        LaneIndexes sources;
    };

    // A cell's matrix, which is multiplied by the four numbers at `sources`.
    struct Cell {
        LaneIndexes sources;
        std::vector<std::uint32_t> places;
        std::vector<double> weights;
    };

    // What is left of an earlier front, once its pivots are eliminated.
    struct Child {
        std::size_t front;
        unsigned mirror = 0;             // the bit of the lane from which it is taken
        std::vector<std::uint32_t> rows; // of that remainder, as this front's lanes see them
        std::vector<std::uint32_t> places;
    };

    // Rows are numbered in the order of elimination. Places are in one array: all the pivots' columns, and
    // then the remainders, whose room is used again.
    struct Front {
        std::vector<std::uint32_t> rows; // the pivots first
        std::size_t pivots = 0;
        std::size_t panel = 0;     // the place of its first entry
        std::size_t remainder = 0; // likewise, after the pivots' columns
        std::vector<Child> children;
        std::vector<Entry> matrix; // of links
        std::vector<Cell> cells;
        std::vector<Entry> nodes; // of its pivots

        std::size_t panel_size() const { return column_base(pivots, rows.size()) + pivots; }
        std::size_t remainder_size() const { return (rows.size() - pivots) * (rows.size() - pivots + 1) / 2; }
    };

    std::vector<Front> fronts;                // children first
    std::vector<std::array<bool, 4>> is_free; // for each row and lane
    std::size_t factor_size = 0;
    std::size_t room = 0;
    double cost = 0;
};

// With no `rim_matrix`, the matrix is that of a Network's links: its sources are the conductances, followed
// by minus the diagonal. Otherwise it is the sum of that matrix over the cells, each times its own source.
Dissection dissected(const Lattice& lattice, const Matrix& rim_matrix = {});

} // namespace bip
