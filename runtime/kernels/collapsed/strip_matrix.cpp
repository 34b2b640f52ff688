// Loops that keep a block's vectors in registers while a strip of the matrix streams past.
#include "runtime/kernels/collapsed/strip_matrix.hpp"

#include "runtime/kernels/collapsed/pack.hpp"

namespace bip::collapsed {
namespace {

constexpr std::size_t strip_lanes = width_of<Pack>;

// With 32 registers there is room to work on two strips at once, which halves the loads.
constexpr std::size_t most_strips = pack_bytes == 64 ? 2 : 1;

// Calls work<strips>(first column) over all the strips.
void over_strips(std::size_t size, auto work) {
    std::size_t column = 0;
    for (; column + most_strips * strip_lanes <= size; column += most_strips * strip_lanes)
        work.template operator()<most_strips>(column);
    if (column < size)
        work.template operator()<1>(column);
}

// Works on the squares on and below the diagonal. Those above are their mirror images, if they are wanted.
template <std::size_t count>
void add_terms(double* values, std::size_t size, std::span<const double> factors, BlockVectors vectors,
               bool whole) {
    for (std::size_t column = 0; column < size; column += strip_lanes) {
        std::array<Pack, count> scaled;
        for (std::size_t i = 0; i < count; ++i)
            scaled[i] = factors[i] * load(vectors[i] + column);
        for (std::size_t row = column; row < size; row += strip_lanes) {
            double* const own = values + column * size + row * strip_lanes;
            std::array<Pack, strip_lanes> square;
            for (std::size_t k = 0; k < strip_lanes; ++k)
                square[k] = load(own + k * strip_lanes);
            for (std::size_t i = 0; i < count; ++i)
                for (std::size_t k = 0; k < strip_lanes; ++k)
                    square[k] += vectors[i][row + k] * scaled[i];
            for (std::size_t k = 0; k < strip_lanes; ++k)
                store(own + k * strip_lanes, square[k]);
            if (!whole || row == column)
                continue;
            transpose(square);
            for (std::size_t k = 0; k < strip_lanes; ++k)
                store(values + row * size + (column + k) * strip_lanes, square[k]);
        }
    }
}

} // namespace

void block_dots(std::span<const double> vector, const double* rows, double* out) {
    std::array<Pack, block_size> sums{};
    for (std::size_t k = 0; k < vector.size(); k += strip_lanes)
        for (std::size_t i = 0; i < block_size; ++i)
            sums[i] += load(&vector[k]) * load(rows + i * vector.size() + k);
    for (std::size_t i = 0; i < block_size; i += strip_lanes)
        store(out + i, totals(&sums[i]));
}

void add_rows(std::span<double> sum, const double* factors, const double* rows) {
    for (std::size_t k = 0; k < sum.size(); k += strip_lanes) {
        Pack terms{};
        for (std::size_t i = 0; i < block_size; ++i)
            terms += factors[i] * load(rows + i * sum.size() + k);
        store(&sum[k], load(&sum[k]) + terms);
    }
}

std::size_t StripMatrix::place(std::size_t row, std::size_t column) const {
    return (column / strip_lanes * size_ + row) * strip_lanes + column % strip_lanes;
}

void StripMatrix::set_zero(std::size_t size) {
    size_ = padded(size);
    strips_.assign(size_ * size_, 0);
}

void StripMatrix::assign(const Matrix& matrix) {
    set_zero(matrix.rows);
    for (std::size_t row = 0; row < matrix.rows; ++row)
        for (std::size_t column = 0; column < matrix.rows; ++column)
            strips_[place(row, column)] = matrix(row, column);
}

Matrix StripMatrix::lower_triangle(std::size_t size) const {
    Matrix result(size, size);
    for (std::size_t row = 0; row < size; ++row)
        for (std::size_t column = 0; column <= row; ++column)
            result(row, column) = strips_[place(row, column)];
    return result;
}

void StripMatrix::multiply(std::span<const double> vector, std::span<double> out) const {
    for (std::size_t column = 0; column < size_; column += strip_lanes) {
        Pack sum{};
        for (std::size_t row = 0; row < size_; ++row)
            sum += vector[row] * load(&strips_[column * size_ + row * strip_lanes]);
        store(&out[column], sum);
    }
}

void StripMatrix::multiply(const BlockVectors& vectors, Matrix& out) const {
    const std::size_t size = size_;
    double* const results = out.values.data();
    over_strips(size, [&]<std::size_t strips>(std::size_t column) {
        std::array<std::array<Pack, block_size>, strips> sums{};
        const double* const strip = &strips_[column * size];
        for (std::size_t row = 0; row < size; ++row)
            for (std::size_t i = 0; i < block_size; ++i)
                for (std::size_t s = 0; s < strips; ++s)
                    sums[s][i] += vectors[i][row] * load(strip + (s * size + row) * strip_lanes);
        for (std::size_t i = 0; i < block_size; ++i)
            for (std::size_t s = 0; s < strips; ++s)
                store(results + i * size + column + s * strip_lanes, sums[s][i]);
    });
}

void StripMatrix::add(std::span<const double> factors, const BlockVectors& vectors, Part part) {
    [&]<std::size_t... less>(std::index_sequence<less...>) {
        ((factors.size() == less + 1
              ? add_terms<less + 1>(strips_.data(), size_, factors, vectors, part == Part::whole)
              : void()),
         ...);
    }(std::make_index_sequence<block_size>());
}

} // namespace bip::collapsed
