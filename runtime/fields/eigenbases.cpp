// The Fourier, cosine and sine bases.
#include "runtime/fields/bases.hpp"
#include "runtime/fields/functionals.hpp"
#include "runtime/operators/waves.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

// Cosines and sines are waves of twice the interval's length.
std::size_t lengths_in_period(Eigenbasis kind) {
    return kind == Eigenbasis::fourier ? 1 : 2;
}

Wave wave_at(Eigenbasis kind, std::size_t position, double length) {
    const bool is_sine =
        kind == Eigenbasis::sine || (kind == Eigenbasis::fourier && position > 0 && position % 2 == 0);
    const std::size_t frequency =
        kind == Eigenbasis::fourier ? (position + 1) / 2 : position + (is_sine ? 1 : 0);
    const double size = std::sqrt((frequency == 0 ? 1 : 2) / length);
    return {frequency, is_sine ? std::complex(0.0, -size) : size};
}

class WaveSeries final : public FieldSource {
public:
    // `kind` is that of its waves, if they are still the basis's own.
    WaveSeries(const Domain& where, std::size_t cells, std::size_t lengths, std::vector<Wave> waves,
               Value coefficients, std::optional<Eigenbasis> kind)
        : FieldSource(where, cells), lengths_(lengths), waves_(std::move(waves)),
          coefficients_(std::move(coefficients)), kind_(kind) {}

    Value at(std::span<const double> points) const override {
        constexpr std::size_t small_table = 1U << 14U;
        constexpr std::size_t large_table = 1U << 22U;
        const std::size_t table = points.size() * waves_.size();
        for (const std::size_t in_a_cell : {1UZ, smooth_degree + 1})
            if (const Buffer offsets =
                    table > in_a_cell * small_table ? offsets_on_grid(points, in_a_cell) : Buffer();
                !offsets.empty())
                return on_grid(points.size() / in_a_cell, offsets);
        if (table > large_table)
            return mapped(interpolation(pieces().mesh, points), pieces().values);
        Buffer turns(points.size());
        std::ranges::transform(points, turns.begin(),
                               [this](double point) { return (point - domain.low[0]) / period(); });
        return mapped(waves_at(waves_, turns), coefficients_);
    }

    bool has_jumps() const override { return false; }

    FieldSourceRef derivative() const override {
        std::vector<Wave> slopes = waves_;
        for (Wave& wave : slopes)
            wave.amplitude *=
                std::complex(0.0, 2 * std::numbers::pi * static_cast<double>(wave.frequency) / period());
        return std::make_shared<WaveSeries>(domain, resolution, lengths_, std::move(slopes), coefficients_,
                                            std::nullopt);
    }

    Value coefficients_in(Eigenbasis basis) const override {
        return basis == kind_ ? coefficients_ : nullptr;
    }

private:
    double period() const { return static_cast<double>(lengths_) * domain.length(); }

    Value on_grid(std::size_t cells, std::span<const double> offsets) const {
        return mapped(waves_on_grid(waves_, lengths_ * cells, cells, offsets), coefficients_);
    }

    // If each of some equal cells has so many points, at the same places in all: those places. Else none.
    Buffer offsets_on_grid(std::span<const double> points, std::size_t in_a_cell) const {
        if (points.size() % in_a_cell != 0)
            return {};
        const double width =
            domain.length() * static_cast<double>(in_a_cell) / static_cast<double>(points.size());
        const double tolerance = Mesh::uniform(domain, 1).tolerance();
        for (std::size_t i = 0; i < points.size(); ++i)
            if (const std::size_t cell = i / in_a_cell;
                std::abs(points[i] - points[i % in_a_cell] - static_cast<double>(cell) * width) > tolerance)
                return {};
        Buffer offsets;
        for (const double point : points.first(in_a_cell))
            offsets.push_back((point - domain.low[0]) / width);
        return offsets;
    }

    // A piece holds at most one whole wave.
    Pieces make_pieces() const override {
        const std::size_t cells =
            std::bit_ceil(std::max<std::size_t>(8, waves_.back().frequency / lengths_ + 1));
        return {Mesh::uniform(domain, cells, smooth_degree),
                on_grid(cells, gauss_rule(smooth_degree + 1).nodes)};
    }

    std::size_t lengths_;
    std::vector<Wave> waves_;
    Value coefficients_;
    std::optional<Eigenbasis> kind_;
};

} // namespace

FieldSourceRef eigen_series(Eigenbasis kind, const Domain& domain, const Value& coefficients,
                            std::size_t resolution) {
    std::vector<Wave> waves(coefficients->size);
    for (std::size_t position = 0; position < waves.size(); ++position)
        waves[position] = wave_at(kind, position, domain.length());
    return std::make_shared<WaveSeries>(domain, resolution, lengths_in_period(kind), std::move(waves),
                                        coefficients, kind);
}

Basis eigenbasis(Eigenbasis kind, const Domain& domain) {
    const auto series = [=](const Value& coefficients) {
        return eigen_series(kind, domain, coefficients, coefficients->size);
    };
    return {
        [kind](std::size_t position) { return static_cast<double>(wave_at(kind, position, 1).frequency); },
        series, 2 * std::numbers::pi / (static_cast<double>(lengths_in_period(kind)) * domain.length())};
}

Value eigen_coefficients(const FieldSource& source, Eigenbasis kind,
                         const std::function<std::size_t()>& highest_index) {
    if (Value own = source.coefficients_in(kind))
        return own;
    const Domain& domain = source.domain;
    const double wave_number = eigenbasis(kind, domain).wave_number;
    const std::size_t highest = std::max<std::size_t>(1, highest_index());
    std::vector<Oscillation> rows;
    Buffer sizes;
    for (Wave wave = wave_at(kind, 0, domain.length()); wave.frequency <= highest;
         wave = wave_at(kind, rows.size(), domain.length())) {
        rows.push_back({wave_number * static_cast<double>(wave.frequency), wave.amplitude.imag() != 0});
        sizes.push_back(std::abs(wave.amplitude));
    }
    return multiply(constant(std::move(sizes)), oscillations(domain, rows, domain.low[0]).of(source));
}

} // namespace bip
