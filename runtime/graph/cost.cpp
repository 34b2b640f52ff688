#include "runtime/graph/cost.hpp"

namespace bip {

double counted_cost(std::span<const Value> roots) {
    constexpr double of_a_call = 40;
    constexpr double of_an_entry = 6;
    double cost = 0;
    for (const Value& vertex : vertices_below(roots)) {
        if (vertex->map)
            cost += of_a_call + vertex->map->cost();
        else if (const auto* costly = dynamic_cast<const CostlyStep*>(vertex->step.get()))
            cost += of_a_call + costly->cost();
        else if (!vertex->is_constant)
            cost += of_a_call + of_an_entry * static_cast<double>(vertex->size);
    }
    return std::max(cost, of_a_call);
}

std::vector<Value> with_stand_ins(std::span<const Value> roots, unsigned fineness) {
    Replacements replacements;
    for (const Value& vertex : vertices_below(roots))
        if (const auto* costly = dynamic_cast<const CostlyStep*>(vertex->step.get()))
            if (Value stand_in = costly->stand_in(vertex->inputs, fineness))
                replacements[vertex.get()] = std::move(stand_in);
    std::vector<Value> values;
    for (const Value& root : replacements.empty() ? roots.first(0) : roots)
        values.push_back(with_replaced(root, replacements));
    return values;
}

} // namespace bip
