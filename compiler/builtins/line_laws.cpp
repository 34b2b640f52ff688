// Laws of one number that reach over the whole line.
#include "compiler/builtins/scalar_law.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip::builtins {
namespace {

// A symmetric law with a regular density.
Law bell(const Tail& upper, const Tail& lower, const Tail& decay) {
    return {
        .upper = upper,
        .right = lower,
        .left = lower,
        .near_zero = 1,
        .zero_density = 1,
        .symmetric = true,
        .density = {.bounded = true, .continuous = true, .regular = true, .piecewise = true, .decay = decay},
        .divisible = true};
}

Law normal(Ranges) {
    Law law = bell(gaussian_tail(), gaussian_tail(), gaussian_tail());
    law.paths = {Range::point(2), false, false};
    law.triple = "a Gaussian part of variance 1 and no jumps";
    return law;
}

Law laplace(Ranges) {
    const Tail tail = Tail::stretched(1, 1);
    Law law = bell(tail, tail, tail);
    law.triple = "no Gaussian part and the Lévy measure exp(−|x|)/|x| dx";
    return law;
}

Law cauchy(Ranges) {
    Law law = bell(Tail::power(1), Tail::power(1), Tail::power(2));
    law.paths.activity = Range::point(1);
    law.triple = "no Gaussian part and the Lévy measure dx/(π x²)";
    return law;
}

// Its density is below the normal one's peak for every nu.
Law student(Ranges parameters) {
    const Range& nu = parameters[0];
    Law law = bell(Tail::power(nu.low), Tail::power(nu.high), Tail::power(nu.low + 1));
    law.density.regular = nu.low > 0;
    law.triple = fmt::format(
        "no Gaussian part and a Lévy measure like dx/x² near 0 and dx/|x|^(1 + {}) far out", nu.text());
    return law;
}

Law stable(Ranges parameters) {
    const Range& alpha = parameters[0];
    const Range& beta = parameters[1];
    if (alpha.is(2)) {
        Law law = normal({});
        law.upper = law.right = law.left = Tail::stretched(2, 2);
        law.triple = "a Gaussian part of variance 2 and no jumps";
        return law;
    }
    const bool jumps = alpha.misses(Range::from(2));
    Law law = bell(Tail::power(alpha.low), jumps ? Tail::power(alpha.high) : Tail::bounded(),
                   Tail::power(alpha.low + 1));
    law.symmetric = beta.is(0);
    if (!beta.misses(-Range::from(1)))
        law.right = Tail::bounded();
    if (!beta.misses(Range::from(1)))
        law.left = Tail::bounded();
    const bool two_sided = alpha.low >= 1 || beta.within(Range::open(-1, 1));
    if (!two_sided) {
        law.reach = beta.low >= 0 ? std::optional(Range::above(0)) : std::nullopt;
        law.zero_density = infinity;
    }
    law.density.bounded = law.density.piecewise = alpha.low > 0;
    law.density.regular = two_sided && alpha.low > 0;
    law.near_zero = alpha.low > 0 ? 1 : 0;
    law.paths = {alpha, true, jumps};
    law.triple = fmt::format("no Gaussian part and the Lévy measure c·(1 ± {}) dx/|x|^(1 + {})", beta.text(),
                             alpha.text());
    return law;
}

Law horseshoe(Ranges) {
    Law law = bell(Tail::power(1), Tail::power(1), {});
    law.density = {};
    law.triple = "no Gaussian part, being a normal mixture whose variance is infinitely divisible";
    return law;
}

// The a of exp(−|t/a|^p) that gives variance 1.
Real unit_width(const Range& p, const Range& q) {
    if (!p.thin() || !q.thin())
        return Real::between(0, infinity.high());
    int sign = 0;
    const double first = q.low.nearest() / p.low.nearest();
    const double logarithm = (lgamma_r(first, &sign) - lgamma_r(first + 2 / p.low.nearest(), &sign)) / 2;
    const double slack = 1e-9 * (1 + first);
    return exp(Real::between(logarithm - slack, logarithm + slack));
}

Law generalised(const Range& p, const Range& q) {
    const Real width = unit_width(p, q);
    Law law = bell(Tail::stretched(p.low, width.finite() ? width : infinity),
                   Tail::stretched(p.high, width.finite() ? width : 0), Tail::stretched(p.low, infinity));
    law.near_zero = q.low;
    law.zero_density = q.high;
    const bool steady = compact(p) && compact(q);
    law.density.bounded = law.density.piecewise = steady && q.low >= 1;
    law.density.continuous = q.low >= 1;
    law.density.positive = q.high <= 1;
    law.density.regular = steady && q.is(1) && p.low >= 1;
    law.divisible = std::nullopt;
    if ((p.high <= 1 && q.high <= 1) || (p.is(2) && q.is(1)))
        law.divisible = true;
    else if (q.low > 1 || (p.low > 1 && (p.misses(Range::point(2)) || q.high < 1)))
        law.divisible = false;
    law.triple = p.is(2) ? normal({}).triple : "no Gaussian part, being a mixture of Laplace laws";
    return law;
}

} // namespace

