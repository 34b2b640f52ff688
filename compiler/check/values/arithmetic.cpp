// The operators and the scalar functions.
#include "compiler/check/values/forms.hpp"
#include "compiler/check/values/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

using Expansions = std::span<const Expansion>;

Value number(const Real& value) {
    return Value::of(Range::point(value));
}

Expansion fixed(const Real& value) {
    return Expansion::constant(Range::point(value));
}

// A distribution has no values to act on.
const Value& values_of(Step& step, std::size_t index) {
    step.require(step[index].regularity.is_function(), step.node->inputs[index],
                 fmt::format("the field given to `{}` has point values", step.node->builtin->spelling()),
                 Condition::Kind::points);
    return step[index];
}

// A known 0 may be divided by, as in min(1, 1 / k): the range then carries the infinity.
void require_no_pole(Step& step, std::size_t index, const Range& need, std::string_view wording) {
    const bool known = step[index].depends == 0 && step[index].regularity.flat && !step[index].to_data.varies;
    if (!known || !step[index].range().within(need.closure()))
        step.require(step.node->inputs[index], need, wording);
}

Value multiplied(Step& step, const Value& second) {
    const bool both_fields = !step[0].regularity.flat && !second.regularity.flat;
    if (both_fields)
        values_of(step, 1);
    return (both_fields ? values_of(step, 0) : step[0]) * second;
}

Value divided(Step& step) {
    require_no_pole(step, 1, {.avoids_zero = true, .finite = false}, "not 0");
    return multiplied(step, pow(step[1], number(-1)));
}

Value power(Step& step) {
    const Value& base = values_of(step, 0);
    const Value& exponent = values_of(step, 1);
    const auto whole = [](const Range& entry) { return entry.is(entry.low) && entry.low.whole(); };
    const Array* known = exponent.entries.size() == 1 && !whole(exponent.entries[0])
                             ? step.analysis.array(step.node->inputs[1])
                             : nullptr;
    const bool some_whole =
        std::ranges::any_of(exponent.entries, whole) || (known && known->values.size() > most_entries);
    if (std::ranges::all_of(exponent.entries, whole)) {
        if (!(exponent.range().low >= 0))
            require_no_pole(step, 0, {.avoids_zero = true, .finite = false}, "not 0");
        return pow(base, exponent);
    }
    // A negative base fails only under an exponent that is surely not whole.
    const auto fractional = [](const Range& entry) {
        return entry.thin() && std::floor(entry.low.low()) == std::floor(entry.high.high()) &&
               entry.low.low() != std::floor(entry.low.low());
    };
    const bool surely_fails =
        !some_whole && (exponent.diffuse != 0 || std::ranges::all_of(exponent.entries, fractional));
    if (!surely_fails)
        step.require(base.range().low >= 0, step.node->inputs[0], "the left side of `^` is not negative");
    if (!surely_fails && !(base.range().low >= 0))
        return pow(base, exponent);
    if (exponent.range().low >= 0)
        step.require(step.node->inputs[0], {.low = 0, .finite = false}, "not negative");
    else
        require_no_pole(step, 0, {.low = 0, .low_open = true, .finite = false}, "positive");
    return pow(base, exponent);
}

Value logarithm(Step& step) {
    require_no_pole(step, 0, {.low = 0, .low_open = true, .finite = false}, "positive");
    return log(values_of(step, 0));
}

Value logarithm_of_one_plus(Step& step) {
    step.require(step.node->inputs[0], Range::above(-1), "above -1");
    return log(number(1) + values_of(step, 0));
}

Value square_root(Step& step) {
    step.require(step.node->inputs[0], {.low = 0, .finite = false}, "not negative");
    return pow(values_of(step, 0), number(half));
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
    return mapped(values_of(step, 0), image, Growth::bounded());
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
    const Value& a = values_of(step, 0);
    const Value below = mapped(a, cosine, Growth::bounded()).tighten();
    step.require(below.range().nonzero(), step.node->inputs[0], "the argument of `tan` avoids its poles");
    Value result = mapped(a, sin, Growth::bounded()).tighten() * pow(below, number(-1));
    result.diffuse = a.diffuse;
    return result;
}

