// From the thresholds to a series's regularity, its truncation rates, and the judgement of a stated space.
#include "compiler/check/priors/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

using enum Basis::Family;

// By how much the decay beats a threshold.
Real margin(const Terms& terms, const Real& needed) {
    const Decay& upper = terms.falloff.upper;
    if (!terms.dominated || (!needed.finite() && upper.power != infinity))
        return -infinity;
    return upper.power.finite() ? upper.power - needed : upper.power;
}

Real margin(const Terms& terms, const Space& space) {
    return margin(terms, threshold(terms.basis, space, terms.upper, terms.symmetric).power);
}

bool has_point_values(const Terms& terms, int derivatives) {
    const bool smooth_enough = derivatives == 0 || terms.basis.holder.low > derivatives;
    return terms.dominated && smooth_enough &&
           point_threshold(terms.basis, derivatives, terms.upper, terms.symmetric)
               .passed_by(terms.falloff.upper);
}

Real sobolev_limit(const Terms& terms) {
    const Real square = margin(terms, Space::sobolev(0));
    if (terms.basis.family != legendre) {
        const Real limit = min(square * terms.basis.dimension(), terms.basis.sobolev.low);
        const Real floor = -terms.basis.moments - (terms.symmetric ? half * terms.basis.dimension() : 0);
        return terms.basis.family == wavelet && !(limit > floor) ? -infinity : limit;
    }
    const Real spare = terms.symmetric ? square : margin(terms, reciprocal(min(terms.upper.order, 1)));
    return spare > 0 ? min(spare, (spare + half) * half) : -infinity;
}

std::string tail_words(const Tail& tail) {
    return tail.order.finite() ? fmt::format("coefficients with tails of order {}", tail.order.text())
                               : "light-tailed coefficients";
}

std::string falloff_text(const Terms& terms, const Decay& decay) {
    if (!decay.power.finite())
        return decay.power > 0 ? "decays faster than any power" : "has no bound by a power";
    return fmt::format("{} like {}", decay.power > 0 ? "decays" : "behaves",
                       terms.decay_text(decay.power, decay.logs));
}

// At the origin every cosine is positive and every sine is 0, and a bounded function has bounded Fejér means.
bool piles_up(const Terms& terms, const Space& space) {
    const bool bounded = space.kind == Space::Kind::continuous ||
                         (space.kind == Space::Kind::lebesgue && space.p == infinity) ||
                         (space.kind == Space::Kind::besov && space.p == infinity && space.smoothness > 0);
    return bounded && terms.one_sign && terms.basis.family == trigonometric && terms.basis.first == 0 &&
           sequence_threshold(0, 1, terms.lower).failed_by(terms.falloff.lower);
}

Judgement judge(const Terms& terms, const Space& space, bool is_shift) {
    const std::string place = space.text(terms.basis.family == canonical);
    const std::string_view what = is_shift ? "the shift" : "the scale";
    const auto inside = terms.basis.inside(space);
    if (inside != true) {
        const bool fails = inside == false && terms.falloff.nonzero && terms.random;
        return {fails ? Status::refuted : Status::unproved, &rules::obstruction,
                fmt::format("the basis's own functions are {} {}, whatever the decay",
                            inside == false ? "not in" : "not known to be in", place)};
    }
    const Threshold enough = threshold(terms.basis, space, terms.upper, terms.symmetric);
    Judgement result{.rule = &terms.basis.rule(), .label = falloff_text(terms, terms.falloff.upper)};
    std::string need = enough.power.finite()
                           ? fmt::format("decay faster than {}", terms.decay_text(enough.power, 0))
                           : "decay faster than any power";
    if (enough.power.finite() && enough.enough.finite() && enough.enough > 0)
        need += fmt::format(" (or that, times {}^-b with b {} {})",
                            terms.basis.family == wavelet ? "j" : "log(k)", enough.inclusive ? "≥" : ">",
                            enough.enough.text());
    result.reason =
        fmt::format("{} {}, and in {} {} {} {}", what, result.label, place,
                    is_shift ? "a shift" : tail_words(terms.upper), is_shift ? "needs" : "need", need);
    if (terms.lies_in(space)) {
        result.status = Status::proved;
        return result;
    }
    // Without random signs the coefficients decide only where the basis is unconditional.
    const bool periodic = terms.basis.domain.periodic();
    // On an interval or box, H(s) feels no boundary condition of sines for s < 1/2, or cosines for s < 3/2.
    const bool spectral = terms.basis.family == trigonometric && space.kind == Space::Kind::besov &&
                          space.p == 2 && space.smoothness >= 0 &&
                          space.smoothness < half * (terms.basis.insulated ? 3 : 1);
    const bool unconditional =
        terms.basis.family == canonical || space.is_square() || spectral ||
        (periodic && space.kind == Space::Kind::besov && (space.p == 2 || terms.basis.family == wavelet));
    if ((is_shift ? unconditional : terms.random) &&
        threshold(terms.basis, space, terms.lower, true).failed_by(terms.falloff.lower))
        result.status = Status::refuted;
    else if (!terms.dominated)
        result.reason = "no one tail is known to bound the coefficients of every index";
    if (!result.refuted() && piles_up(terms, space)) {
        result.status = Status::refuted;
        result.rule = &rules::fixed_shift;
        result.reason += "; the terms have one sign, so their sum at the origin is infinite";
    }
    return result;
}

} // namespace

