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

} // namespace bip
