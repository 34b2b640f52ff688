// The part of the analysis that reads the unknowns' laws.
#include "compiler/check/priors/field_law.hpp"

#include <algorithm>

namespace bip::checking {

const Law& Analysis::law(const NodeRef& node) {
    auto& laws = frame_of(*node).laws;
    if (!laws.contains(node->hash))
        laws.emplace(node->hash, std::make_shared<const Law>(derive_law(*this, node)));
    return *laws.at(node->hash);
}

const FieldLaw& Analysis::field_law(const NodeRef& node) {
    if (!field_laws_.contains(node->hash))
        field_laws_.emplace(node->hash, std::make_shared<const FieldLaw>(derive_field_law(*this, node)));
    return *field_laws_.at(node->hash);
}

Tail Analysis::tail(Unknowns unknowns) {
    if ((unknowns & (shared_bit | observed)) != 0)
        return {};
    Tail result = Tail::bounded();
    for (std::size_t i = 0; i < std::min(model_->priors.size(), own_bits); ++i) {
        const NodeRef& node = model_->priors[i].law();
        if (((unknowns >> i) & 1U) == 0)
            continue;
        const Tail own = node->type.kind == Type::Kind::field ? field_law(node).tail : law(node).tail;
        // Past the square, a power of the Euclidean norm exceeds the sum of the entries' powers.
        result =
            heavier(result, own.exponent <= 2 || node->type.shape.size() == 1 ? own : own.times(infinity));
    }
    return result;
}

Value Analysis::of_unknown(const NodeRef& node) {
    const NodeRef& stated = node->inputs.front();
    const Unknowns own = bit(node->text) & ~shared_bit;
    Value result;
    if (node->type.kind == Type::Kind::field) {
        result = field_law(stated).value;
    } else {
        const Law& facts = law(stated);
        result.entries = facts.support;
        result.inverse_moments = facts.near_zero;
        result.diffuse = facts.diffuse ? own : 0;
        result.full = facts.reaches(Range{}) ? own : 0;
    }
    result.diffuse = result.diffuse != 0 ? own : 0;
    result.full = result.full != 0 ? own : 0;
    result.above = result.below = Growth::linear(bit(node->text));
    result.local = node->type.is_number() ? 0 : own; // a number may spread over many entries
    result.depends = bits(*node);
    return result;
}

void combine_entries(Analysis& analysis, const NodeRef& array, Value& result) {
    if (array->kind != Node::Kind::unknown)
        return;
    const Law& law = analysis.law(array->inputs[0]);
    result.diffuse = law.density.exists ? analysis.value(array).diffuse : 0;
    result.full = law.unconstrained() ? analysis.value(array).full : 0;
}

} // namespace bip::checking
