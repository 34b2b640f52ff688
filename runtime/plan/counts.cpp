// Restates Poisson counts as normal data of about the same weight, so that their linear structure can be
// read.
#include "runtime/plan/large.hpp"

namespace bip {
namespace {

// Null unless the value is an exponential, times other factors.
Value logarithm_of(const Value& value) {
    if (value->step == scalar_function("exp"))
        return value->inputs.front();
    const auto of_product = [](const Value& exponential, const Value& factor) {
        const Value logarithm = logarithm_of(exponential);
        return logarithm ? add(logarithm, entrywise("log", {factor})) : nullptr;
    };
    if (value->map && value->map->form() == Operator::Form::diagonal) {
        const Value factors = mapped(value->map, filled(1, value->size));
        return std::ranges::min(factors->entries) > 0 ? of_product(value->inputs.front(), factors) : nullptr;
    }
    if (!value->step || value->step->role != Step::Role::product)
        return nullptr;
    const bool first_is_longer = value->inputs[0]->size > value->inputs[1]->size;
    const Value& longer = value->inputs[first_is_longer ? 0 : 1];
    const Value& other = value->inputs[first_is_longer ? 1 : 0];
    const Value logarithm = of_product(longer, other);
    return logarithm ? logarithm : of_product(other, longer);
}

bool is_plain_poisson(const Observation& observation) {
    const NoiseForm& form = observation.independent;
    return observation.laws.family == law_family("poisson") && !observation.laws.is_truncated() &&
           !observation.is_sorted && is_all(form.location, 0) && is_all(form.scale, 1);
}

} // namespace

std::optional<CountModel> with_counts_as_normal(const DiscreteModel& stated) {
    if (!std::ranges::all_of(stated.observations, is_plain_poisson))
        return std::nullopt;
    Counts counts{.is_logarithmic =
                      std::ranges::all_of(stated.observations, [](const Observation& observation) {
                          return logarithm_of(observation.laws.parameters.front()) != nullptr;
                      })};
    DiscreteModel model = stated;
    for (Observation& observation : model.observations) {
        const Value data = observation.independent.data;
        const Value rate = observation.laws.parameters.front();
        const Value near_rate = add(data, filled(Counts::first_guess));
        counts.values.append_range(data->entries);
        observation.independent =
            counts.is_logarithmic ? NoiseForm{entrywise("log", {near_rate}),
                                              spread(logarithm_of(rate), data->size), power(near_rate, -0.5)}
                                  : NoiseForm{data, spread(rate, data->size), power(near_rate, 0.5)};
        observation.laws = {law_family("normal"), {}, {law_family("normal")->standard({})}};
    }
    return CountModel{std::make_shared<const DiscreteModel>(std::move(model)), std::move(counts)};
}

} // namespace bip
