// The numbers behind a picture of a field or a vector: places, values there, and quantiles of many draws.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bip {

struct Places {
    enum class Kind {
        entries, // separate values, such as a vector's
        points,  // values of a function, to be joined by lines
        cells,   // a value on each cell: `x` holds their edges, and so one number more
        pixels,  // a value on each pair of equal cells, whose edges are `x` and `y`; y runs fastest
    };

    Kind kind = Kind::entries;
    std::vector<double> x; // rising, unless they are the places of data
    std::string label;     // of the axis
    std::vector<double> y; // these three are only for pixels
    std::string y_label;
    bool is_to_scale = false; // whether a unit is as long on both axes

    // 1, 2, and so on.
    static Places indexes(std::size_t count);

    bool is_image() const { return kind == Kind::pixels; }
    std::size_t size() const {
        return is_image() ? (x.size() - 1) * (y.size() - 1)
                          : x.size() - (kind == Kind::cells && !x.empty() ? 1 : 0);
    }
};

struct Variable;

// Where a saved variable's entries lie: on a field's grid, or else at their flat indexes.
Places saved_places(const Variable& variable);

// Of the cells that have these middles, which rise.
std::vector<double> edges_around(std::span<const double> middles);

struct Curve {
    Places places;
    std::vector<double> values;
};

// The averages of an image, which has `own_x` pixels along x, over other pixels of the same rectangle.
std::vector<double> resampled(std::span<const double> image, std::size_t own_x, std::size_t along_x,
                              std::size_t along_y);

// Quantiles at each place; all are empty if there are no draws.
struct Band {
    std::vector<double> q05;
    std::vector<double> q25;
    std::vector<double> q50;
    std::vector<double> q75;
    std::vector<double> q95;
};

// `draws` has a row for each draw. A column's quantiles are of its values that are not NaN.
Band band_of(MatrixView draws);

// What is drawn of a random field or vector.
struct Spread {
    Places places;
    Band band;
    std::vector<std::vector<double>> draws; // a few
    std::optional<Curve> truth;
};

// It keeps the first `shown` draws.
Spread spread_of(Places places, MatrixView draws, std::size_t shown = 4);

// Observed values beside what a model predicts for them. Either band may be empty.
struct Fit {
    std::string name;
    Places places; // in the data's order
    std::vector<double> data;
    Band prediction; // without noise
    Band new_data;   // with noise

    const std::vector<double>& median() const {
        return prediction.q50.empty() ? new_data.q50 : prediction.q50;
    }
};

} // namespace bip
