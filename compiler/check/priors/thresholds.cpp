// The decay that each family of bases needs to enter each space.
#include "compiler/check/priors/knowledge.hpp"
#include "compiler/check/priors/series.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

using enum Basis::Family;

Real inverse_order(const Tail& tail, int most) {
    return reciprocal(min(tail.order, most));
}

Threshold only_sufficient(Threshold threshold) {
    threshold.necessary = false;
    return threshold;
}

Threshold trigonometric_threshold(const Basis& basis, const Space& space, const Tail& tail, bool symmetric) {
    const Real offset = space.smoothness / basis.dimension();
    const bool plain = space.kind == Space::Kind::lebesgue && space.p.finite();
    if (space.p == 2 || space.kind == Space::Kind::variation || (plain && (symmetric || space.p <= 2)))
        return sequence_threshold(offset, 2, tail);
    if (!symmetric && !(space.p <= 2))
        return {.power =
                    offset + min(inverse_order(tail, 1), half - reciprocal(space.p) + inverse_order(tail, 2)),
                .necessary = false};
    Threshold result{.power = offset + inverse_order(tail, 2), .necessary = space.p >= 1};
    if (space.kind != Space::Kind::besov) {
        result.too_few = max(reciprocal(tail.order), 1);
        if (tail.order < 2 || tail.order > 2)
            result.enough = result.too_few;
    }
    return result;
}

Threshold wavelet_lebesgue(const Real& p, const Tail& tail) {
    const Real inverse = reciprocal(tail.order);
    if (!p.finite()) {
        Threshold result{.power = half + inverse, .enough = 1 + reciprocal(tail.exponent)};
        if (tail.order.finite()) {
            result.enough = max(inverse, 1);
            result.too_few = inverse;
        }
        return result;
    }
    Threshold result{.power = half + max(inverse - reciprocal(max(p, 1)), 0), .necessary = p >= 1};
    if (p > 1 && (p < tail.order || p > tail.order))
        result.enough = result.too_few = p < tail.order ? inverse_order(tail, 2) : inverse;
    return result;
}

Threshold wavelet_threshold(const Basis& basis, const Space& space, const Tail& tail) {
    const int dimension = basis.dimension();
    if (space.is_square())
        return sequence_threshold(0, 2, tail);
    if (space.kind == Space::Kind::variation) {
        Threshold result = sequence_threshold(reciprocal(Real(dimension)) - half, 1, tail);
        result.too_few = -infinity;
        return result;
    }
    if (space.kind != Space::Kind::besov)
        return wavelet_lebesgue(space.p, tail);
    // The coefficients bound the norm for s > −moments, and the norm bounds them for s < moments and above
    // −holder.
    const Real p = max(space.p, 1);
    const Real smoothness = min(max(space.smoothness, -basis.moments), basis.moments);
    Threshold result = sequence_threshold(smoothness / dimension + half - reciprocal(p), p, tail);
    const Real floor = basis.is_haar() ? reciprocal(p) - 1 : -basis.holder.low;
    result.necessary = space.p >= 1 && space.smoothness > floor;
    if (!(abs(space.smoothness) < basis.moments) || !(space.p >= 1) || (!p.finite() && smoothness.whole()))
        return {.power = result.power, .necessary = result.necessary};
    return result;
}

Threshold legendre_threshold(const Space& space, const Tail& tail, bool symmetric) {
    const Real& s = space.smoothness;
    const Real sum = inverse_order(tail, symmetric ? 2 : 1);
    if (space.is_square() ||
        (space.kind == Space::Kind::lebesgue && space.p < 4 && (symmetric || space.p <= 2)))
        return sequence_threshold(0, 2, tail);
    if (space.kind == Space::Kind::variation)
        return {.power = 1 + sum};
    if (space.kind != Space::Kind::besov)
        return {.power = max(half - 2 / space.p, 0) + sum};
    if (s < 0 && space.p <= 2)
        return only_sufficient(sequence_threshold(0, 2, tail));
    if (!(space.p <= 2))
        return {.power = half + max(s, 0) * 2 + sum, .necessary = !space.p.finite() && s > 0 && s <= 1};
    const Real growth = max(s, s * 2 - half);
    if (space.p == 2 && symmetric && (s < half || s > half))
        return sequence_threshold(growth, 2, tail);
    return {.power = growth + sum, .necessary = space.p == 2};
}

// The part that decides how an order compares with every power of n, and the power and logarithms otherwise.
Decay upper_decay(const Order& order, const Basis& basis) {
    const bool levels = basis.family == wavelet;
    const Order::Part leading = levels ? Order::rate : Order::power;
    for (int part = Order::beyond; part < leading; ++part) {
        const Range& exponent = order[static_cast<Order::Part>(part)];
        if (exponent.negative() || !(exponent.high <= 0))
            return {exponent.negative() ? infinity : -infinity};
    }
    const Range power = -order[leading] / Range::point((levels ? Real::log_two() : 1) * basis.dimension());
    Decay decay{power.low, -order[levels ? Order::power : Order::logs].high,
                power.low_open && power.low.finite()};
    if (levels && !order[Order::between].is(0))
        decay.logs = order[Order::between].negative() ? infinity : -infinity;
    if (!(order[Order::loglogs].high <= 0) || (levels && !(order[Order::logs].high <= 0)))
        decay.logs = decay.logs - sliver;
    return decay;
}

} // namespace

