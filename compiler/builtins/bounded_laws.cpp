// Laws of one number on an interval or a half-line.
#include "compiler/builtins/scalar_law.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

// A law on (0, ∞) whose density is like t^(near_zero − 1) at 0.
Law on_half_line(const Tail& upper, const Tail& lower, const Range& near_zero, bool log_regular) {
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
    Law law = on_half_line(Tail::stretched(1, 1), Tail::stretched(1, 1), shape, compact(shape));
    law.triple = fmt::format("no Gaussian part and the Lévy measure {}·exp(−x)/x dx on x > 0", shape.text());
    return law;
}

Law inverse_gamma(Ranges parameters) {
    const Range& shape = parameters[0];
    Law law =
        on_half_line(Tail::power(shape.low), Tail::power(shape.high), {infinity, infinity}, compact(shape));
    law.triple = "no Gaussian part, being a generalised gamma convolution";
    return law;
}

Law lognormal(Ranges parameters) {
    const Tail tail = Tail::stretched(0, 0);
    Law law = on_half_line(tail, tail, {infinity, infinity}, compact(parameters[1]));
    law.triple = "no Gaussian part, being a generalised gamma convolution";
    return law;
}

Law half_normal(Ranges) {
    Law law = on_half_line(gaussian_tail(), gaussian_tail(), Range::point(1), true);
    law.divisible = false;
    return law;
}

Law half_cauchy(Ranges) {
    Law law = on_half_line(Tail::power(1), Tail::power(1), Range::point(1), true);
    law.triple = "no Gaussian part, and positive jumps";
    return law;
}

} // namespace

Family bounded_laws() {
    return {
        scalar_law(
            {.name = "uniform",
             .parameters = {{{"lower", Takes::array}, {Role::end}}, {{"upper", Takes::array}, {Role::end}}},
             .manual = "The uniform law between two ends.",
             .example = "uniform(-1, 3)",
             .standard = uniform}),
        scalar_law({.name = "gamma",
                    .parameters = {shape("shape"), rate()},
                    .manual = "Density ∝ t^(shape−1)·exp(−rate·t), for t > 0.",
                    .example = "gamma(2, 3)",
                    .standard = [](Ranges parameters) { return gamma_of_shape(parameters[0]); },
                    .has_powers = true}),
        scalar_law({.name = "inverse_gamma",
                    .parameters = {shape("shape"), scale()},
                    .manual = "Density ∝ t^(−shape−1)·exp(−scale/t), for t > 0.",
                    .example = "inverse_gamma(3, 2)",
                    .standard = inverse_gamma}),
        scalar_law({.name = "exponential",
                    .parameters = {rate()},
                    .manual = "The exponential law, of mean 1/rate.",
                    .example = "exponential(2)",
                    .standard = [](Ranges) { return gamma_of_shape(Range::point(1)); }}),
        scalar_law({.name = "lognormal",
                    .parameters = {{{"mu", Takes::array, "0"}, {Role::log_scale}}, shape("sigma", "1")},
                    .manual = "The exponential of normal(mu, sigma).",
                    .example = "lognormal(log(2), 0.5)",
                    .standard = lognormal,
                    .is_normal_in_logarithms = true}),
        scalar_law({.name = "beta",
                    .parameters = {shape("a"), shape("b")},
                    .manual = "Density ∝ t^(a−1)·(1 − t)^(b−1), between 0 and 1.",
                    .example = "beta(2, 3)",
                    .standard = beta}),
        scalar_law({.name = "half_normal",
                    .parameters = {scale("sd")},
                    .manual = "The absolute value of normal(0, sd).",
                    .example = "half_normal(2)",
                    .standard = half_normal}),
        scalar_law({.name = "half_cauchy",
                    .parameters = {scale()},
                    .manual = "The absolute value of cauchy(0, scale).",
                    .example = "half_cauchy(2)",
                    .standard = half_cauchy}),
    };
}

} // namespace bip::builtins
