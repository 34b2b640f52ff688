// The operators.
#include "compiler/check/values/forms.hpp"
#include "compiler/check/values/transfer.hpp"

#include <algorithm>
#include <cmath>

namespace bip::checking {
namespace {

Value multiplied(Step& step, const Value& second) {
    const bool both_fields = !step[0].regularity.flat && !second.regularity.flat;
    if (both_fields)
        step.values(1);
    return (both_fields ? step.values(0) : step[0]) * second;
}

Value divided(Step& step) {
    step.require_no_pole(1, {.avoids_zero = true, .finite = false}, "not 0");
    return multiplied(step, pow(step[1], Value::number(-1)));
}

Value power(Step& step) {
    const Value& base = step.values(0);
    const Value& exponent = step.values(1);
    const auto whole = [](const Range& entry) { return entry.is(entry.low) && entry.low.whole(); };
    const Array* known = exponent.entries.size() == 1 && !whole(exponent.entries[0])
                             ? step.analysis.array(step.node->inputs[1])
                             : nullptr;
    const bool some_whole = std::ranges::any_of(exponent.entries, whole) ||
                            (known != nullptr && known->values.size() > most_entries);
    if (std::ranges::all_of(exponent.entries, whole)) {
        if (!(exponent.range().low >= 0))
            step.require_no_pole(0, {.avoids_zero = true, .finite = false}, "not 0");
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
        step.require_no_pole(0, {.low = 0, .low_open = true, .finite = false}, "positive");
    return pow(base, exponent);
}

// The step of the difference between input `upper` and the other.
template <std::size_t upper, bool closed>
Transfer comparison(std::string_view name) {
    return {.name = name,
            .value = [](Step& call) { return step(call.values(upper) - call.values(1 - upper), closed); },
            .expansion = [](const Node&, Expansions a) { return step(a[upper] - a[1 - upper], closed); },
            .jumps = true};
}

template <bool equal>
Transfer equality(std::string_view name) {
    return {.name = name,
            .value =
                [](Step& call) {
                    Value differs = step(abs(call.values(0) - call.values(1)), false);
                    return equal ? Value::number(1) - differs : differs;
                },
            .expansion =
                [](const Node&, Expansions a) {
                    const Expansion differs = step(abs(a[0] - a[1]), false);
                    return equal ? Expansion::number(1) - differs : differs;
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

} // namespace

std::vector<Transfer> arithmetic_transfers() {
    return {
        {.name = "+",
         .value = [](Step& a) { return sharpened(a, a[0] + a[1]); },
         .expansion = [](const Node&, Expansions a) { return a[0] + a[1]; },
         .form = sum_form<1>,
         .monotone = true},
        {.name = "-",
         .value = [](Step& a) { return sharpened(a, a[0] - a[1]); },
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
                 return a.node->inputs[0]->hash == a.node->inputs[1]->hash
                            ? pow(a.values(0), Value::number(2))
                            : sharpened(a, multiplied(a, a[1]));
             },
         .expansion = [](const Node&, Expansions a) { return a[0] * a[1]; },
         .form =
             [](Forms& forms, const Node& node, std::size_t entry) {
                 return product(forms.of(node.inputs[0], entry), forms.of(node.inputs[1], entry));
             },
         .monotone = true},
        {.name = "/",
         .value = divided,
         .expansion = [](const Node&, Expansions a) { return a[0] * pow(a[1], Expansion::number(-1)); },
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
         .value = [](Step& a) { return Value::of(eigenvalue_factor(*a.node)) * pow(a[1], Value::number(2)); },
         .expansion =
             [](const Node& node, Expansions a) {
                 return Expansion::constant(eigenvalue_factor(node)) * a[1] * a[1];
             }},
    };
}

} // namespace bip::checking
