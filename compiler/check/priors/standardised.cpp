// Moving a law's location and scale out of it, as nodes.
#include "compiler/check/priors/law.hpp"
#include "compiler/ir/builtin.hpp"

namespace bip::checking {

NodeRef scaled_law(const NodeRef& law, const NodeRef& factor) {
    return factor ? make_call("law_scaled", {law, factor}, law->type, law->span) : law;
}

NodeRef times(const NodeRef& a, const NodeRef& b) {
    if (!a || !b)
        return a ? a : b;
    return make_call("*", {a, b}, a->type.shape.rank > 0 ? a->type : b->type, a->span);
}

NodeRef plus(const NodeRef& a, const NodeRef& b) {
    if (!a || !b)
        return a ? a : b;
    return make_call("+", {a, b}, a->type.shape.rank > 0 ? a->type : b->type, a->span);
}

Standardised standardised(const NodeRef& law) {
    if (law->calls("law_shifted") || law->calls("law_scaled")) {
        const Standardised inner = standardised(law->inputs[0]);
        if (law->calls("law_shifted"))
            return {plus(inner.shift, law->inputs[1]), inner.scale, inner.law};
        return {inner.shift ? times(inner.shift, law->inputs[1]) : nullptr,
                times(inner.scale, law->inputs[1]), inner.law};
    }
    Standardised result{.law = law};
    const LawFacts* facts = facts_of(*law->builtin);
    std::vector<NodeRef> inputs = law->inputs;
    for (std::size_t i = 0; facts && i < inputs.size(); ++i) {
        const Role role = facts->parameters[i].role;
        const NodeRef& given = law->inputs[i];
        const bool additive = role == Role::location || role == Role::log_scale;
        if (role > Role::log_scale ||
            (given->kind == Node::Kind::number && given->number == (additive ? 0 : 1)))
            continue;
        inputs[i] = make_number(additive ? "0" : "1", given->span);
        if (role == Role::location || role == Role::scale)
            (role == Role::location ? result.shift : result.scale) = given;
        else
            result.scale = role == Role::rate ? make_call("/", {inputs[i], given}, given->type, given->span)
                                              : make_call("exp", {given}, given->type, given->span);
    }
    if (inputs != law->inputs)
        result.law = make_call(law->builtin->name, std::move(inputs), law->type, law->span);
    return result;
}

} // namespace bip::checking
