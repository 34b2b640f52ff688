// Bounds on the late scales of a series, and on its values if its coefficients are bounded.
#include "compiler/check/priors/amplitude.hpp"

#include "compiler/check/values/fields.hpp"

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

// |f(k)| ≤ bound · z^power for every k from some index on, where z is k, or 2^k for wavelets.
struct Envelope {
    Real power;
    Range factor;
};

// From z = L on, exp(c·z^q) ≥ exp(c·L^q)·(z/L)^p for any p ≤ c·q·L^q, since it is convex in log z.
std::optional<Envelope> exponential_envelope(const Envelope& exponent, const Real& first) {
    const Real least = abs(exponent.factor).low * pow(first, exponent.power);
    if (!(exponent.power > 0) || !(least > 0) || !exponent.factor.is_number())
        return std::nullopt;
    const Real power = Real::of(std::floor(std::min((least * exponent.power).low(), 8.0) * 8) / 8);
    const Range factor = Range::from(exp(min(least, 100)) / pow(first, power));
    if (exponent.factor.negative())
        return Envelope{-power, reciprocal(factor)};
    return exponent.factor.positive() ? std::optional(Envelope{power, factor}) : std::nullopt;
}

std::optional<Envelope> envelope(Analysis& analysis, const NodeRef& node, const Range& variable, bool levels,
                                 int& budget);

// Of exp(f), of b^f for a base without the index, and of −f.
std::optional<Envelope> of_one_input(Analysis& analysis, const NodeRef& node, const Range& variable,
                                     int& budget) {
    const bool geometric = node->calls("^") && node->inputs[0]->free_levels == 0;
    if (!geometric && !node->calls("exp") && !node->calls("negate"))
        return std::nullopt;
    auto inner =
        --budget < 0 ? std::nullopt : envelope(analysis, node->inputs.back(), variable, false, budget);
    if (!inner)
        return std::nullopt;
    if (node->calls("negate"))
        return Envelope{inner->power, -inner->factor};
    if (geometric)
        inner->factor = inner->factor * log(analysis.value(node->inputs[0]).range());
    return exponential_envelope(*inner, variable.low);
}

std::optional<Envelope> envelope(Analysis& analysis, const NodeRef& node, const Range& variable, bool levels,
                                 int& budget) {
    const Range range = analysis.value(node).range();
    if (node->kind == Node::Kind::parameter && !levels)
        return Envelope{1, Range::point(1)};
    if (const auto found = levels ? std::nullopt : of_one_input(analysis, node, variable, budget))
        return found;
    const bool composite =
        node->calls("+") || node->calls("-") || node->calls("*") || node->calls("/") || node->calls("^");
    const Expansion expansion =
        levels && node->free_levels != 0 ? expansion_in_parameter(analysis, node, 0) : Expansion{};
    if (levels && node->calls("^") && node->inputs[0]->free_levels == 0 && expansion.terms.size() == 1) {
        // c·2^(power·j), exactly, if the exponent is affine in j.
        const Term& term = expansion.terms.front();
        const bool affine =
            std::ranges::all_of(nodes_below(std::array{node->inputs[1]}), [](const NodeRef& below) {
                return below->free_levels == 0 || !below->builtin || below->calls("+") || below->calls("-") ||
                       below->calls("*") || below->calls("negate");
            });
        if (affine && term.order[Order::beyond].is(0) && term.order[Order::rate].thin())
            return Envelope{term.order[Order::rate].value() / Real::log_two(), term.coefficient};
    }
    if (node->free_levels == 0 || !composite || --budget < 0)
        return range.bounded() ? std::optional(Envelope{0, range}) : std::nullopt;
    const auto a = envelope(analysis, node->inputs[0], variable, levels, budget);
    const auto b = envelope(analysis, node->inputs[1], variable, levels, budget);
    if (!a || !b)
        return range.bounded() ? std::optional(Envelope{0, range}) : std::nullopt;
    if (node->calls("*") || node->calls("/"))
        return node->calls("*") ? Envelope{a->power + b->power, a->factor * b->factor}
                                : Envelope{a->power - b->power, a->factor / b->factor};
    if (node->calls("^"))
        return b->power == 0 && b->factor.thin()
                   ? std::optional(Envelope{a->power * b->factor.value(), pow(a->factor, b->factor)})
                   : std::nullopt;
    const Real power = max(a->power, b->power);
    const auto relative = [&](const Envelope& one) {
        return one.factor * pow(variable, Range::point(one.power - power));
    };
    return Envelope{power, node->calls("+") ? relative(*a) + relative(*b) : relative(*a) - relative(*b)};
}

