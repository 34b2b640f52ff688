#include "runtime/kernels/collapsed/precision.hpp"

#include "runtime/kernels/collapsed/pack.hpp"

namespace bip::collapsed {
namespace {

constexpr std::size_t width = width_of<Pack>;

// With 32 registers there is room to work on two strips at once, which halves the loads.
constexpr std::size_t most_strips = pack_bytes == 64 ? 2 : 1;

// Calls work<strips>(first column) over all the strips.
void over_strips(std::size_t size, auto work) {
    std::size_t column = 0;
    for (; column + most_strips * width <= size; column += most_strips * width)
        work.template operator()<most_strips>(column);
    if (column < size)
        work.template operator()<1>(column);
}

template <std::size_t count>
void subtract_terms(double* values, std::size_t size, std::span<const double> factors, BlockVectors vectors) {
    over_strips(size, [&]<std::size_t strips>(std::size_t column) {
        std::array<std::array<Pack, count>, strips> scaled;
        for (std::size_t s = 0; s < strips; ++s)
            for (std::size_t i = 0; i < count; ++i)
                scaled[s][i] = factors[i] * load(vectors[i] + column + s * width);
        double* const strip = values + column * size;
        for (std::size_t row = 0; row < size; ++row) {
            std::array<Pack, strips> entries;
            for (std::size_t s = 0; s < strips; ++s)
                entries[s] = load(strip + (s * size + row) * width);
            for (std::size_t i = 0; i < count; ++i)
                for (std::size_t s = 0; s < strips; ++s)
                    entries[s] -= vectors[i][row] * scaled[s][i];
            for (std::size_t s = 0; s < strips; ++s)
                store(strip + (s * size + row) * width, entries[s]);
        }
    });
}

} // namespace

void Precision::assign(const Matrix& matrix) {
    size_ = padded(matrix.rows);
    strips_.assign(size_ * size_, 0);
    for (std::size_t row = 0; row < matrix.rows; ++row)
        for (std::size_t column = 0; column < matrix.rows; ++column)
            strips_[(column / width * size_ + row) * width + column % width] = matrix(row, column);
}

void Precision::multiply(std::span<const double> vector, std::span<double> out) const {
    for (std::size_t column = 0; column < size_; column += width) {
        Pack sum{};
        for (std::size_t row = 0; row < size_; ++row)
            sum += vector[row] * load(&strips_[column * size_ + row * width]);
        store(&out[column], sum);
    }
}

void Precision::multiply(const BlockVectors& vectors, Matrix& out) const {
    const std::size_t size = size_;
    double* const results = out.values.data();
    over_strips(size, [&]<std::size_t strips>(std::size_t column) {
        std::array<std::array<Pack, block_size>, strips> sums{};
        const double* const strip = &strips_[column * size];
        for (std::size_t row = 0; row < size; ++row)
            for (std::size_t i = 0; i < block_size; ++i)
                for (std::size_t s = 0; s < strips; ++s)
                    sums[s][i] += vectors[i][row] * load(strip + (s * size + row) * width);
        for (std::size_t i = 0; i < block_size; ++i)
            for (std::size_t s = 0; s < strips; ++s)
                store(results + i * size + column + s * width, sums[s][i]);
    });
}

void Precision::subtract(std::span<const double> factors, const BlockVectors& vectors) {
    [&]<std::size_t... less>(std::index_sequence<less...>) {
        ((factors.size() == less + 1 ? subtract_terms<less + 1>(strips_.data(), size_, factors, vectors)
                                     : void()),
         ...);
    }(std::make_index_sequence<block_size>());
}

} // namespace bip::collapsed
