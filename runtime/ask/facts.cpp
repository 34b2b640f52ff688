// What is known of an expression without drawing it.
#include "compiler/check/claims/claims.hpp"
#include "compiler/ir/builtin.hpp"
#include "runtime/ask/draws.hpp"
#include "runtime/fields/computed.hpp"

#include <algorithm>

namespace bip {

NodeRef draw_of_law(const NodeRef& law, std::string name) {
    return make_node({.kind = Node::Kind::unknown,
                      .type = law->type.drawn(),
                      .span = law->span,
                      .inputs = {law},
                      .text = std::move(name)});
}

Model with_unknowns_of(std::span<const NodeRef> quantities, Model model) {
    for (const NodeRef& node : nodes_below(quantities))
        if (node->kind == Node::Kind::unknown &&
            !std::ranges::contains(model.priors, node->text, &Prior::name))
            model.priors.push_back({.unknown = node, .span = node->span});
    return model;
}

QuantityFacts facts_about(const NodeRef& quantity, const Model& model, Host& host) {
    const std::string subject = "the quantity";
    Model asked = with_unknowns_of({&quantity, 1}, model);
    asked.reports = {{subject, quantity->span, quantity}};
    QuantityFacts facts;
    for (const checking::Finding& claim : checking::judge(asked, host, true).claims) {
        if (claim.kind == ClaimKind::variance && claim.subject == subject)
            facts.has_variance = claim.judgement.proved();
        if (claim.kind == ClaimKind::prior && quantity->kind == Node::Kind::unknown &&
            claim.subject == quantity->text)
            facts.law = claim.headline.empty() ? claim.judgement.reason
                                               : claim.headline + ": " + claim.judgement.reason;
    }
    return facts;
}

bool is_event(const NodeRef& quantity, std::span<const double> draws) {
    const auto decides = [](const NodeRef& node) {
        return node->builtin != nullptr && !node->known() && is_discontinuous(node->builtin->name);
    };
    return std::ranges::all_of(draws, [](double draw) { return draw == 0 || draw == 1; }) &&
           std::ranges::any_of(nodes_below({&quantity, 1}), decides);
}

} // namespace bip
