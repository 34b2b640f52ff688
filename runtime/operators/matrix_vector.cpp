// A matrix times one vector. A gradient takes several, mostly small, so they are written out for vector
// registers, with no set-up and no scalar remainders. Their sums do not depend on alignment.
#include "runtime/operators/matrix.hpp"

#include <experimental/simd>

#include <array>

namespace bip {
namespace {

namespace simd = std::experimental;
using Pack = simd::native_simd<double>;
constexpr std::size_t lanes = Pack::size();

Pack load(const double* place) {
    return {place, simd::element_aligned};
}

// The first few lanes of a pack.
class Ragged {
public:
    explicit Ragged(std::size_t count)
        : mask_(Pack([](auto lane) { return static_cast<double>(lane); }) < static_cast<double>(count)) {}

    Pack load(const double* place) const {
        Pack pack = 0;
        where(mask_, pack).copy_from(place, simd::element_aligned);
        return pack;
    }
    void store(Pack pack, double* place) const { where(mask_, pack).copy_to(place, simd::element_aligned); }

private:
    Pack::mask_type mask_;
};

// out[k] += factor · rows[k] · vector, for `count` rows at once.
template <std::size_t count>
void add_dots(double* out, const double* rows, std::size_t stride, std::span<const double> vector,
              double factor) {
    const std::size_t whole = vector.size() / lanes * lanes;
    const Ragged rest(vector.size() - whole);
    std::array<Pack, count> sums;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < count; ++k)
        sums[k] = rest.load(rows + k * stride + whole) * rest.load(vector.data() + whole);
    for (std::size_t j = 0; j < whole; j += lanes) {
        const Pack entries = load(&vector[j]);
#pragma GCC unroll 8
        for (std::size_t k = 0; k < count; ++k)
            sums[k] += load(rows + k * stride + j) * entries;
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < count; ++k)
        out[k] += factor * reduce(sums[k]);
}

// out += factor · Σ weights[i] · rows[i], where `out` needs at most `count` packs.
template <std::size_t count>
void add_rows(std::span<double> out, const double* rows, std::size_t stride, std::span<const double> weights,
              double factor) {
    constexpr std::size_t whole = (count - 1) * lanes;
    if constexpr (count > 1) {
        if (out.size() <= whole) {
            add_rows<count - 1>(out, rows, stride, weights, factor);
            return;
        }
    }
    const Ragged rest(out.size() - whole);
    std::array<Pack, count> sums{};
    for (const double weight : weights) {
#pragma GCC unroll 8
        for (std::size_t k = 0; k + 1 < count; ++k)
            sums[k] += weight * load(rows + k * lanes);
        sums.back() += weight * rest.load(rows + whole);
        rows += stride;
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k + 1 < count; ++k)
        (load(&out[k * lanes]) + factor * sums[k]).copy_to(&out[k * lanes], simd::element_aligned);
    rest.store(rest.load(&out[whole]) + factor * sums.back(), &out[whole]);
}

void add_by_dots(std::span<double> out, MatrixView matrix, std::span<const double> vector, double factor) {
    std::size_t row = 0;
    for (; row + 8 <= out.size(); row += 8)
        add_dots<8>(&out[row], matrix.data + row * matrix.stride, matrix.stride, vector, factor);
    for (; row + 3 <= out.size(); row += 3)
        add_dots<3>(&out[row], matrix.data + row * matrix.stride, matrix.stride, vector, factor);
    for (; row < out.size(); ++row)
        add_dots<1>(&out[row], matrix.data + row * matrix.stride, matrix.stride, vector, factor);
}

// Long rows are taken a few at a time, so that each is read as one stream.
void add_by_rows(std::span<double> out, MatrixView matrix, std::span<const double> vector, double factor) {
    constexpr std::size_t packs = 8;
    const std::size_t together = out.size() <= packs * lanes ? vector.size() : 8;
    for (std::size_t row = 0; row < vector.size(); row += together)
        for (std::size_t first = 0; first < out.size(); first += packs * lanes)
            add_rows<packs>(out.subspan(first, std::min(packs * lanes, out.size() - first)),
                            matrix.data + row * matrix.stride + first, matrix.stride,
                            vector.subspan(row, std::min(together, vector.size() - row)), factor);
}

} // namespace

double dot(std::span<const double> first, std::span<const double> second) {
    constexpr std::size_t count = 4;
    std::array<Pack, count> sums{};
    std::size_t i = 0;
    for (; i + count * lanes <= first.size(); i += count * lanes)
#pragma GCC unroll 4
        for (std::size_t k = 0; k < count; ++k)
            sums[k] += load(&first[i + k * lanes]) * load(&second[i + k * lanes]);
    for (; i < first.size(); i += lanes) {
        const Ragged rest(first.size() - i);
        sums[0] += rest.load(&first[i]) * rest.load(&second[i]);
    }
    return reduce((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

void add_product(std::span<double> out, MatrixView matrix, std::span<const double> vector, double factor) {
    out = out.first(matrix.rows);
    vector = vector.first(matrix.columns);
    if (matrix.columns == 1 && (matrix.flipped || matrix.stride == 1))
        add_scaled(out, factor * vector[0], {matrix.data, matrix.rows});
    else if (matrix.rows == 1 && (!matrix.flipped || matrix.stride == 1))
        out[0] += factor * dot(vector, {matrix.data, matrix.columns});
    else if (matrix.flipped)
        add_by_rows(out, matrix, vector, factor);
    else
        add_by_dots(out, matrix, vector, factor);
}

} // namespace bip
