#include "compiler/check/values/regularity.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {

std::string Space::text(bool sequences) const {
    const std::string exponent = p.finite() ? p.text() : "inf";
    if (kind == Kind::continuous || kind == Kind::variation)
        return kind == Kind::continuous ? "C" : "BV";
    if (sequences)
        return fmt::format("ell({})", exponent);
    if (kind == Kind::lebesgue)
        return p == 1 || p == 2 ? "L" + exponent : fmt::format("L({})", exponent);
    if (p == 2 || !p.finite())
        return fmt::format("{}({})", p == 2 ? "H" : "Holder", smoothness.text());
    return fmt::format("B({}, {})", smoothness.text(), exponent);
}

Regularity Regularity::smooth() {
    return {.sobolev = infinity,
            .holder = infinity,
            .size = Integrability::uniform(),
            .point_derivatives = 1000,
            .continuous = true,
            .variation = true};
}

Regularity Regularity::constant() {
    Regularity result = smooth();
    result.flat = true;
    result.spectral = true;
    return result;
}

Regularity Regularity::piecewise_constant() {
    return {.sobolev = half, .size = Integrability::uniform(), .point_derivatives = 0, .variation = true};
}

Regularity Regularity::piecewise_linear() {
    Regularity result = smooth().kinked();
    result.point_derivatives = 1;
    return result;
}

bool Regularity::lies_in(const Space& space) const {
    if (space.kind == Space::Kind::continuous)
        return continuous;
    if (space.kind == Space::Kind::variation)
        return variation || sobolev > 1;
    const bool integrable = size.bounded || space.p < size.power;
    if (space.kind == Space::Kind::lebesgue)
        return integrable || (space.p <= 2 && sobolev > 0);
    // Between H(s) and the bounded functions, interpolation gives B(2s/p, p).
    return (holder > 0 && space.smoothness < holder) || (space.p <= 2 && space.smoothness < sobolev) ||
           (integrable && size.summable() && (space.smoothness < 0 || space.is_square())) ||
           (size.bounded && space.p >= 2 && space.p.finite() && space.smoothness * space.p < sobolev * 2);
}

Regularity Regularity::kinked() const {
    if (flat)
        return *this;
    Regularity result = *this;
    result.sobolev = sobolev > 0 ? min(sobolev, half * 3) : -infinity;
    result.holder = min(holder, 1);
    result.point_derivatives = std::min(point_derivatives, 0);
    result.coordinate = false;
    result.spectral = false;
    return result;
}

Regularity Regularity::roughened(bool still_continuous) const {
    if (flat)
        return *this;
    Regularity result = kinked();
    result.sobolev = -infinity;
    result.holder = 0;
    result.continuous = continuous && still_continuous;
    result.variation = false;
    return result;
}

Regularity meet(const Regularity& a, const Regularity& b) {
    return {.sobolev = min(a.sobolev, b.sobolev),
            .holder = min(a.holder, b.holder),
            .size = {min(a.size.power, b.size.power), a.size.bounded && b.size.bounded},
            .point_derivatives = std::min(a.point_derivatives, b.point_derivatives),
            .continuous = a.continuous && b.continuous,
            .variation = a.variation && b.variation,
            .flat = a.flat && b.flat,
            .inside_only = a.inside_only || b.inside_only,
            .pinned = a.pinned || b.pinned,
            .spectral = a.spectral && b.spectral,
            .sequence = max(a.sequence, b.sequence)};
}

void Rates::set_from(Sense first, const Real& rate) {
    std::fill(of.begin() + first, of.end(), Real(rate));
}

Rates min(const Rates& a, const Rates& b) {
    Rates result;
    std::ranges::transform(a.of, b.of, result.of.begin(),
                           [](const Real& x, const Real& y) { return min(x, y); });
    result.derivative_cost = std::max(a.derivative_cost, b.derivative_cost);
    return result;
}

} // namespace bip::checking
