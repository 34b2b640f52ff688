#include "runtime/operators/runs.hpp"

#include "runtime/operators/columns.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <numeric>

// Without AVX four doubles are returned in memory, which matters only between builds with different flags.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace bip {
namespace {

constexpr std::size_t run_length = 4;

using Four [[gnu::vector_size(run_length * sizeof(double))]] = double;

// Calls use(column, first row of the entry's run, whether that run is new, row, value) for each entry.
void for_each_entry(const Sparse& matrix, const auto& use) {
    std::vector<std::size_t> ends(matrix.columns); // of each column's last run
    for (std::size_t row = 0; row < matrix.rows(); ++row)
        for (std::size_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
            std::size_t& end = ends[matrix.places[at]];
            const bool is_new = row >= end;
            end = is_new ? std::min(row + run_length, matrix.rows()) : end;
            use(matrix.places[at], end - run_length, is_new, row, matrix.values[at]);
        }
}

// Reading the matrix is most of the work, so its entries are floats if that loses nothing. Sums are doubles.
template <typename Entry>
class RunOperator final : public Operator {
public:
    RunOperator(const Sparse& matrix, std::vector<std::size_t> starts)
        : Operator(matrix.rows(), matrix.columns), starts_(std::move(starts)), runs_(starts_.back()) {
        std::vector<std::size_t> ends = starts_;
        for_each_entry(
            matrix, [&](std::size_t column, std::size_t first, bool is_new, std::size_t row, double value) {
                ends[column] += is_new ? 1 : 0;
                Run& run = runs_[ends[column] - 1];
                run.first = static_cast<std::uint32_t>(first);
                run.entries[row - first] += static_cast<Entry>(value);
            });
    }

    double cost() const override { return static_cast<double>(2 * runs_.size() + 4 * columns()); }

    std::optional<Sparse> entries() const override {
        Sparse by_columns{rows()};
        for (std::size_t column = 0; column < columns(); ++column) {
            for (const Run& run : runs_of(column))
                for (std::size_t k = 0; k < run_length; ++k)
                    if (run.entries[k] != 0)
                        by_columns.add(run.first + k, run.entries[k]);
            by_columns.end_row();
        }
        return transposed(by_columns);
    }

private:
    struct Run {
        std::uint32_t first = 0;
        std::array<Entry, run_length> entries{};

        Four widened() const {
            using Own [[gnu::vector_size(run_length * sizeof(Entry))]] = Entry;
            Own own;
            std::memcpy(&own, entries.data(), sizeof own);
            return __builtin_convertvector(own, Four);
        }
        Four rows_of(const double* vector) const {
            Four four;
            std::memcpy(&four, vector + first, sizeof four);
            return four;
        }
    };

    std::span<const Run> runs_of(std::size_t column) const {
        return {runs_.data() + starts_[column], runs_.data() + starts_[column + 1]};
    }

    // A few columns serve all the vectors while they are in the cache.
    void for_each_column(std::size_t count, const auto& use) const {
        constexpr std::size_t tile = 64;
        for (std::size_t first = 0; first < columns(); first += tile)
            for (std::size_t vector = 0; vector < count; ++vector)
                for (std::size_t column = first; column < std::min(first + tile, columns()); ++column)
                    use(runs_of(column), vector * columns() + column, vector * rows());
    }

    // Four vectors, side by side. Their sums lie on whole registers, which the overlapping runs of one do
    // not.
    void apply_to_four(std::span<const double> in, std::span<double> out) const {
        std::vector<Four> sums(rows());
        for (std::size_t column = 0; column < columns(); ++column) {
            const double* const own = &in[column];
            const Four values{own[0], own[columns()], own[2 * columns()], own[3 * columns()]};
            for (const Run& run : runs_of(column)) {
                Four* const first = &sums[run.first];
                for (std::size_t k = 0; k < run_length; ++k)
                    first[k] += static_cast<double>(run.entries[k]) * values;
            }
        }
        for (std::size_t vector = 0; vector < 4; ++vector)
            for (std::size_t row = 0; row < rows(); ++row)
                out[vector * rows() + row] = sums[row][vector];
    }

    void apply_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        for (; count >= 4; count -= 4, in = in.subspan(4 * columns()), out = out.subspan(4 * rows()))
            apply_to_four(in, out);
        std::ranges::fill(out, 0);
        for_each_column(count, [&](std::span<const Run> runs, std::size_t place, std::size_t first_row) {
            const double value = in[place];
            double* const sums = out.data() + first_row;
            for (const Run& run : runs) {
                const Four sum = run.rows_of(sums) + value * run.widened();
                std::memcpy(sums + run.first, &sum, sizeof sum);
            }
        });
    }

    void adjoint_each(std::span<const double> in, std::span<double> out, std::size_t count) const override {
        for_each_column(count, [&](std::span<const Run> runs, std::size_t place, std::size_t first_row) {
            std::array<Four, 2> sums{}; // two hide the latency of addition
            for (const Run& run : runs)
                sums = {sums[1], sums[0] + run.widened() * run.rows_of(in.data() + first_row)};
            const Four sum = sums[0] + sums[1];
            out[place] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
        });
    }

    std::vector<std::size_t> starts_; // of each column's runs, then the end
    std::vector<Run> runs_;
};

} // namespace

OperatorRef run_operator(const Sparse& matrix) {
    constexpr std::size_t fewest_entries = 1U << 17U;
    const std::size_t entries = matrix.values.size();
    if (entries < fewest_entries || entries < 4 * std::max(matrix.rows(), matrix.columns) ||
        matrix.rows() < run_length || matrix.rows() > std::numeric_limits<std::uint32_t>::max())
        return nullptr;
    std::vector<std::size_t> starts(matrix.columns + 1);
    std::vector<std::size_t> last_rows(matrix.columns, -1);
    bool fits_floats = true; // entries in one place add up, which a float would round
    for_each_entry(matrix, [&](std::size_t column, std::size_t, bool is_new, std::size_t row, double value) {
        starts[column + 1] += is_new ? 1 : 0;
        fits_floats =
            fits_floats && static_cast<float>(value) == value && std::exchange(last_rows[column], row) != row;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (run_length * starts.back() > 2 * entries)
        return nullptr;
    if (fits_floats)
        return std::make_shared<RunOperator<float>>(matrix, std::move(starts));
    return std::make_shared<RunOperator<double>>(matrix, std::move(starts));
}

} // namespace bip