Value sigmoid(Step& step) {
    const Value& a = values_of(step, 0);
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
    const Value& a = values_of(step, 0);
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

Expansion step_expansion(const Expansion& a, bool closed) {
    if (a.is_zero() || a.positive() || a.negative())
        return fixed(a.positive() || (a.is_zero() && closed) ? 1 : 0);
    return Expansion::constant({0, 1});
}

// The step of the difference between input `upper` and the other.
template <std::size_t upper, bool closed>
Transfer comparison(std::string_view name) {
    return {
        .name = name,
        .value = [](Step& call) { return step(values_of(call, upper) - values_of(call, 1 - upper), closed); },
        .expansion = [](const Node&,
                        Expansions a) { return step_expansion(a[upper] - a[1 - upper], closed); },
        .jumps = true};
}

template <bool equal>
Transfer equality(std::string_view name) {
    return {.name = name,
            .value =
                [](Step& call) {
                    Value differs = step(abs(values_of(call, 0) - values_of(call, 1)), false);
                    return equal ? number(1) - differs : differs;
                },
            .expansion =
                [](const Node&, Expansions a) {
                    const Expansion differs = step_expansion(abs(a[0] - a[1]), false);
                    return equal ? fixed(1) - differs : differs;
                },
            .jumps = true};
}

template <int sign>
std::optional<Form> sum_form(Forms& forms, const Node& node, std::size_t entry) {
    Form result = node.inputs.size() == 2 ? forms.of(node.inputs[0], entry) : Form{};
    result.add(forms.of(node.inputs.back(), entry), sign);
    return result;
}

std::optional<Form> quotient_form(Forms& forms, const Node& node, std::size_t entry) {
    const Form& divisor = forms.of(node.inputs[1], entry);
    if (!divisor.terms.empty() || !(abs(divisor.constant) > 0))
        return std::nullopt;
    return product(forms.of(node.inputs[0], entry), {reciprocal(divisor.constant)});
}

// The eigenvalue of −Δ is the squared index times this.
Range eigenvalue_factor(const Node& node) {
    const Domain& domain = node.inputs[0]->type.domain;
    const auto along = [&](std::size_t axis) {
        return Range::point(pow(Real::pi() * (domain.periodic() ? 2 : 1) / Real::of(domain.length(axis)), 2));
    };
    return hull(along(0), along(domain.dimension() == 2 ? 1 : 0));
}

std::vector<Transfer> operator_transfers() {
    return {
        {.name = "+",
         .value = [](Step& a) { return a[0] + a[1]; },
         .expansion = [](const Node&, Expansions a) { return a[0] + a[1]; },
         .form = sum_form<1>,
         .monotone = true},
        {.name = "-",
         .value = [](Step& a) { return a[0] - a[1]; },
         .expansion = [](const Node&, Expansions a) { return a[0] - a[1]; },
         .form = sum_form<-1>,
         .monotone = true},
        {.name = "negate",
         .value = [](Step& a) { return -a[0]; },
         .expansion = [](const Node&, Expansions a) { return -a[0]; },
         .form = sum_form<-1>,
         .monotone = true},
        {.name = "*",
         .value =
             [](Step& a) {
                 return a.node->inputs[0]->hash == a.node->inputs[1]->hash ? pow(values_of(a, 0), number(2))
                                                                           : multiplied(a, a[1]);
             },
         .expansion = [](const Node&, Expansions a) { return a[0] * a[1]; },
         .form =
             [](Forms& forms, const Node& node, std::size_t entry) {
                 return product(forms.of(node.inputs[0], entry), forms.of(node.inputs[1], entry));
             },
         .monotone = true},
        {.name = "/",
         .value = divided,
         .expansion = [](const Node&, Expansions a) { return a[0] * pow(a[1], fixed(-1)); },
         .form = quotient_form,
         .monotone = true},
        {.name = "^",
         .value = power,
         .expansion = [](const Node&, Expansions a) { return pow(a[0], a[1]); },
         .monotone = true},
        comparison<1, false>("<"),
        comparison<1, true>("<="),
        comparison<0, false>(">"),
        comparison<0, true>(">="),
        equality<true>("=="),
        equality<false>("!="),
        {.name = "eigenvalue",
         .value = [](Step& a) { return Value::of(eigenvalue_factor(*a.node)) * pow(a[1], number(2)); },
         .expansion =
             [](const Node& node, Expansions a) {
                 return Expansion::constant(eigenvalue_factor(node)) * a[1] * a[1];
             }},
    };
}

std::vector<Transfer> function_transfers() {
    return {
        {.name = "exp",
         .value = [](Step& a) { return exp(values_of(a, 0)); },
         .expansion = [](const Node&, Expansions a) { return exp(a[0]); },
         .monotone = true},
        {.name = "log",
         .value = logarithm,
         .expansion = [](const Node&, Expansions a) { return log(a[0]); },
         .monotone = true},
        {.name = "log1p",
         .value = logarithm_of_one_plus,
         .expansion = [](const Node&, Expansions a) { return log(fixed(1) + a[0]); },
         .monotone = true},
        {.name = "sqrt",
         .value = square_root,
         .expansion = [](const Node&, Expansions a) { return pow(a[0], fixed(half)); },
         .monotone = true},
        {.name = "abs",
         .value = [](Step& a) { return abs(values_of(a, 0)); },
         .expansion = [](const Node&, Expansions a) { return abs(a[0]); },
         .monotone = true},
        {.name = "sin", .value = bounded_function<sin>, .expansion = odd_expansion<sin>},
        {.name = "cos",
         .value = bounded_function<cosine>,
         .expansion = [](const Node&,
                         Expansions a) { return Expansion::constant(cosine(a[0].eventually())); }},
        {.name = "tan",
         .value = tangent,
         .expansion =
             [](const Node&, Expansions a) {
                 return a[0].vanishes() ? through_zero(a[0], sin, Range::point(1)) : Expansion::unknown();
             }},
        {.name = "tanh",
         .value = bounded_function<hyperbolic_tangent>,
         .expansion = odd_expansion<hyperbolic_tangent>,
         .monotone = true},
        {.name = "atan",
         .value = bounded_function<inverse_tangent>,
         .expansion = odd_expansion<inverse_tangent>,
         .monotone = true},
        {.name = "erf",
         .value = bounded_function<error_function>,
         .expansion = [](const Node&,
                         Expansions a) { return through_zero(a[0], error_function, {1, half * 3}); },
         .monotone = true},
        {.name = "sigmoid",
         .value = sigmoid,
         .expansion = [](const Node&, Expansions a) { return pow(fixed(1) + exp(-a[0]), fixed(-1)); },
         .monotone = true},
        {.name = "softplus",
         .value = softplus,
         .expansion =
             [](const Node&, Expansions a) {
                 return a[0].positive() && a[0].diverges() ? a[0] + Expansion::constant({0, 1})
                                                           : log(fixed(1) + exp(a[0]));
             },
         .monotone = true},
        {.name = "step",
         .value = [](Step& a) { return step(values_of(a, 0), true); },
         .expansion = [](const Node&, Expansions a) { return step_expansion(a[0], true); },
         .jumps = true},
        {.name = "min",
         .value = [](Step& a) { return -max(-values_of(a, 0), -values_of(a, 1)); },
         .expansion = [](const Node&, Expansions a) { return -max(-a[0], -a[1]); }},
        {.name = "max",
         .value = [](Step& a) { return max(values_of(a, 0), values_of(a, 1)); },
         .expansion = [](const Node&, Expansions a) { return max(a[0], a[1]); }},
        {.name = "log_gamma", .value = log_gamma},
    };
}

} // namespace

std::vector<Transfer> arithmetic_transfers() {
    std::vector<Transfer> transfers = operator_transfers();
    transfers.append_range(function_transfers());
    return transfers;
}

} // namespace bip::checking
