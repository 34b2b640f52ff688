#include "runtime/equations/roughness.hpp"

#include "runtime/fields/level_sets.hpp"
#include "runtime/fields/moving.hpp"

namespace bip {

bool is_comparison(const Vertex& vertex) {
    static const std::array steps{scalar_function("<"),  scalar_function("<="), scalar_function(">"),
                                  scalar_function(">="), scalar_function("=="), scalar_function("!=")};
    return std::ranges::contains(steps, vertex.step);
}

std::vector<Value> rough_inputs(const Vertex& vertex) {
    if (is_comparison(vertex) || vertex.step == scalar_function("step") || takes_shares(vertex))
        return vertex.inputs;
    if (dynamic_cast<const SolverStep*>(vertex.step.get()) != nullptr)
        return {vertex.inputs.begin() + 1, vertex.inputs.end()};
    return inputs_crossing_jumps(vertex);
}

bool has_smooth_solver(const Value& value) {
    bool has_solver = false;
    for (const Value& vertex : vertices_below({&value, 1})) {
        if (!rough_inputs(*vertex).empty())
            return false;
        has_solver = has_solver || dynamic_cast<const CostlyStep*>(vertex->step.get()) != nullptr;
    }
    return has_solver;
}

} // namespace bip
