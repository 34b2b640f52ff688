// The facts of each law of one number.
#include "compiler/builtins/builtin.hpp"
#include "compiler/check/priors/law.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

using Ranges = std::span<const Range>;

bool compact(const Range& shape) {
    return shape.bounded() && shape.low > 0;
}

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

// A law on (0, ∞) whose density is like t^(near_zero − 1) at 0.
Law positive(const Tail& upper, const Tail& lower, const Range& near_zero, bool log_regular) {
    const bool bounded = near_zero.low >= 1 && log_regular;
    return {.support = {Range::above(0)},
            .reach = Range::above(0),
            .upper = upper,
            .right = lower,
            .near_zero = near_zero.low,
            .zero_density = near_zero.high,
            .density = {.bounded = bounded,
                        .continuous = near_zero.low > 1,
                        .log_regular = log_regular,
                        .piecewise = bounded},
            .divisible = true};
}

Tail gaussian_tail() {
    return Tail::stretched(2, pow(Real(2), half));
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

Law bounded_law(const Range& lower, const Range& upper, bool bounded_density) {
    Law law{.support = {Range::open(lower.low, upper.high)},
            .reach = std::nullopt,
            .upper = Tail::bounded(),
            .divisible = false};
    if (lower.high < upper.low)
        law.reach = Range::open(lower.high, upper.low);
    law.density = {.bounded = bounded_density, .piecewise = bounded_density};
    return law;
}

Law uniform(Ranges parameters) {
    const Range& lower = parameters[0];
    const Range& upper = parameters[1];
    Law law = bounded_law(lower, upper, lower.high < upper.low);
    law.symmetric = lower.is(-upper.low) && upper.is(upper.low);
    law.near_zero = law.density.bounded ? 1 : 0;
    if (lower.high <= 0 && upper.low > 0)
        law.zero_density = 1;
    return law;
}

Law beta(Ranges shapes) {
    const bool steady = compact(shapes[0]) && compact(shapes[1]);
    Law law =
        bounded_law(Range::point(0), Range::point(1), steady && shapes[0].low >= 1 && shapes[1].low >= 1);
    law.density.continuous = shapes[0].low > 1 && shapes[1].low > 1;
    law.near_zero = shapes[0].low;
    law.zero_density = shapes[0].high;
    return law;
}

Law gamma_of_shape(const Range& shape) {
    Law law = positive(Tail::stretched(1, 1), Tail::stretched(1, 1), shape, compact(shape));
    law.triple = fmt::format("no Gaussian part and the Lévy measure {}·exp(−x)/x dx on x > 0", shape.text());
    return law;
}

Law inverse_gamma(Ranges parameters) {
    const Range& shape = parameters[0];
    Law law = positive(Tail::power(shape.low), Tail::power(shape.high), {infinity, infinity}, compact(shape));
    law.triple = "no Gaussian part, being a generalised gamma convolution";
    return law;
}

Law lognormal(Ranges parameters) {
    const Tail tail = Tail::stretched(0, 0);
    Law law = positive(tail, tail, {infinity, infinity}, compact(parameters[1]));
    law.triple = "no Gaussian part, being a generalised gamma convolution";
    return law;
}

Law half_normal(Ranges) {
    Law law = positive(gaussian_tail(), gaussian_tail(), Range::point(1), true);
    law.divisible = false;
    return law;
}

Law half_cauchy(Ranges) {
    Law law = positive(Tail::power(1), Tail::power(1), Range::point(1), true);
    law.triple = "no Gaussian part, and positive jumps";
    return law;
}

Law counts_up_to(const Real& most) {
    return {.support = {{0, most}}, .reach = std::nullopt, .diffuse = false};
}

std::vector<LawFacts> scalar_laws() {
    const LawParameter location{Role::location};
    const LawParameter scale{Role::scale, Range::above(0), "positive"};
    const LawParameter rate{Role::rate, Range::above(0), "positive"};
    const LawParameter shape{Role::shape, Range::above(0), "positive"};
    const LawParameter mean{Role::shape, Range::from(0), "not negative"};
    const LawParameter chance{Role::shape, {0, 1}, "between 0 and 1"};
    return {
        {"normal", {location, scale}, normal},
        {"laplace", {location, scale}, laplace},
        {"cauchy", {location, scale}, cauchy},
        {"student_t", {{Role::freedom, Range::above(0), "positive"}, location, scale}, student},
        {"stable",
         {{Role::shape, {0, 2, true}, "above 0 and at most 2"},
          {Role::shape, {-1, 1}, "between -1 and 1"},
          scale,
          location},
         stable},
        {"horseshoe", {scale}, horseshoe},
        {"gpq", {shape, shape}, [](Ranges shapes) { return generalised(shapes[0], shapes[1]); }},
        {"lp", {shape}, [](Ranges shapes) { return generalised(shapes[0], Range::point(1)); }},
        {"wp", {shape}, [](Ranges shapes) { return generalised(shapes[0], shapes[0]); }},
        {"uniform", {{Role::end}, {Role::end}}, uniform},
        {"gamma", {shape, rate}, [](Ranges parameters) { return gamma_of_shape(parameters[0]); }},
        {"inverse_gamma", {shape, scale}, inverse_gamma},
        {"exponential", {rate}, [](Ranges) { return gamma_of_shape(Range::point(1)); }},
        {.name = "lognormal",
         .parameters = {{Role::log_scale}, shape},
         .standard = lognormal,
         .on_logarithms = "normal"},
        {"beta", {shape, shape}, beta},
        {"half_normal", {scale}, half_normal},
        {"half_cauchy", {scale}, half_cauchy},
        {"poisson", {mean}, [](Ranges) { return counts_up_to(infinity); }, true},
        {"bernoulli", {chance}, [](Ranges) { return counts_up_to(1); }, true},
        {"binomial",
         {mean, chance},
         [](Ranges parameters) { return counts_up_to(parameters[0].high); },
         true},
        {"negative_binomial", {mean, shape}, [](Ranges) { return counts_up_to(infinity); }, true},
    };
}

} // namespace

const LawFacts* facts_of(const Builtin& builtin) {
    static const std::vector<LawFacts> table = scalar_laws();
    const auto found = std::ranges::find(table, builtin.name, &LawFacts::name);
    return found == table.end() ? nullptr : &*found;
}

} // namespace bip::checking
