// The forward map's columns, laid out for adding them to the residuals of four chains at once.
#pragma once

#include "runtime/kernels/sites/lanes.hpp"
#include "runtime/operators/columns.hpp"
#include "runtime/operators/vector_width.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <unordered_map>

#ifdef __AVX__
#include <immintrin.h>
#endif

namespace bip::sites {

// A number for each datum and lane, the lanes running fastest. Three more rows of zeros follow.
using Rows = std::vector<float, CacheAligned<float>>;

// Each column has length 1, and is a list of runs of four consecutive rows, which are 16 floats.
// Columns that are shifted copies of each other, as a convolution's are, share their list.
class Columns {
public:
    static constexpr std::size_t run_length = 4;

    // Returns the length that the column had.
    double append(std::span<const std::uint32_t> places, std::span<const double> values);

    std::size_t size() const { return columns_.size(); }
    std::size_t runs() const { return total_runs_; }
    std::size_t stored_runs() const { return runs_.size(); }

    Quad dot(std::size_t column, const Rows& rows) const {
        return summed(column,
                      [&](Block entries, std::size_t place) { return entries * load(rows.data() + place); });
    }
    Quad dot(std::size_t column, const Rows& weights, const Rows& rows) const {
        return summed(column, [&](Block entries, std::size_t place) {
            return entries * load(weights.data() + place) * load(rows.data() + place);
        });
    }
    Quad squared_length(std::size_t column, const Rows& weights) const {
        return summed(column, [&](Block entries, std::size_t place) {
            return entries * entries * load(weights.data() + place);
        });
    }

    // Σ term(place, factors · entry), over the column's places among the rows, and some whose entry is 0.
    Quad sum_over(std::size_t column, Quad factors, const auto& term) const {
        const Block repeated =
            block_of([&](std::size_t i) { return static_cast<float>(factors[i % lanes]); });
        return summed(column, [&](Block entries, std::size_t place) {
            auto terms = std::bit_cast<std::array<float, width>>(repeated * entries);
#pragma omp simd
            for (std::size_t i = 0; i < width; ++i)
                terms[i] = term(place + i, terms[i]);
            return std::bit_cast<Block>(terms);
        });
    }

    // rows −= factors · column
    void subtract(std::size_t column, Quad factors, Rows& rows) const {
        const Block repeated =
            block_of([&](std::size_t i) { return static_cast<float>(factors[i % lanes]); });
        const Column& own = columns_[column];
        float* const first = rows.data() + lanes * own.first_row;
        for (const Run& run : runs_of(own)) {
            const Blocks entries = spread(run);
            float* const place = first + run.offset;
            for (std::size_t part = 0; part < parts; ++part) {
                const Block block = load(place + part * width) - repeated * entries[part];
                std::memcpy(place + part * width, &block, sizeof block);
            }
        }
    }

private:
    // A run of all the lanes fills `parts` registers.
    static constexpr std::size_t width = pack_bytes / sizeof(float);
    static constexpr std::size_t parts = run_length * lanes / width;
    using Four [[gnu::vector_size(lanes * sizeof(float))]] = float;
    using Block [[gnu::vector_size(width * sizeof(float))]] = float;
    using Blocks = std::array<Block, parts>;

    struct Run {
        std::uint32_t offset = 0; // in floats, from the column's first row
        std::array<float, run_length> entries{};
        bool operator==(const Run&) const = default;
    };
    struct Column {
        std::size_t first_row = 0;
        std::uint32_t first_run = 0;
        std::uint32_t count = 0;
    };

    std::span<const Run> runs_of(const Column& column) const {
        return {runs_.data() + column.first_run, column.count};
    }
    static Block load(const float* place) {
        Block block;
        std::memcpy(&block, place, sizeof block);
        return block;
    }
    static Block block_of(const auto& entry) {
        return [&]<std::size_t... i>(std::index_sequence<i...>) {
            return Block{entry(i)...};
        }(std::make_index_sequence<width>());
    }

    // Each entry in all the lanes of its row.
    static Blocks spread(const Run& run) {
        Four four;
        std::memcpy(&four, run.entries.data(), sizeof four);
#ifdef __AVX512F__
        return {__builtin_shufflevector(four, four, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3)};
#elifdef __AVX__
        // Left to itself, the compiler shuffles across the halves of a register, at twice the cost.
        const __m256 twice = _mm256_set_m128(four, four);
        return {_mm256_permutevar_ps(twice, _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1)),
                _mm256_permutevar_ps(twice, _mm256_setr_epi32(2, 2, 2, 2, 3, 3, 3, 3))};
#else
        return {four[0] - Four{}, four[1] - Four{}, four[2] - Four{}, four[3] - Four{}};
#endif
    }

    // Several sums hide the latency of addition.
    Quad summed(std::size_t column, const auto& term) const {
        const std::size_t first = lanes * columns_[column].first_row;
        const std::span<const Run> runs = runs_of(columns_[column]);
        const auto add = [&](Blocks& sums, const Run& run) {
            const Blocks entries = spread(run);
            for (std::size_t part = 0; part < parts; ++part)
                sums[part] += term(entries[part], first + run.offset + part * width);
        };
        Blocks even{};
        Blocks odd{};
        std::size_t i = 0;
        for (; i + 1 < runs.size(); i += 2) {
            add(even, runs[i]);
            add(odd, runs[i + 1]);
        }
        if (i < runs.size())
            add(even, runs[i]);
        Block all = even[0] + odd[0];
        for (std::size_t part = 1; part < parts; ++part)
            all += even[part] + odd[part];
        const auto rows = std::bit_cast<std::array<Four, width / lanes>>(all);
        return __builtin_convertvector(std::accumulate(rows.begin() + 1, rows.end(), rows[0]), Quad);
    }

    std::vector<Column> columns_;
    std::vector<Run> runs_;
    std::unordered_map<std::size_t, Column> by_hash_; // of their runs
    std::size_t total_runs_ = 0;
};

} // namespace bip::sites
