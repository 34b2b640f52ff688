#include "compiler/ir/structure.hpp"

#include <algorithm>
#include <unordered_map>

namespace bip {

Dependence dependence_of(const Linearity& linearity, std::span<const Dependence> inputs) {
    std::vector<std::size_t> varying;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] == Dependence::nonlinear)
            return Dependence::nonlinear;
        if (inputs[i] == Dependence::affine)
            varying.push_back(i);
    }
    if (varying.empty())
        return Dependence::none;
    const auto covers = [&](const auto& group) { return std::ranges::includes(group, varying); };
    return linearity.in_all || std::ranges::any_of(linearity.groups, covers) ? Dependence::affine
                                                                             : Dependence::nonlinear;
}

Dependence dependence_on(const NodeRef& node, std::span<const std::string> unknowns) {
    std::unordered_map<Hash, Dependence> found;
    for (const NodeRef& below : nodes_below({&node, 1})) {
        Dependence& dependence = found[below->hash];
        if (below->kind == Node::Kind::unknown) {
            dependence = std::ranges::contains(unknowns, below->text) ? Dependence::affine : Dependence::none;
        } else if (below->kind == Node::Kind::function) {
            dependence = found.at(below->body()->hash);
        } else if (below->kind == Node::Kind::call) {
            std::vector<Dependence> inputs;
            inputs.reserve(below->inputs.size());
            for (const NodeRef& input : below->inputs)
                inputs.push_back(input ? found.at(input->hash) : Dependence::none);
            dependence = dependence_of(below->builtin->linearity, inputs);
        }
    }
    return found.at(node->hash);
}

} // namespace bip
