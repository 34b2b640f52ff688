// The Haar and periodised Daubechies bases.
#include "compiler/fault.hpp"
#include "runtime/fields/bases.hpp"
#include "runtime/operators/wavelets.hpp"

#include <bit>
#include <cmath>

namespace bip {
namespace {

// Σ weights[k] · φ(size · t − k), periodic in t = (x − low) / length.
class RefinableSeries final : public FieldSource {
public:
    RefinableSeries(const Domain& where, std::size_t modes, Refinable function, Value weights,
                    int derivatives, Quadrature& quadrature)
        : FieldSource(where, modes), function_(std::move(function)), weights_(std::move(weights)),
          derivatives_(derivatives), quadrature_(&quadrature) {}

    Value at(std::span<const double> points) const override {
        const auto size = static_cast<double>(weights_->size);
        Sparse matrix{weights_->size};
        for (const double point : points) {
            const double place = (point - domain.low[0]) / domain.length() * size;
            add_row(matrix, static_cast<std::size_t>(place),
                    function_.values_from(place - std::floor(place)));
        }
        return mapped(sparse_operator(std::move(matrix)), weights_);
    }

    bool has_jumps() const override { return false; }

    FieldSourceRef derivative() const override {
        if (derivatives_ == 0)
            fail("these wavelets are too rough for this derivative",
                 "`daubechies` has one derivative with 3 or more moments, two with 6, and three with 9");
        const double rate = static_cast<double>(weights_->size) / domain.length();
        return std::make_shared<RefinableSeries>(domain, resolution, function_.differentiated(),
                                                 filtered(weights_, std::array{rate, -rate}, 0),
                                                 derivatives_ - 1, *quadrature_);
    }

private:
    // A row with taps[j] in column last − j, wrapped.
    static void add_row(Sparse& matrix, std::size_t last, std::span<const double> taps) {
        for (std::size_t j = 0; j < taps.size(); ++j)
            matrix.add((last - j) & (matrix.columns - 1), taps[j]);
        matrix.end_row();
    }

    static Value filtered(const Value& values, std::span<const double> taps, std::size_t lead) {
        Sparse matrix{values->size};
        for (std::size_t row = 0; row < values->size; ++row)
            add_row(matrix, row + lead, taps);
        return mapped(sparse_operator(std::move(matrix)), values);
    }

    // The exact averages over much finer cells.
    Pieces make_pieces() const override {
        const std::size_t cells = quadrature_->pieces(std::max<std::size_t>(4096, 8 * weights_->size));
        Value fine = weights_;
        while (fine->size < cells)
            fine = mapped(subdivision(function_.mask(), fine->size), fine);
        return {Mesh::uniform(domain, cells), filtered(fine, function_.averaged().values_from(0), 1)};
    }

    Refinable function_;
    Value weights_;
    int derivatives_; // how many more are continuous
    Quadrature* quadrature_;
};

} // namespace

FieldSourceRef scaling_series(const Domain& domain, std::size_t moments, const Value& weights,
                              std::size_t resolution, Quadrature& quadrature) {
    if (moments == 1)
        return piecewise(domain, {Mesh::uniform(domain, weights->size), weights}, resolution,
                         weights->size > 1);
    return std::make_shared<RefinableSeries>(domain, resolution, Refinable(daubechies_mask(moments)), weights,
                                             static_cast<int>(moments / 3), quadrature);
}

Basis wavelet_basis(const Domain& domain, std::size_t moments, Quadrature& quadrature) {
    const auto level = [](std::size_t position) {
        return position == 0 ? 0.0 : std::bit_width(position) - 1.0;
    };
    const auto series = [domain, moments, &quadrature](const Value& coefficients) -> FieldSourceRef {
        const std::size_t modes = coefficients->size;
        const std::size_t size = std::bit_ceil(modes);
        const std::vector<double> mask = daubechies_mask(moments);
        const Value normalised = multiply(filled(1 / std::sqrt(domain.length())), coefficients);
        const Value weights = mapped(wavelet_synthesis(mask, size),
                                     size == modes ? normalised : mapped(window(size, modes, 0), normalised));
        return scaling_series(domain, moments, weights, modes, quadrature);
    };
    return {level, series};
}

} // namespace bip
