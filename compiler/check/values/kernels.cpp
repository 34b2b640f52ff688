// Bounds on the integral of a field against a kernel.
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bip::checking {
namespace {

// The integral of a product, by Hölder's inequality.
bool pairs_with(const Integrability& a, const Integrability& b) {
    return reciprocal(a.power) + reciprocal(b.power) < 1;
}

} // namespace

void forget_growth(Value& value) {
    value.above = value.below = {};
    for (const auto response : {&Value::to_data, &Value::to_modes})
        if ((value.*response).varies)
            (value.*response).slope = {};
}

Value against_kernel(Step& step, const Value& kernel, Rates::Sense sense) {
    const NodeRef& subject = step.node->inputs[0];
    const Value& field = step[0];
    Value result = integrated(step, subject, sense);
    const Regularity regularity = result.regularity;
    const Growth size = result.size();
    const bool chosen = (kernel.depends & field.depends) != 0;
    step.require(
        (kernel.regularity.size.bounded && (!chosen || field.regularity.size.summable())) ||
            pairs_with(kernel.regularity.size, field.regularity.size),
        subject,
        fmt::format("the kernel of `{}` times the field is integrable", step.node->builtin->spelling()));
    for (const auto response : {&Value::to_data, &Value::to_modes}) {
        Response& whole = result.*response;
        const Response& own = kernel.*response;
        whole = {whole.varies || own.varies, whole.continuous && own.continuous,
                 whole.slope * kernel.size() + own.slope * size};
    }
    result.above = result.below = (size * kernel.size()).loosened();
    if (!kernel.regularity.size.bounded) {
        result.rates = Rates(field.rates[kernel.regularity.size.power > 2 ? Rates::square : Rates::uniform]);
        if (kernel.depends != 0)
            forget_growth(result);
    }
    result.rates = min(result.rates, Rates(kernel.rates[Rates::square]));
    if (kernel.depends != 0) // its variation may have no moments
        result.rates = min(result.rates, Rates(field.rates[Rates::kernel]));
    if (kernel.depends != 0 && !field.regularity.size.summable())
        forget_growth(result);
    const Range weights = kernel.range();
    if (weights.low >= 0 || weights.high <= 0) {
        const Range sign = same_sign(field.range(), kernel.nonzero_almost_everywhere());
        result.entries = {weights.low >= 0 ? sign : -sign};
    }
    result.regularity = regularity;
    return result;
}

bool bounded_beside_origin(Analysis& analysis, const NodeRef& formula, const Real& reach) {
    const Range side = reach > 0 ? Range{0, reach, true} : Range{reach, 0, false, true};
    std::vector<Value> arguments(formula->parameters().size(), Value::number(0));
    arguments.back() = Value::of(side);
    const Analysis::Binding binding(analysis, formula->level, arguments);
    const auto has_free_subject = [](const Condition& condition) {
        return condition.subject->free_levels != 0;
    };
    if (formula->free_levels != 0 ||
        std::ranges::any_of(analysis.conditions(formula->body()), has_free_subject) ||
        !analysis.value(formula->body()).range().finite)
        return false;
    const auto leaf = [&](const NodeRef& node) -> std::optional<Expansion> {
        if (node->hash == formula->parameters().back()->hash)
            return Expansion::number(reach > 0 ? 1 : -1) * pow(Expansion::variable(), Expansion::number(-1));
        const bool fixed = node->free_levels == 0 || node->kind == Node::Kind::parameter;
        return fixed ? std::optional(Expansion::constant(analysis.value(node).range())) : std::nullopt;
    };
    return Expander(leaf, [](const NodeRef&) { return Expansion::unknown(); })(formula->body()).bounded();
}

} // namespace bip::checking