Family line_laws() {
    return {
        scalar_law({.name = "normal",
                    .parameters = {location("mean"), scale("sd")},
                    .manual = "The normal law.",
                    .example = "normal(0, 0.1)",
                    .standard = normal,
                    .has_powers = true}),
        scalar_law({.name = "laplace",
                    .parameters = {location(), scale()},
                    .manual = "Density ∝ exp(−|t − location| / scale).",
                    .example = "laplace(0, 2)",
                    .standard = laplace,
                    .has_powers = true}),
        scalar_law({.name = "cauchy",
                    .parameters = {location(), scale()},
                    .manual = "The Cauchy law. It has no mean.",
                    .example = "cauchy(0, 2)",
                    .standard = cauchy,
                    .has_powers = true}),
        scalar_law({.name = "student_t",
                    .parameters = {{{"nu", Takes::array}, {Role::freedom, Range::above(0), "positive"}},
                                   location(),
                                   scale()},
                    .manual = "Student's law with nu degrees of freedom. It has moments of order below nu.",
                    .example = "student_t(4, 0, 2)",
                    .standard = student}),
        scalar_law(
            {.name = "stable",
             .parameters = {{{"alpha", Takes::array}, {Role::shape, {0, 2, true}, "above 0 and at most 2"}},
                            {{"beta", Takes::array, "0"}, {Role::shape, {-1, 1}, "between -1 and 1"}},
                            scale(),
                            location()},
             .manual =
                 "The stable law in Nolan's S0 form. With alpha = 2 it is normal, of variance 2·scale².",
             .example = "stable(1.5)",
             .standard = stable,
             .has_powers = true}),
        scalar_law({.name = "horseshoe",
                    .parameters = {scale()},
                    .manual = "A centred normal whose sd is half_cauchy(scale).",
                    .example = "horseshoe(0.1)",
                    .standard = horseshoe}),
        scalar_law(
            {.name = "gpq",
             .parameters = {shape("p"), shape("q")},
             .manual =
                 "Hosseini's G_{p,q}: density ∝ |t|^(q−1)·exp(−|t/a|^p), with a such that the variance is 1.",
             .example = "gpq(0.5, 0.5)",
             .standard = [](Ranges shapes) { return generalised(shapes[0], shapes[1]); }}),
        scalar_law({.name = "lp",
                    .parameters = {shape("p")},
                    .manual = "gpq(p, 1).",
                    .example = "lp(0.5)",
                    .standard = [](Ranges shapes) { return generalised(shapes[0], Range::point(1)); }}),
        scalar_law({.name = "wp",
                    .parameters = {shape("p")},
                    .manual = "gpq(p, p).",
                    .example = "wp(0.5)",
                    .standard = [](Ranges shapes) { return generalised(shapes[0], shapes[0]); }}),
    };
}

} // namespace bip::builtins
