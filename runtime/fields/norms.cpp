#include "runtime/fields/norms.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/bases.hpp"
#include "runtime/fields/computed.hpp"
#include "runtime/fields/functionals.hpp"
#include "runtime/fields/moving.hpp"
#include "runtime/fields/trace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

TaggedFunction function_of(const Field& field) {
    return [field](const Value&, const Value& points) { return field.at(points); };
}

// A value that differs from the one before by no more than its rounding, as (1 − cos x) / x² may near 0, is
// replaced by that.
Value without_rounding(const Field& field, std::span<const double> points) {
    const Trace trace(function_of(field));
    Buffer values = field.at(points)->entries;
    for (std::size_t i = 1; i < values.size(); ++i) {
        const double change = std::abs(values[i] - values[i - 1]);
        if (change > 1e-3 * std::abs(values[i - 1]) && std::isfinite(change) &&
            change < 4 * trace.over({Bounds(), {points[i], points[i]}}).rounding)
            values[i] = values[i - 1];
    }
    return constant(std::move(values));
}

// In order, close together, and on both sides of each break.
Value dense_samples(const Field& field, Quadrature& quadrature) {
    const MovingMesh all = common_mesh({&field, 1});
    Mesh mesh = all.fixed;
    if (mesh.degree > 1 && field.is_known())
        mesh = mesh.split(64).refined(8192);
    else if (mesh.degree > 1)
        mesh = mesh.refined(quadrature.pieces(std::max<std::size_t>(8192, 64 * mesh.pieces())));
    if (!all.places.empty())
        return field.at(all.with(mesh).points(std::array{0.0, 1 - 1e-7}));
    Buffer points;
    for (std::size_t piece = 0; piece < mesh.pieces(); ++piece) {
        points.push_back(mesh.breaks[piece]);
        points.push_back(mesh.breaks[piece + 1] - std::min(4 * mesh.tolerance(), mesh.width(piece) / 2));
    }
    return mesh.degree > 1 && field.is_known() ? without_rounding(field, points) : field.at(points);
}

// What samples may miss of a known field's greatest size; infinite at a pole.
Value searched_size(const Field& field) {
    if (!field.is_known() || field.mesh().degree <= 1)
        return filled(0);
    const Bounds whole{field.domain().low[0], field.domain().high[0]};
    return filled(searched_supremum(function_of(field), {Bounds(), whole}));
}

Value squared_norm(const Field& field, Quadrature& quadrature) {
    return integral(pointwise("*", {field, field}, quadrature));
}

Value sequence_terms(const Field& field) {
    Buffer indexes(field.resolution());
    std::ranges::iota(indexes, 1);
    const auto count = static_cast<double>(indexes.size());
    if (indexes.empty() || !is_all(field.at(std::array{count + 1, 2 * count + 1, 1000 * count}), 0))
        fail("this sequence does not end in zeros, so its norm cannot be computed",
             "take some of its terms, as in `norm(u[1:100])`");
    return field.at(indexes);
}

// On a circle (1 + λ)^s = Σ C(s, j) λ^j weighs the j-th derivative; on an interval each counts once.
Value whole_sobolev_norm(Field field, int s, Quadrature& quadrature) {
    Value sum = squared_norm(field, quadrature);
    double weight = 1;
    for (int order = 1; order <= s; ++order) {
        field = derivative(field);
        weight *= field.domain().periodic() ? (s - order + 1.0) / order : 1;
        sum = add(sum, multiply(filled(weight), squared_norm(field, quadrature)));
    }
    return power(sum, 0.5);
}

// The r for which a field's Fourier coefficients fall like k^−r: 1 with jumps, 2 with kinks, and else 3 or
// more. Kinks hardly matter to H(s) with s ≤ 1.
double fourier_decay(const Field& field, double s) {
    if (field.has_jumps())
        return 1;
    return s <= 1 || derivative(field).has_jumps() ? 2 : 3;
}

// Weights of the coefficients at these frequencies, with which the last octave stands for those beyond it
// too, where the sum of squares from k on is ∝ k^exponent.
Value with_tail(const Value& frequencies, double exponent) {
    Buffer weights = frequencies->entries;
    const double highest = weights.back();
    const double middle = std::floor(highest / 2);
    const double share = std::pow((highest + 0.5) / (middle + 0.5), exponent);
    for (double& weight : weights)
        weight = weight > middle ? 1 / std::sqrt(1 - share) : 1;
    return constant(std::move(weights));
}

