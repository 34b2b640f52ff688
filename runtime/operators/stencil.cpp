#include "runtime/operators/stencil.hpp"

#include "runtime/operators/columns.hpp"

#include <cmath>
#include <utility>

namespace bip {
namespace {

std::size_t modulo(std::ptrdiff_t index, std::size_t size) {
    const auto period = static_cast<std::ptrdiff_t>(size);
    return static_cast<std::size_t>((index % period + period) % period);
}

bool is_within(std::ptrdiff_t index, std::size_t size) {
    return index >= 0 && std::cmp_less(index, size);
}

// The least that is long enough, and has only small prime factors.
std::size_t padded_size(const StencilShape& shape, std::size_t axis) {
    if (shape.periodic)
        return shape.cells[axis];
    const std::ptrdiff_t last = shape.first[axis] + static_cast<std::ptrdiff_t>(shape.taps[axis]) - 1;
    for (std::size_t size = shape.cells[axis] + static_cast<std::size_t>(std::max(last, -shape.first[axis]));;
         ++size) {
        std::size_t rest = size;
        for (const std::size_t prime : {2UZ, 3UZ, 5UZ})
            while (rest % prime == 0)
                rest /= prime;
        if (rest == 1 && size % 2 == 0)
            return size;
    }
}

class StencilOperator final : public VectorOperator, public KnownColumns {
public:
    explicit StencilOperator(Stencil given)
        : VectorOperator(given.shape.cells[0] * given.shape.cells[1],
                         given.shape.cells[0] * given.shape.cells[1]),
          stencil_(std::move(given)), transform_(stencil_.shape),
          weights_(rows() *
                   (stencil_.taps.size() - static_cast<std::size_t>(std::ranges::count(stencil_.taps, 0)))) {
        if (transform_.cost() < direct_cost())
            spectrum_ = transform_.of(StencilTransform::Part::taps, stencil_.taps);
    }

    double cost() const override { return std::min(direct_cost(), transform_.cost()); }

    std::optional<Sparse> entries() const override {
        if (weights_ > std::size_t{1} << 24U)
            return std::nullopt;
        Sparse matrix{columns()};
        for (std::size_t cell = 0; cell < rows(); ++cell)
            add_stencil_row(matrix, stencil_, cell);
        return matrix;
    }

    double column_size(std::size_t) const override { return static_cast<double>(stencil_.taps.size()); }

    // A column is the row of the opposite cell, turned through half a circle.
    void write_column(std::size_t index, SparseVector& column) const override {
        Sparse row{columns()};
        add_stencil_row(row, stencil_, columns() - 1 - index);
        for (std::uint32_t& place : row.places)
            place = static_cast<std::uint32_t>(rows() - 1 - place);
        column = {std::move(row.places), std::move(row.values)};
    }

private:
    double direct_cost() const { return static_cast<double>(weights_) / 4; }

    // Calls use(first output, first input, count, tap) for the runs of cells that make one row of the output.
    void for_each_run(std::size_t row, const auto& use) const {
        const auto& [cells, taps, first, periodic] = stencil_.shape;
        for (std::size_t a = 0; a < taps[0]; ++a) {
            const std::ptrdiff_t source = static_cast<std::ptrdiff_t>(row - a) - first[0];
            if (!periodic && !is_within(source, cells[0]))
                continue;
            const std::size_t from = modulo(source, cells[0]) * cells[1];
            for (std::size_t b = 0; b < taps[1]; ++b) {
                const double tap = stencil_.taps[a * taps[1] + b];
                const std::ptrdiff_t lag = first[1] + static_cast<std::ptrdiff_t>(b);
                if (tap == 0 || (!periodic && std::cmp_greater_equal(std::abs(lag), cells[1])))
                    continue;
                const std::size_t shift = modulo(lag, cells[1]);
                if (periodic || lag >= 0)
                    use(row * cells[1] + shift, from, cells[1] - shift, tap);
                if (periodic || lag < 0)
                    use(row * cells[1], from + cells[1] - shift, shift, tap);
            }
        }
    }

