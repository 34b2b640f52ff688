#include "runtime/kernels/general/clearances.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

void add_noise_clearances(const Observation& observation, std::vector<Value>& clearances) {
    if (!observation.has_noise_form() || observation.laws.fixed.empty())
        return;
    const auto& [data, location, scale] = observation.independent;
    Buffer lower(data->size);
    Buffer upper(data->size);
    for (std::size_t i = 0; i < data->size; ++i) {
        lower[i] = law_of_entry(observation.laws.fixed, i)->support().lower;
        upper[i] = law_of_entry(observation.laws.fixed, i)->support().upper;
    }
    const auto is_finite = [](double end) { return std::isfinite(end); };
    const Value residuals = divide(subtract(data, location), scale);
    if (std::ranges::any_of(lower, is_finite))
        clearances.push_back(subtract(residuals, constant(lower)));
    if (std::ranges::any_of(upper, is_finite))
        clearances.push_back(subtract(constant(upper), residuals));
}

// What must not be negative for the step to be defined; null if there is no such thing.
Value domain_of(const Vertex& vertex) {
    if (!vertex.step)
        return nullptr;
    if (vertex.step == scalar_function("log") || vertex.step == scalar_function("times_log"))
        return vertex.inputs.back();
    if (vertex.step == scalar_function("log1p"))
        return add(vertex.inputs.front(), filled(1));
    if (vertex.step->role != Step::Role::power)
        return nullptr;
    const auto is_whole = [](double exponent) { return exponent == std::floor(exponent); };
    const Value& exponent = vertex.inputs.back();
    return exponent->is_constant && std::ranges::any_of(exponent->entries, is_whole) ? nullptr
                                                                                     : vertex.inputs.front();
}

} // namespace

std::vector<Value> clearances_of(const Posterior& posterior) {
    std::vector<Value> clearances = posterior.model->guards;
    for (const Observation& observation : posterior.model->observations)
        add_noise_clearances(observation, clearances);
    Replacements from_noise = posterior.from_noise;
    for (Value& clearance : clearances)
        clearance = with_replaced(clearance, from_noise);
    for (const Value& vertex : vertices_below(std::array{posterior.log_weight, posterior.log_likelihood}))
        if (Value domain = domain_of(*vertex); domain && !domain->is_constant)
            clearances.push_back(std::move(domain));
    return clearances;
}

} // namespace bip
