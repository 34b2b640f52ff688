#include "runtime/sketch/curves.hpp"

#include "runtime/kernels/target.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <experimental/simd>

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

using Lanes = std::experimental::native_simd<double>;

// Batcher's merge exchange (Knuth, 5.2.2 M). Its comparisons do not depend on the values, so it sorts a
// column in each lane, without a branch.
void sort_lanes(std::span<Lanes> rows) {
    const std::size_t half = std::bit_ceil(rows.size()) / 2;
    for (std::size_t run = half; run > 0; run /= 2) {
        std::size_t distance = run;
        for (std::size_t start = 0, reach = half; reach >= run; start = run, reach /= 2) {
            for (std::size_t i = start; i + distance < rows.size();
                 i += ((i + 1) & run) == start ? 1 : run + 1) {
                const Lanes least = min(rows[i], rows[i + distance]);
                rows[i + distance] = max(rows[i], rows[i + distance]);
                rows[i] = least;
            }
            distance = reach - run;
            if (reach == run)
                break;
        }
    }
}

// From a matrix of `rows` rows to the transpose of one of `wanted` rows. Places are counted in whole parts of
// both.
std::vector<double> averaged_and_turned(std::span<const double> values, std::size_t rows,
                                        std::size_t wanted) {
    const std::size_t columns = values.size() / rows;
    std::vector<double> result(columns * wanted);
    for (std::size_t from = 0; from < rows * wanted;) {
        const std::size_t row = from / wanted;
        const std::size_t target = from / rows;
        const std::size_t to = std::min((row + 1) * wanted, (target + 1) * rows);
        const double share = static_cast<double>(to - from) / static_cast<double>(rows);
        for (std::size_t j = 0; j < columns; ++j)
            result[j * wanted + target] += share * values[row * columns + j];
        from = to;
    }
    return result;
}

} // namespace

Places Places::indexes(std::size_t count) {
    Places places{.x = std::vector<double>(count), .label = "index"};
    std::ranges::iota(places.x, 1);
    return places;
}

Places saved_places(const Variable& variable) {
    if (variable.axes.empty() || variable.axes.front().name.empty())
        return Places::indexes(variable.size());
    const auto& [x_name, xs] = variable.axes.front();
    if (variable.axes.size() == 1)
        return {Places::Kind::points, xs, x_name};
    const auto& [y_name, ys] = variable.axes.back();
    return {Places::Kind::pixels, edges_around(xs), x_name, edges_around(ys), y_name, true};
}

std::vector<double> edges_around(std::span<const double> middles) {
    const double half = middles.size() == 1 ? 0.5
                                            : (middles.back() - middles.front()) /
                                                  static_cast<double>(2 * middles.size() - 2);
    std::vector<double> edges{middles.front() - half};
    for (std::size_t i = 1; i < middles.size(); ++i)
        edges.push_back(std::midpoint(middles[i - 1], middles[i]));
    edges.push_back(middles.back() + half);
    return edges;
}

std::vector<double> resampled(std::span<const double> image, std::size_t own_x, std::size_t along_x,
                              std::size_t along_y) {
    return averaged_and_turned(averaged_and_turned(image, own_x, along_x), image.size() / own_x, along_y);
}

Band band_of(MatrixView draws) {
    Band band;
    if (draws.rows == 0)
        return band;
    std::vector<Lanes> rows(draws.rows);
    std::vector<double> sorted(draws.rows);
    for (std::size_t first = 0; first < draws.columns; first += Lanes::size()) {
        const std::size_t width = std::min(Lanes::size(), draws.columns - first);
        Lanes gaps = 0;
        for (std::size_t row = 0; row < draws.rows; ++row) {
            Lanes values([&](std::size_t lane) { return draws(row, first + std::min(lane, width - 1)); });
            where(isnan(values), gaps) += 1;
            where(isnan(values), values) = std::numeric_limits<double>::infinity();
            rows[row] = values;
        }
        sort_lanes(rows);
        for (std::size_t lane = 0; lane < width; ++lane) {
            sorted.resize(draws.rows - static_cast<std::size_t>(gaps[lane]));
            for (std::size_t row = 0; row < sorted.size(); ++row)
                sorted[row] = rows[row][lane];
            for (const auto& [level, values] : {std::pair{0.05, &band.q05},
                                                {0.25, &band.q25},
                                                {0.5, &band.q50},
                                                {0.75, &band.q75},
                                                {0.95, &band.q95}})
                values->push_back(sorted.empty() ? EntrySummary::none : quantile(sorted, level));
        }
    }
    return band;
}

Spread spread_of(Places places, MatrixView draws, std::size_t shown) {
    Spread spread{std::move(places), band_of(draws)};
    for (std::size_t row = 0; row < std::min(shown, draws.rows); ++row) {
        std::vector<double>& values = spread.draws.emplace_back(draws.columns);
        for (std::size_t column = 0; column < draws.columns; ++column)
            values[column] = draws(row, column);
    }
    return spread;
}

} // namespace bip