bool Terms::lies_in(const Space& space) const {
    return dominated && basis.inside(space) == true &&
           threshold(basis, space, upper, symmetric).passed_by(falloff.upper);
}

Regularity Terms::regularity() const {
    Regularity result;
    if (basis.family == canonical) {
        result.point_derivatives = 0;
        result.size.bounded = lies_in(Space::lebesgue(infinity));
        for (const Real& q : {Real(4), Real(2), half * 3, Real(1), half, half * half})
            if (lies_in(Space::lebesgue(q)))
                result.sequence = q;
        return result;
    }
    result.sobolev = sobolev_limit(*this);
    const Real uniform = margin(*this, Space::lebesgue(infinity));
    result.holder =
        min(max(uniform * (basis.family == legendre ? half : basis.dimension()), 0), basis.holder.low);
    result.continuous = lies_in(Space::continuous());
    result.variation = lies_in(Space::variation());
    if (lies_in(Space::lebesgue(infinity)))
        result.size = Integrability::uniform();
    for (const Real& p : {Real(1000), Real(8), Real(5), Real(3), Real(2), half * 3, 1 + sliver})
        if (result.size.power == 0 && lies_in(Space::lebesgue(p)))
            result.size.power = p;
    while (result.point_derivatives < 8 && has_point_values(*this, result.point_derivatives + 1))
        ++result.point_derivatives;
    if (result.size.bounded)
        result.point_derivatives = std::max(result.point_derivatives, 0);
    result.inside_only = basis.family == legendre;
    result.pinned = basis.first == 1;
    result.spectral = basis.family == trigonometric;
    return result;
}

Rates Terms::rates() const {
    const Real logs = falloff.upper.logs >= 0 ? 0 : sliver;
    const auto beyond = [&](const Real& needed) { return margin(*this, needed) - logs; };
    const Real square = margin(*this, Space::sobolev(0)) - logs;
    if (basis.family == canonical)
        return Rates(square);
    Rates result(square + (symmetric ? half : 0));
    result.derivative_cost = basis.family == legendre ? 2 : 1;
    result.of[Rates::square] = square;
    result.of[Rates::uniform] = margin(*this, Space::lebesgue(infinity)) - logs - sliver;
    result.of[Rates::point] = basis.family == legendre
                                  ? result[Rates::uniform]
                                  : beyond(point_threshold(basis, 0, upper, symmetric).power);
    if (basis.family == legendre)
        return result;
    // Indicators have half a derivative in L². On a line, their Fourier coefficients fall like 1/n.
    const bool waves = basis.family == trigonometric;
    const Real steps = waves && basis.dimension() == 1
                           ? result[Rates::point] + 1
                           : result[Rates::kernel] + half / basis.dimension() - sliver;
    result.set_from(Rates::steps, steps);
    if (!waves || !(square > -infinity))
        return result;
    if (basis.domain.periodic())
        result.set_from(Rates::smooth, infinity);
    if (basis.insulated && basis.dimension() == 1)
        result.set_from(Rates::smooth, steps + 1);
    if (!basis.domain.periodic())
        result.of[basis.insulated ? Rates::neumann : Rates::dirichlet] = infinity;
    return result;
}

std::string Terms::decay_text(const Real& power, const Real& logs) const {
    const std::string exponent = (-power * basis.dimension()).text();
    const bool levels = basis.family == wavelet;
    std::string text = levels ? fmt::format("2^({}·j)", exponent)
                              : fmt::format("k^{}", exponent.contains('/') ? "(" + exponent + ")" : exponent);
    if (power == 0)
        text = "1";
    if (logs != 0 && logs.finite())
        text += fmt::format("·{}^{}", levels ? "j" : "log(k)", (-logs).text());
    return text;
}

std::vector<Edit> repairs(const Series& series, const Real& power) {
    const Basis& basis = series.noise.basis;
    const Span scale = series.call->argument("scale")->span;
    const Span law = series.call->argument("coefficients")->span;
    std::vector<Edit> edits;
    if (power.finite() && scale != series.call->span) {
        const double exponent =
            std::floor(std::max((power * basis.dimension()).nearest(), 0.0) * 10 + 1.001) / 10;
        edits.push_back({scale,
                         basis.family == wavelet ? fmt::format("j -> 2^(-{} * j)", exponent)
                                                 : fmt::format("k -> (1 + k)^-{}", exponent),
                         "let the scale decay faster"});
    }
    if (series.noise.upper.order.finite() && law != series.call->span)
        edits.push_back({law, "normal()", "use coefficients with light tails"});
    return edits;
}

Judgement membership(const Series& series, const Space& space) {
    if (!series.finite.proved())
        return series.finite;
    if (series.on_grid)
        return {series.noise.basis.inside(space) == true ? Status::proved : Status::unproved,
                &rules::grid_prior,
                "its scale indexes a finite vector, so it is a finite sum of the basis's functions"};
    Judgement result = judge(series.noise, space, false);
    result.span = series.call->argument("scale")->body()->span;
    result.edits = repairs(
        series, threshold(series.noise.basis, space, series.noise.upper, series.noise.symmetric).power);
    if (result.rule == &rules::obstruction)
        result.span = series.call->argument("basis")->span;
    if (!result.proved() || !series.mean)
        return result;
    Judgement shift = judge(*series.mean, space, true);
    shift.rule = &rules::fixed_shift;
    shift.span = series.shift->span;
    return shift.proved() ? result : shift;
}

} // namespace bip::checking
