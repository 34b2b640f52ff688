#include "compiler/check/priors/knowledge.hpp"

namespace bip::checking {

const Transfer& transfer_of(const Node& node) {
    static constexpr Transfer none;
    const Transfer* own = node.builtin ? std::get_if<Transfer>(&knowledge_of(*node.builtin)) : nullptr;
    return own ? *own : none;
}

const LawFacts* facts_of(const Builtin& builtin) {
    return std::get_if<LawFacts>(&knowledge_of(builtin));
}

Space space_of(Analysis& analysis, const NodeRef& node) {
    return std::get<SpaceFacts>(knowledge_of(*node->builtin))(analysis, *node);
}

} // namespace bip::checking
