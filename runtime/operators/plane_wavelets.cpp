#include "runtime/operators/plane_wavelets.hpp"

#include "runtime/operators/columns.hpp"
#include "runtime/operators/kronecker.hpp"

#include <bit>

namespace bip {
namespace {

// From `count` weights of φ, then as many of ψ, to the weights of φ at the next level.
OperatorRef refinement(std::span<const double> mask, std::size_t count) {
    Sparse matrix{2 * count};
    for (std::size_t row = 0; row < 2 * count; ++row) {
        for (std::size_t k = row % 2; k < mask.size(); k += 2) {
            const std::size_t coarse = (row - k) / 2 & (count - 1);
            matrix.add(coarse, mask[k]);
            matrix.add(count + coarse, (k % 2 == 0 ? 1 : -1) * mask[mask.size() - 1 - k]);
        }
        matrix.end_row();
    }
    return sparse_operator(std::move(matrix));
}

class PlaneSynthesis final : public VectorOperator, public KnownColumns {
public:
    PlaneSynthesis(std::span<const double> mask, std::size_t side)
        : VectorOperator(side * side, side * side), side_(side), taps_(mask.size()) {
        for (std::size_t count = 1; count < side; count *= 2) {
            const OperatorRef along_axis = refinement(mask, count);
            levels_.push_back(kronecker(along_axis, along_axis));
            for (std::array<Buffer, 2>& pair : shapes_)
                for (Buffer& shape : pair)
                    shape = refined(*along_axis, shape, 0);
            shapes_.push_back({refined(*along_axis, {1}, 0), refined(*along_axis, {1}, count)});
        }
    }

    double cost() const override { return static_cast<double>(rows() * (2 + taps_)); }

    double column_size(std::size_t index) const override {
        return static_cast<double>(shapes_.empty() ? 1 : std::pow(shapes_[level_of(index)][0].size(), 2));
    }

    void write_column(std::size_t index, SparseVector& column) const override {
        if (shapes_.empty()) {
            column = {{0}, {1}};
            return;
        }
        const std::size_t count = 1UZ << level_of(index);
        const std::size_t block = index / count / count;
        const Buffer& along_x = shapes_[level_of(index)][block / 2];
        const Buffer& along_y = shapes_[level_of(index)][block % 2];
        const IndexPair first{index / count % count * side_ / count, index % count * side_ / count};
        for (std::size_t i = 0; i < along_x.size(); ++i)
            for (std::size_t j = 0; j < along_y.size(); ++j) {
                column.places.push_back(static_cast<std::uint32_t>(((first[0] + i) & (side_ - 1)) * side_ +
                                                                   ((first[1] + j) & (side_ - 1))));
                column.values.push_back(static_cast<double>(count) * along_x[i] * along_y[j]);
            }
    }

    // Of Haar's: a cell lies under three wavelets of each level.
    std::optional<Sparse> entries() const override {
        if (taps_ != 2)
            return std::nullopt;
        Sparse matrix{columns()};
        for (std::size_t cell = 0; cell < rows(); ++cell) {
            matrix.add(0, 1);
            for (std::size_t count = 1; count < side_; count *= 2) {
                const std::size_t half = side_ / count / 2;
                const IndexPair halves{cell / side_ / half, cell % side_ / half};
                for (std::size_t block = 1; block < 4; ++block) {
                    const std::size_t flips = block / 2 * halves[0] + block % 2 * halves[1];
                    matrix.add((block * count + halves[0] / 2) * count + halves[1] / 2,
                               (flips % 2 == 0 ? 1 : -1) * static_cast<double>(count));
                }
            }
            matrix.end_row();
        }
        return matrix;
    }

private:
    static std::size_t level_of(std::size_t index) {
        return static_cast<std::size_t>(std::bit_width(index | 1U) - 1) / 2;
    }

    // Of weights that are 0 but from this place on. The zeros at the end are left off.
    static Buffer refined(const Operator& refinement, const Buffer& weights, std::size_t place) {
        Buffer all(refinement.columns());
        std::ranges::copy(weights, std::span(all).subspan(place).begin());
        Buffer finer(refinement.rows());
        refinement.apply(all, finer);
        while (finer.back() == 0)
            finer.pop_back();
        return finer;
    }

    // Calls use(place among the coefficients, place in the 2 × 2 matrix of blocks, height) for each row of
    // each block. Block 0 holds the weights of φ(x)φ(y), and a wavelet's height is `count`.
    static void for_each_row(std::size_t count, const auto& use) {
        for (std::size_t block = 0; block < 4; ++block)
            for (std::size_t i = 0; i < count; ++i)
                use((block * count + i) * count, ((block / 2 * count + i) * 2 + block % 2) * count,
                    block == 0 ? 1.0 : static_cast<double>(count));
    }

    void add_applied(std::span<const double> in, std::span<double> out) const override {
        Buffer blocks(rows());
        std::ranges::copy(in, out.begin());
        for (std::size_t level = 0; level < levels_.size(); ++level) {
            const std::size_t count = 1UZ << level;
            for_each_row(count, [&](std::size_t listed, std::size_t placed, double height) {
                for (std::size_t j = 0; j < count; ++j)
                    blocks[placed + j] = height * out[listed + j];
            });
            levels_[level]->apply(std::span(blocks).first(4 * count * count), out.first(4 * count * count));
        }
    }

    void add_adjoint(std::span<const double> in, std::span<double> out) const override {
        Buffer blocks(rows());
        std::ranges::copy(in, out.begin());
        for (std::size_t level = levels_.size(); level-- > 0;) {
            const std::size_t count = 1UZ << level;
            levels_[level]->adjoint(out.first(4 * count * count), std::span(blocks).first(4 * count * count));
            for_each_row(count, [&](std::size_t listed, std::size_t placed, double height) {
                for (std::size_t j = 0; j < count; ++j)
                    out[listed + j] = height * blocks[placed + j];
            });
        }
    }

    std::size_t side_;
    std::size_t taps_;
    std::vector<OperatorRef> levels_;
    std::vector<std::array<Buffer, 2>> shapes_; // along an axis, of the first φ and ψ of each level
};

} // namespace

OperatorRef plane_wavelet_synthesis(std::span<const double> mask, std::size_t side) {
    return std::make_shared<PlaneSynthesis>(mask, side);
}

} // namespace bip