// Along an axis of length 1. A cosine and sine of one frequency together reach at most √2·√2.
Real height_of(const Basis& basis, int index) {
    if (basis.family == Basis::Family::legendre || index == 0)
        return pow(Real(2 * index + 1), half);
    return basis.domain.periodic() ? Real(2) : pow(Real(2), half);
}

// From the index `first` ≥ 1 on.
std::optional<Envelope> scale_envelope(Analysis& analysis, const Series& series, const Real& first) {
    const bool levels = series.noise.basis.family == Basis::Family::wavelet;
    const Analysis::Binding binding(analysis, Analysis::every_level, {Value::of(Range::from(first))});
    int budget = 64;
    return envelope(analysis, series.scale, Range::from(levels ? pow(Real(2), first) : first), levels,
                    budget);
}

} // namespace

Real scale_bound_from(Analysis& analysis, const Series& series, const Real& first) {
    const Real plain = series.scale_at(analysis, Range::from(first)).magnitude();
    if (!(first >= 1) || series.noise.basis.family == Basis::Family::wavelet)
        return plain;
    const auto rest = scale_envelope(analysis, series, first);
    return rest && rest->power <= 0 && rest->factor.defined && rest->factor.bounded()
               ? min(plain, rest->factor.magnitude() * pow(first, rest->power))
               : plain;
}

// Σ |scale|·sup|ψ| over the first indexes, and by an envelope beyond them. For waves, polynomials and Haar
// wavelets.
Range Series::amplitude(Analysis& analysis) const {
    const Basis& basis = noise.basis;
    const bool levels = basis.is_haar();
    const bool polynomials = basis.family == Basis::Family::legendre;
    if (!coefficients.range().bounded() || shift ||
        (!levels && !polynomials && basis.family != Basis::Family::trigonometric))
        return {};
    const bool plane = basis.dimension() == 2;
    const Real root_two = pow(Real(2), half);
    // A point meets one wavelet of each kind at each level. A polynomial's height is at most 2·√i.
    const Real wave = polynomials ? Real(2) : height_of(basis, 1);
    const auto height = [&](int index) { return height_of(basis, index); };
    const Real rise = polynomials ? half : 0;
    const Real kinds = plane ? 3 : 1;
    const int last = levels || plane ? 16 : 64;
    const auto size = [&](const Real& index) { return scale_at(analysis, Range::point(index)).magnitude(); };
    Real sum = levels ? size(0) : 0;
    for (int i = basis.first; i <= last; ++i) {
        if (levels || !plane)
            sum = sum + (levels ? kinds * pow(root_two, i * basis.dimension()) : height(i)) * size(i);
        for (int j = basis.first; j <= i && plane && !levels; ++j)
            sum = sum + height(i) * height(j) * (i == j ? 1 : 2) * size(pow(Real(i * i + j * j), half));
    }
    const auto rest = scale_envelope(analysis, *this, last);
    const Real decay = rest ? -rest->power - rise - (levels ? half : 1) * basis.dimension() : Real(0);
    if (!(decay > 0) || !rest->factor.defined)
        return {};
    // The sum of a falling function is below its integral. In the plane, at most 3·i pairs have i as their
    // greater index.
    const Real tail = levels ? pow(Real(2), -decay * last) / Real::log_two()
                             : pow(wave, basis.dimension()) * pow(Real(last), -decay);
    const Real bound = (sum + rest->factor.magnitude() * kinds * tail / decay) *
                       coefficients.range().magnitude() / pow(measure(basis.domain), half);
    return {-bound, bound};
}

} // namespace bip::checking