    void add(std::span<const double> in, std::span<double> out, bool adjoint) const {
        using enum StencilTransform::Part;
        if (!spectrum_.empty()) {
            transform_.add_product(cells, transform_.of(cells, in), spectrum_, adjoint, out);
            return;
        }
        for (std::size_t row = 0; row < stencil_.shape.cells[0]; ++row)
            for_each_run(row, [&](std::size_t to, std::size_t from, std::size_t count, double tap) {
                add_scaled(out.subspan(adjoint ? from : to, count), tap,
                           in.subspan(adjoint ? to : from, count));
            });
    }
    void add_applied(std::span<const double> in, std::span<double> out) const override {
        add(in, out, false);
    }
    void add_adjoint(std::span<const double> in, std::span<double> out) const override { add(in, out, true); }

    Stencil stencil_;
    StencilTransform transform_;
    std::size_t weights_; // of the whole matrix, at most
    Spectrum spectrum_;   // empty if it is applied directly
};

} // namespace

OperatorRef stencil_operator(Stencil stencil) {
    return std::make_shared<StencilOperator>(std::move(stencil));
}

void add_stencil_row(Sparse& matrix, const Stencil& stencil, std::size_t cell) {
    const auto& [cells, taps, first, periodic] = stencil.shape;
    for (std::size_t a = taps[0]; a-- > 0;) {
        const std::ptrdiff_t i = static_cast<std::ptrdiff_t>(cell / cells[1] - a) - first[0];
        for (std::size_t b = taps[1]; b-- > 0;) {
            const std::ptrdiff_t j = static_cast<std::ptrdiff_t>(cell % cells[1] - b) - first[1];
            const bool inside = is_within(i, cells[0]) && is_within(j, cells[1]);
            if (const double tap = stencil.taps[a * taps[1] + b]; tap != 0 && (inside || periodic))
                matrix.add(modulo(i, cells[0]) * cells[1] + modulo(j, cells[1]), tap);
        }
    }
    matrix.end_row();
}

StencilTransform::StencilTransform(const StencilShape& shape)
    : shape_(shape), size_{padded_size(shape, 0), padded_size(shape, 1)}, fft_(size_[0], size_[1]) {}

double StencilTransform::cost() const {
    const auto size = static_cast<double>(fft_.size());
    return size * (std::log2(size) + 4);
}

// Calls use(place in the part, place on the torus).
void StencilTransform::for_each_entry(Part part, const auto& use) const {
    const std::array sizes = part == Part::cells ? shape_.cells : shape_.taps;
    const std::array first = part == Part::cells ? std::array<std::ptrdiff_t, 2>{} : shape_.first;
    for (std::size_t i = 0; i < sizes[0]; ++i) {
        const std::size_t row = modulo(first[0] + static_cast<std::ptrdiff_t>(i), size_[0]) * size_[1];
        std::size_t column = modulo(first[1], size_[1]);
        for (std::size_t j = 0; j < sizes[1]; column = 0) {
            const std::size_t count = std::min(sizes[1] - j, size_[1] - column);
            for (std::size_t k = 0; k < count; ++k)
                use(i * sizes[1] + j + k, row + column + k);
            j += count;
        }
    }
}

Spectrum StencilTransform::of(Part part, std::span<const double> values) const {
    Buffer torus(fft_.size());
    for_each_entry(part, [&](std::size_t own, std::size_t place) { torus[place] += values[own]; });
    Spectrum spectrum(fft_.frequencies());
    fft_.forward(torus, spectrum);
    return spectrum;
}

void StencilTransform::add_product(Part part, Spectrum first, const Spectrum& second, bool conjugate,
                                   std::span<double> out) const {
    const double sign = conjugate ? -1 : 1;
    for (std::size_t k = 0; k < first.size(); ++k) {
        const double real = second[k].real();
        const double imaginary = sign * second[k].imag();
        first[k] = {first[k].real() * real - first[k].imag() * imaginary,
                    first[k].real() * imaginary + first[k].imag() * real};
    }
    Buffer torus(fft_.size());
    fft_.backward(first, torus);
    const double scale = 1 / static_cast<double>(fft_.size());
    for_each_entry(part, [&](std::size_t own, std::size_t place) { out[own] += scale * torus[place]; });
}

} // namespace bip