Basis Basis::of(Analysis& analysis, const NodeRef& node) {
    Basis basis = std::get<BasisFacts>(knowledge_of(*node->builtin))(analysis, *node);
    basis.domain = node->type.domain;
    return basis;
}

std::optional<bool> Basis::inside(const Space& space) const {
    if (family != wavelet || space.kind == Space::Kind::lebesgue ||
        (space.kind == Space::Kind::besov && space.smoothness <= 0))
        return true;
    if (space.kind == Space::Kind::continuous)
        return !is_haar();
    if (space.kind == Space::Kind::variation)
        return moments == 2 ? std::nullopt : std::optional(true);
    const Real& s = space.smoothness;
    if (is_haar() && s >= reciprocal(space.p))
        return false;
    if (is_haar() ? s < reciprocal(max(space.p, 1)) : s < holder.low || (space.p <= 2 && s < sobolev.low))
        return true;
    if (!is_haar() &&
        (s - max(reciprocal(space.p) - half, 0) > sobolev.high || s - reciprocal(space.p) > holder.high))
        return false;
    return std::nullopt;
}

const Rule& Basis::rule() const {
    constexpr std::array by_family{&rules::trigonometric, &rules::wavelet, &rules::legendre,
                                   &rules::sequence_test};
    return *by_family[static_cast<std::size_t>(family)];
}

Falloff Falloff::of(const Expansion& expansion, const Basis& basis) {
    if (expansion.terms.empty())
        return {.upper = {expansion.known ? infinity : -infinity}};
    Order order = expansion.terms.front().order;
    Falloff result{.upper = upper_decay(order, basis), .nonzero = expansion.two_sided()};
    if (result.nonzero) {
        for (Range& part : order.parts)
            part = -part;
        const Decay inverse = upper_decay(order, basis);
        result.lower = {-inverse.power, -inverse.logs, inverse.strict};
    }
    return result;
}

bool Threshold::passed_by(const Decay& upper) const {
    if (upper.power == infinity || upper.power > power)
        return true;
    return power.finite() && upper.power >= power &&
           (upper.strict || upper.logs > enough || (inclusive && enough.finite() && upper.logs >= enough));
}

bool Threshold::failed_by(const Decay& lower) const {
    if (!necessary || lower.power < power)
        return necessary;
    return power.finite() && lower.power <= power &&
           (lower.strict || lower.logs < too_few ||
            (!inclusive && too_few.finite() && lower.logs <= too_few));
}

Threshold sequence_threshold(const Real& offset, const Real& q, const Tail& tail) {
    if (!q.finite() && !tail.order.finite()) {
        const Real logs = reciprocal(tail.exponent);
        return {.power = offset, .enough = logs, .too_few = logs, .inclusive = true};
    }
    const Real inverse = reciprocal(min(q, tail.order));
    const bool apart = q < tail.order || q > tail.order;
    return {.power = offset + inverse,
            .enough = inverse * (apart ? 1 : 2),
            .too_few = inverse * (q == tail.order ? 2 : 1)};
}

Threshold threshold(const Basis& basis, const Space& space, const Tail& tail, bool symmetric) {
    if (basis.family == trigonometric)
        return trigonometric_threshold(basis, space, tail, symmetric);
    // With random signs only the wavelets' own norms matter, and these scale down to −moments − d/2.
    if (basis.family == wavelet && symmetric && space.p == 2 && space.smoothness <= -basis.moments &&
        space.smoothness > -basis.moments - half * basis.dimension())
        return only_sufficient(sequence_threshold(space.smoothness / basis.dimension(), 2, tail));
    if (basis.family == wavelet)
        return wavelet_threshold(basis, space, tail);
    return basis.family == legendre ? legendre_threshold(space, tail, symmetric)
                                    : sequence_threshold(0, space.p, tail);
}

Threshold point_threshold(const Basis& basis, int derivatives, const Tail& tail, bool symmetric) {
    const Real offset = Real(derivatives) / basis.dimension();
    if (basis.family != wavelet) {
        Threshold result = sequence_threshold(offset, symmetric ? 2 : 1, tail);
        if (basis.family == legendre)
            return {.power = result.power, .necessary = symmetric && derivatives == 0};
        result.necessary = symmetric;
        return result;
    }
    // At each level only a few wavelets reach the point, and for Haar exactly one of each kind.
    const Threshold levels = sequence_threshold(0, symmetric ? 2 : 1, tail);
    return {.power = offset + half,
            .enough = levels.power,
            .too_few = symmetric ? levels.power : -infinity,
            .necessary = basis.is_haar() && derivatives == 0};
}

} // namespace bip::checking