// By Parseval's identity, what the coefficients leave of the squared L² norm lies at higher frequencies. It
// must be slight, or no more than the last octave can stand for.
void require_most_energy(std::span<const double> coefficients, std::span<const double> eigenvalues, double s,
                         double energy) {
    double weighted = 0;
    for (std::size_t i = 0; i < coefficients.size(); ++i)
        weighted += std::pow(1 + eigenvalues[i], s) * coefficients[i] * coefficients[i];
    const auto octave = coefficients.subspan(coefficients.size() / 2);
    const double left = std::isfinite(energy) ? (1 - 1e-9) * energy - dot(coefficients, coefficients) : 0;
    if (left > 3 * dot(octave, octave) && left * std::pow(1 + eigenvalues.back(), s) > 1e-3 * weighted)
        fail("this field has details too narrow for the norm of a fractional H(s)");
}

} // namespace

Value entries_norm(const Value& entries, double p) {
    const Value sizes = entrywise("abs", {entries});
    return std::isinf(p) ? greatest(sizes) : power(total(power(sizes, p)), 1 / p);
}

Value lebesgue_norm(const Field& field, double p, Quadrature& quadrature) {
    if (field.domain().kind == Domain::Kind::naturals)
        return entries_norm(sequence_terms(field), p);
    if (std::isinf(p))
        return entries_norm(concatenate({dense_samples(field, quadrature), searched_size(field)}), p);
    if (p == 2)
        return power(squared_norm(field, quadrature), 0.5);
    const Field exponent = Field::of(uniform_field(field.domain(), filled(p)));
    return power(integral(pointwise("^", {pointwise("abs", {field}, quadrature), exponent}, quadrature)),
                 1 / p);
}

Value sobolev_norm(const Field& field, double s, Quadrature& quadrature) {
    constexpr double most_derivatives = 8;
    const Domain& domain = field.domain();
    const bool whole = s >= 0 && s <= most_derivatives && s == std::round(s);
    const bool series = std::ranges::all_of(field.terms, [](const Field::Term& term) {
        return term.source->coefficients_in(Eigenbasis::fourier) != nullptr;
    });
    if (whole && !series)
        return whole_sobolev_norm(field, static_cast<int>(s), quadrature);
    if (!domain.periodic())
        fail("on an interval, the norm of H(s) needs a whole s from 0 to 8");
    if (!series && s > 2)
        fail("for a fractional s > 2, the norm of H(s) needs a `fourier` series");
    double tail_exponent = series ? -1 : 2 * (s - fourier_decay(field, s)) + 1;
    if (tail_exponent >= 0)
        fail(field.has_jumps() ? "this norm is infinite, since the field has jumps"
                               : "this norm is infinite, since a derivative of the field has jumps");
    if (s > 0 && !series && has_fine_detail(field))
        tail_exponent = measured_tail_exponent(field, s);
    const auto highest = [&] { return quadrature.pieces(std::max(512UZ, 2 * field.resolution())); };
    Value coefficients = filled(0);
    for (const Field::Term& term : field.terms) {
        const Value own =
            multiply(term.factor, eigen_coefficients(*term.source, Eigenbasis::fourier, highest));
        const std::size_t size = std::max(own->size, coefficients->size);
        coefficients = add(mapped(window(size, coefficients->size, 0), coefficients),
                           mapped(window(size, own->size, 0), own));
    }
    const Basis basis = eigenbasis(Eigenbasis::fourier, domain);
    const Value frequencies = basis.indexes(coefficients->size);
    const Value eigenvalues = basis.eigenvalues(frequencies);
    if (!series && field.is_known())
        require_most_energy(coefficients->entries, eigenvalues->entries, s,
                            squared_norm(field, quadrature)->entries.front());
    if (!series)
        coefficients = multiply(with_tail(frequencies, tail_exponent), coefficients);
    return entries_norm(multiply(power(add(filled(1), eigenvalues), s / 2), coefficients), 2);
}

Value variation_norm(const Field& field, Quadrature& quadrature) {
    if (Value size = searched_size(field); std::isinf(size->entries.front()))
        return size;
    const Value samples = dense_samples(field, quadrature);
    std::vector<std::size_t> next(samples->size);
    std::ranges::iota(next, std::size_t{1});
    next.back() = field.domain().periodic() ? 0 : samples->size - 1;
    return add(lebesgue_norm(field, 1, quadrature),
               entries_norm(subtract(gathered(samples, next), samples), 1));
}

} // namespace bip
