#include "runtime/fields/blocks.hpp"

#include <algorithm>
#include <functional>

namespace bip {
namespace {

struct RowBlock {
    std::size_t first_row = 0;
    std::size_t rows = 0;
    std::size_t first_column = 0;
    std::size_t columns = 0;
};

// Empty unless each row reads consecutive columns.
std::vector<RowBlock> row_blocks_of(const Sparse& matrix) {
    std::vector<RowBlock> blocks;
    for (std::size_t row = 0; row < matrix.rows(); ++row) {
        const auto places =
            std::span(matrix.places).subspan(matrix.starts[row], matrix.starts[row + 1] - matrix.starts[row]);
        const auto skips = [](std::uint32_t place, std::uint32_t next) { return next != place + 1; };
        if (places.empty() || std::ranges::adjacent_find(places, skips) != places.end())
            return {};
        if (blocks.empty() || blocks.back().first_column != places.front() ||
            blocks.back().columns != places.size())
            blocks.push_back({row, 0, places.front(), places.size()});
        ++blocks.back().rows;
    }
    return blocks;
}

class RowBlocks final : public VectorOperator {
public:
    RowBlocks(const Sparse& matrix, std::vector<RowBlock> blocks)
        : VectorOperator(matrix.rows(), matrix.columns), blocks_(std::move(blocks)) {
        values_.reserve(matrix.values.size());
        for (const RowBlock& block : blocks_)
            for (std::size_t column = 0; column < block.columns; ++column)
                for (std::size_t row = 0; row < block.rows; ++row)
                    values_.push_back(matrix.values[matrix.starts[block.first_row + row] + column]);
    }

    double cost() const override {
        return 2 * dense_cost(values_.size(), 1) + 32 * static_cast<double>(blocks_.size());
    }

    std::optional<Sparse> entries() const override {
        Sparse matrix{columns()};
        for_each_block([&](const RowBlock& block, MatrixView view) {
            for (std::size_t row = 0; row < block.rows; ++row) {
                for (std::size_t column = 0; column < block.columns; ++column)
                    matrix.add(block.first_column + column, view(row, column));
                matrix.end_row();
            }
        });
        return matrix;
    }

    void write_rows(std::size_t first, std::span<double> out) const override {
        const std::size_t end = first + out.size() / columns();
        for_each_block([&](const RowBlock& block, MatrixView view) {
            for (std::size_t row = std::max(first, block.first_row);
                 row < std::min(end, block.first_row + block.rows); ++row)
                for (std::size_t column = 0; column < block.columns; ++column)
                    out[(row - first) * columns() + block.first_column + column] =
                        view(row - block.first_row, column);
        });
    }

private:
    void for_each_block(const std::function<void(const RowBlock&, MatrixView)>& use) const {
        const double* values = values_.data();
        for (const RowBlock& block : blocks_) {
            use(block, {values, block.rows, block.columns, block.rows, true});
            values += block.rows * block.columns;
        }
    }

    void add_applied(std::span<const double> in, std::span<double> out) const override {
        for_each_block([&](const RowBlock& block, MatrixView view) {
            add_product(out.subspan(block.first_row), view, in.subspan(block.first_column));
        });
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        for_each_block([&](const RowBlock& block, MatrixView view) {
            add_product(out.subspan(block.first_column), view.transposed(), in.subspan(block.first_row));
        });
    }

    std::vector<RowBlock> blocks_;
    Buffer values_; // of each block, column by column
};

} // namespace

OperatorRef pieces_operator(Sparse matrix) {
    constexpr std::size_t fewest_blocks = 4;
    constexpr std::size_t fewest_entries = 64; // of a block, on average
    std::vector<RowBlock> blocks = row_blocks_of(matrix);
    if (blocks.size() < fewest_blocks || matrix.values.size() < fewest_entries * blocks.size() ||
        matrix.values.size() < 4 * matrix.rows() || 2 * matrix.values.size() > matrix.rows() * matrix.columns)
        return sparse_operator(std::move(matrix));
    return std::make_shared<RowBlocks>(matrix, std::move(blocks));
}

} // namespace bip
