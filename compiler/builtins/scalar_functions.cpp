// Functions that act entry by entry on arrays, and point by point on fields.
#include "compiler/builtins/families.hpp"

#include <algorithm>
#include <cmath>

namespace bip::builtins {
namespace {

Builtin of_one(std::string_view name, std::string_view manual, std::string_view example) {
    return {.name = name,
            .parameters = {{"x", Takes::quantity}},
            .manual = manual,
            .example = example,
            .type = [](Call& call) { return call.spread(); },
            .linearity = {.entry_by_entry = true}};
}

Builtin of_two(std::string_view name, std::string_view manual, std::string_view example) {
    Builtin builtin = of_one(name, manual, example);
    builtin.parameters = {{"a", Takes::quantity}, {"b", Takes::quantity}};
    return builtin;
}

Builtin internal_function(std::string_view name) {
    Builtin builtin = of_one(name, {}, {});
    builtin.internal = true;
    return builtin;
}

Value logarithm(Step& step) {
    step.require_no_pole(0, {.low = 0, .low_open = true, .finite = false}, "positive");
    return log(step.values(0));
}

Value logarithm_of_one_plus(Step& step) {
    step.require(step.node->inputs[0], Range::above(-1), "above -1");
    return log(Value::number(1) + step.values(0));
}

Value square_root(Step& step) {
    step.require(step.node->inputs[0], {.low = 0, .finite = false}, "not negative");
    return pow(step.values(0), Value::number(half));
}

Range cosine(const Range& a) {
    return sin(a + Range::point(Real::pi() * half));
}

Range hyperbolic_tangent(const Range& a) {
    return increasing([](double x) { return std::tanh(x); }, a, Range::open(-1, 1));
}

Range inverse_tangent(const Range& a) {
    return increasing([](double x) { return std::atan(x); }, a,
                      Range::open(-Real::pi() * half, Real::pi() * half));
}

Range error_function(const Range& a) {
    return increasing([](double x) { return std::erf(x); }, a, Range::open(-1, 1));
}

// Bounded and smooth, with a bounded derivative.
template <Range (*image)(const Range&)>
Value bounded_function(Step& step) {
    return mapped(step.values(0), image, Growth::bounded());
}

// For one that is c·x + O(x³) near 0, where `slope` holds c.
Expansion through_zero(const Expansion& a, Range (*image)(const Range&), const Range& slope) {
    if (a.vanishes())
        return a * Expansion::constant(slope) + a * a * a * Expansion::constant({});
    return a.known
               ? Expansion::constant(a.bounded() ? image(a.eventually()) : image(a.eventually()).closure())
               : a;
}

template <Range (*image)(const Range&)>
Expansion odd_expansion(const Node&, Expansions a) {
    return through_zero(a[0], image, Range::point(1));
}

Value tangent(Step& step) {
    const Value& a = step.values(0);
    const Value below = mapped(a, cosine, Growth::bounded()).tighten();
    step.require(below.range().nonzero(), step.node->inputs[0], "the argument of `tan` avoids its poles");
    Value result = mapped(a, sin, Growth::bounded()).tighten() * pow(below, Value::number(-1));
    result.diffuse = a.diffuse;
    return result;
}

Value sigmoid(Step& step) {
    const Value& a = step.values(0);
    const auto image = [](const Range& x) {
        return intersection(reciprocal(Range::point(1) + exp(-x)),
                            x.finite ? Range::open(0, 1) : Range{0, 1});
    };
    Value result = mapped(a, image, Growth::bounded());
    result.inverse = Growth::bounded(1) + exp(a.below);
    result.regularity.inverse = a.regularity.size.bounded ? Integrability::uniform() : Integrability{};
    return result;
}

Value softplus(Step& step) {
    const Value& a = step.values(0);
    const auto image = [](const Range& x) {
        Range result =
            increasing([](double t) { return std::max(t, 0.0) + std::log1p(std::exp(-std::abs(t))); }, x,
                       Range::above(0));
        result.finite = x.finite || x.high < infinity;
        return result;
    };
    Value result = mapped(a, image, Growth::bounded());
    result.above = Growth::bounded(1) + a.above;
    result.inverse = Growth::bounded(2) * exp(a.below);
    result.moments = a.moments;
    result.regularity.size = a.regularity.size;
    result.regularity.inverse = a.regularity.size.bounded ? Integrability::uniform() : Integrability{};
    return result;
}

Value log_gamma(Step& step) {
    step.require(step.node->inputs[0], Range::above(0), "positive");
    // It is convex, and least, just above −1/8, near 1.46.
    const auto image = [](const Range& x) {
        if (!x.bounded() || !(x.low > 0))
            return Range::from(Real::fraction(-1, 8));
        const auto at = [](double t) {
            int sign = 0;
            const double value = lgamma_r(t, &sign);
            return Range::point(Real::between(value, value) +
                                Real::between(-1e-14, 1e-14) * (1 + Real::of(std::abs(value))));
        };
        const Range ends = hull(at(x.low.low()), at(x.high.high()));
        return x.high.high() < 1.46 || x.low.low() > 1.47 ? ends
                                                          : hull(ends, Range::point(Real::fraction(-1, 8)));
    };
    Value result = mapped(step[0], image, Growth{});
    result.diffuse = 0;
    return result;
}

} // namespace

Family scalar_functions() {
    return {
        {of_one("exp", "The exponential.", "exp([0, 1])"),
         Transfer{.value = [](Step& a) { return exp(a.values(0)); },
                  .expansion = [](const Node&, Expansions a) { return exp(a[0]); },
                  .monotone = true}},
        {of_one("log", "The natural logarithm.", "log(2)"),
         Transfer{.value = logarithm,
                  .expansion = [](const Node&, Expansions a) { return log(a[0]); },
                  .monotone = true}},
        {of_one("log1p", "log(1 + x), accurate for small x.", "log1p(1e-9)"),
         Transfer{.value = logarithm_of_one_plus,
                  .expansion = [](const Node&, Expansions a) { return log(Expansion::number(1) + a[0]); },
                  .monotone = true}},
        {of_one("sqrt", "The square root.", "sqrt(2)"),
         Transfer{.value = square_root,
                  .expansion = [](const Node&, Expansions a) { return pow(a[0], Expansion::number(half)); },
                  .monotone = true}},
        {of_one("abs", "The absolute value.", "abs(-3)"),
         Transfer{.value = [](Step& a) { return abs(a.values(0)); },
                  .expansion = [](const Node&, Expansions a) { return abs(a[0]); },
                  .monotone = true}},
        {of_one("sin", "The sine, of radians.", "sin(pi / 6)"),
         Transfer{.value = bounded_function<sin>, .expansion = odd_expansion<sin>}},
        {of_one("cos", "The cosine, of radians.", "cos(pi / 3)"),
         Transfer{.value = bounded_function<cosine>,
                  .expansion = [](const Node&,
                                  Expansions a) { return Expansion::constant(cosine(a[0].eventually())); }}},
        {of_one("tan", "The tangent, of radians.", "tan(pi / 4)"),
         Transfer{.value = tangent,
                  .expansion =
                      [](const Node&, Expansions a) {
                          return a[0].vanishes() ? through_zero(a[0], sin, Range::point(1))
                                                 : Expansion::unknown();
                      }}},
        {of_one("tanh", "The hyperbolic tangent.", "tanh(1)"),
         Transfer{.value = bounded_function<hyperbolic_tangent>,
                  .expansion = odd_expansion<hyperbolic_tangent>,
                  .monotone = true}},
        {of_one("atan", "The inverse tangent, in radians.", "atan(1)"),
         Transfer{.value = bounded_function<inverse_tangent>,
                  .expansion = odd_expansion<inverse_tangent>,
                  .monotone = true}},
        {of_one("erf", "The error function.", "erf(1)"),
         Transfer{.value = bounded_function<error_function>,
                  .expansion = [](const Node&,
                                  Expansions a) { return through_zero(a[0], error_function, {1, half * 3}); },
                  .monotone = true}},
        {of_one("sigmoid", "1 / (1 + exp(-x)).", "sigmoid(0)"),
         Transfer{.value = sigmoid,
                  .expansion =
                      [](const Node&, Expansions a) {
                          return pow(Expansion::number(1) + exp(-a[0]), Expansion::number(-1));
                      },
                  .monotone = true}},
        {of_one("softplus", "log(1 + exp(x)): positive, and near x for large x.", "softplus(-2)"),
         Transfer{.value = softplus,
                  .expansion =
                      [](const Node&, Expansions a) {
                          return a[0].positive() && a[0].diverges() ? a[0] + Expansion::constant({0, 1})
                                                                    : log(Expansion::number(1) + exp(a[0]));
                      },
                  .monotone = true}},
        {of_one("step", "1 where x ≥ 0, else 0.", "step([-1, 0, 1])"),
         Transfer{.value = [](Step& a) { return step(a.values(0), true); },
                  .expansion = [](const Node&, Expansions a) { return step(a[0], true); },
                  .jumps = true}},
        {of_two("min", "The lesser of two, entry by entry.", "min([1, 5], 3)"),
         Transfer{.value = [](Step& a) { return -max(-a.values(0), -a.values(1)); },
                  .expansion = [](const Node&, Expansions a) { return -max(-a[0], -a[1]); }}},
        {of_two("max", "The greater of two, entry by entry.", "max([1, 5], 3)"),
         Transfer{.value = [](Step& a) { return max(a.values(0), a.values(1)); },
                  .expansion = [](const Node&, Expansions a) { return max(a[0], a[1]); }}},
        // log Γ(x), for the constants in the laws of functions.
        {internal_function("log_gamma"), Transfer{.value = log_gamma}},
    };
}

} // namespace bip::builtins
