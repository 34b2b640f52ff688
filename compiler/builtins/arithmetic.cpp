// The operators. With a law on either side, they stand for the built-ins that combine laws.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bip::builtins {
namespace {

Type entry_by_entry(Call& call) {
    for (const Parameter& parameter : call.builtin.parameters) {
        const Type& type = call.type_of(parameter.name);
        if (type.law)
            call.fail_at(parameter.name,
                         fmt::format("a law cannot stand on this side of `{}`", call.builtin.spelling()),
                         "laws combine only as law ± law, law ± value and number * law");
        if (!type.is(Type::Kind::array) && !type.is(Type::Kind::field))
            call.refuse(parameter.name, "a number, vector, matrix or field",
                        type.is(Type::Kind::table) ? "choose one of its columns, as in `d.y`" : "");
    }
    return call.spread();
}

NodeRef sum_with_law(Call& call, const NodeRef& left, const NodeRef& right) {
    if (left->type.law && right->type.law)
        return call.make("law_sum", {left, right});
    return left->type.law ? call.make("law_shifted", {left, right}) : call.make("law_shifted", {right, left});
}

bool has_law(const Call& call) {
    return call.inputs.front()->type.law || call.inputs.back()->type.law;
}

NodeRef add_laws(Call& call) {
    return has_law(call) ? sum_with_law(call, call.inputs[0], call.inputs[1]) : nullptr;
}

NodeRef subtract_laws(Call& call) {
    return has_law(call) ? sum_with_law(call, call.inputs[0], call.make("negate", {call.inputs[1]}))
                         : nullptr;
}

NodeRef multiply_law(Call& call) {
    const NodeRef& left = call.inputs[0];
    const NodeRef& right = call.inputs[1];
    if (left->type.law == right->type.law)
        return nullptr;
    return left->type.law ? call.make("law_scaled", {left, right}) : call.make("law_scaled", {right, left});
}

NodeRef divide_law(Call& call) {
    if (!call.inputs[0]->type.law || call.inputs[1]->type.law)
        return nullptr;
    return call.make("law_scaled", {call.inputs[0], call.make("/", {call.literal("1"), call.inputs[1]})});
}

NodeRef negate_law(Call& call) {
    if (!has_law(call))
        return nullptr;
    return call.make("law_scaled", {call.inputs[0], call.make("negate", {call.literal("1")})});
}

Builtin binary(std::string_view name, NodeRef (*with_laws)(Call&) = nullptr,
               std::vector<std::vector<std::size_t>> groups = {}) {
    return {.name = name,
            .internal = true,
            .parameters = {{"left side"}, {"right side"}},
            .type = entry_by_entry,
            .rewrite = with_laws,
            .linearity = {.groups = std::move(groups), .entry_by_entry = true}};
}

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
Transfer comparison() {
    return {.value = [](Step& call) { return step(call.values(upper) - call.values(1 - upper), closed); },
            .expansion = [](const Node&, Expansions a) { return step(a[upper] - a[1 - upper], closed); },
            .jumps = true};
}

template <bool equal>
Transfer equality() {
    return {.value =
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

} // namespace

Family arithmetic() {
    return {
        {binary("+", add_laws, {{0, 1}}),
         Transfer{.value = [](Step& a) { return sharpened(a, a[0] + a[1]); },
                  .expansion = [](const Node&, Expansions a) { return a[0] + a[1]; },
                  .form = sum_form<1>,
                  .monotone = true}},
        {binary("-", subtract_laws, {{0, 1}}),
         Transfer{.value = [](Step& a) { return sharpened(a, a[0] - a[1]); },
                  .expansion = [](const Node&, Expansions a) { return a[0] - a[1]; },
                  .form = sum_form<-1>,
                  .monotone = true}},
        {binary("*", multiply_law, {{0}, {1}}),
         Transfer{.value =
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
                  .monotone = true}},
        {binary("/", divide_law, {{0}}),
         Transfer{
             .value = divided,
             .expansion = [](const Node&, Expansions a) { return a[0] * pow(a[1], Expansion::number(-1)); },
             .form = quotient_form,
             .monotone = true}},
        {binary("^"), Transfer{.value = power,
                               .expansion = [](const Node&, Expansions a) { return pow(a[0], a[1]); },
                               .monotone = true}},
        {binary("<"), comparison<1, false>()},
        {binary("<="), comparison<1, true>()},
        {binary(">"), comparison<0, false>()},
        {binary(">="), comparison<0, true>()},
        {binary("=="), equality<true>()},
        {binary("!="), equality<false>()},
        {{.name = "negate",
          .written = "-",
          .internal = true,
          .parameters = {{"operand"}},
          .type = entry_by_entry,
          .rewrite = negate_law,
          .linearity = {.in_all = true, .entry_by_entry = true}},
         Transfer{.value = [](Step& a) { return -a[0]; },
                  .expansion = [](const Node&, Expansions a) { return -a[0]; },
                  .form = sum_form<-1>,
                  .monotone = true}},
    };
}

} // namespace bip::builtins
