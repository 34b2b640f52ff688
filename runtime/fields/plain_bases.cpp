// The Legendre polynomials and the unit sequences.
#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/fields/bases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace bip {
namespace {

class LegendreSeries final : public FieldSource {
public:
    LegendreSeries(const Domain& where, Value coefficients)
        : FieldSource(where, coefficients->size), coefficients_(std::move(coefficients)) {}

    Value at(std::span<const double> points) const override {
        if (points.size() * resolution > limits::entries)
            fail(fmt::format("{} Legendre polynomials at {} points are past the limit of {} entries",
                             resolution, points.size(), limits::entries));
        Matrix table(points.size(), resolution);
        for (std::size_t i = 0; i < points.size(); ++i) {
            const double t = 2 * (points[i] - domain.low[0]) / domain.length() - 1;
            double previous = 0;
            double current = 1;
            for (std::size_t degree = 0; degree < resolution; ++degree) {
                const auto n = static_cast<double>(degree);
                table(i, degree) = current * std::sqrt((2 * n + 1) / domain.length());
                previous = std::exchange(current, ((2 * n + 1) * t * current - n * previous) / (n + 1));
            }
        }
        return mapped(dense_operator(std::move(table)), coefficients_);
    }

    bool has_jumps() const override { return false; }

private:
    // The polynomials oscillate evenly in the angle whose cosine is t.
    Pieces make_pieces() const override {
        const bool one_piece = resolution <= highest_degree + 1;
        Mesh mesh =
            Mesh::uniform(domain, one_piece ? 1 : resolution, one_piece ? resolution - 1 : smooth_degree);
        for (std::size_t i = 1; i < mesh.pieces(); ++i) {
            const double angle =
                std::numbers::pi * static_cast<double>(i) / static_cast<double>(mesh.pieces());
            mesh.breaks[i] = domain.low[0] + domain.length() * (1 - std::cos(angle)) / 2;
        }
        return {mesh, at(mesh.nodes())};
    }

    Value coefficients_;
};

class FiniteSequence final : public FieldSource {
public:
    FiniteSequence(const Domain& where, Value terms)
        : FieldSource(where, terms->size), terms_(std::move(terms)) {}

    Value at(std::span<const double> points) const override {
        std::vector<std::size_t> picks(points.size());
        std::ranges::transform(points, picks.begin(),
                               [](double index) { return static_cast<std::size_t>(std::round(index)) - 1; });
        return gathered(terms_, picks);
    }

    bool has_jumps() const override { return true; }

private:
    Pieces make_pieces() const override { fail("a sequence cannot be integrated"); }

    Value terms_;
};

} // namespace

Basis legendre_basis(const Domain& domain) {
    return {[](std::size_t position) { return static_cast<double>(position); },
            [domain](const Value& coefficients) {
                return std::make_shared<LegendreSeries>(domain, coefficients);
            }};
}

FieldSourceRef finite_sequence(const Domain& domain, const Value& terms) {
    return std::make_shared<FiniteSequence>(domain, terms);
}

Basis canonical_basis(const Domain& domain) {
    return {[](std::size_t position) { return static_cast<double>(position + 1); },
            [domain](const Value& coefficients) { return finite_sequence(domain, coefficients); }};
}

} // namespace bip
