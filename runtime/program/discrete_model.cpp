#include "runtime/program/discrete_model.hpp"

#include "runtime/program/discretiser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

Axis index_axis(std::size_t size) {
    Axis axis{.coordinates = std::vector<double>(size)};
    std::ranges::iota(axis.coordinates, 1);
    return axis;
}

Variable array_variable(std::string name, Shape shape) {
    Variable variable{std::move(name)};
    if (shape.rank > 0)
        variable.axes.push_back(index_axis(shape.rows));
    if (shape.rank > 1)
        variable.axes.push_back(index_axis(shape.columns));
    return variable;
}

// With L the factor, L⁻¹ (data − location) / scale has independent entries.
void whiten(Observation& observation) {
    const auto& [data, location, scale] = observation.stated;
    const Value& factor = observation.factor;
    std::vector<std::size_t> diagonal(data->size);
    for (std::size_t i = 0; i < diagonal.size(); ++i)
        diagonal[i] = i * (diagonal.size() + 1);
    Value determinants = gathered(factor, diagonal);
    if (factor->is_constant && scale->size == 1) {
        observation.independent = {solved_lower(factor, data), solved_lower(factor, location), scale};
    } else {
        observation.independent = {filled(0, data->size),
                                   solved_lower(factor, divide(subtract(location, data), scale)), filled(1)};
        determinants = multiply(determinants, entrywise("abs", {scale}));
    }
    observation.log_jacobian = multiply(filled(-1), entrywise("log", {determinants}));
}

Observation observe(Discretiser& discretiser, const Likelihood& likelihood) {
    const Value data = discretiser.value(likelihood.data);
    // The stated law is placed only for the range of its parameters.
    discretiser.placed(likelihood.stated_law, data->size);
    const PlacedLaw law = discretiser.placed(likelihood.law, data->size);
    const Value scale = discretiser.value(likelihood.scale);
    Observation observation{array_variable(likelihood.name, likelihood.data->type.shape), likelihood.span,
                            law.standard};
    if (likelihood.dropped > 0)
        std::ranges::transform(likelihood.kept, observation.variable.axes.front().coordinates.begin(),
                               [](std::size_t row) { return static_cast<double>(row + 1); });
    const Value location = add(discretiser.value(likelihood.location), multiply(scale, law.location));
    observation.stated = {data, spread(location, data->size), multiply(scale, law.scale)};
    const auto is_bad = [](double entry) { return !std::isfinite(entry); };
    if (std::ranges::any_of(location->entries, is_bad))
        fail(likelihood.location->span, "this prediction is not finite");
    if (const Buffer& scales = observation.stated.scale->entries;
        std::ranges::any_of(scales, is_bad) || std::ranges::contains(scales, 0.0))
        fail(likelihood.span, "the noise's scale must be finite and not 0, at every datum");
    observation.independent = observation.stated;
    observation.factor = law.factor;
    if (law.factor)
        whiten(observation);
    return observation;
}

} // namespace

Quantity saved_form(Discretiser& discretiser, std::string name, const NodeRef& node) {
    if (node->type.is(Type::Kind::array))
        return {array_variable(std::move(name), node->type.shape), discretiser.value(node)};
    constexpr std::size_t cells_of_a_formula = 256;
    const Field field = discretiser.field(node);
    const std::size_t cells = field.resolution() == 0 ? cells_of_a_formula : field.resolution();
    Axis axis = index_axis(cells);
    if (field.domain().kind != Domain::Kind::naturals) {
        axis.name = "x";
        axis.coordinates.assign_range(midpoints(field.domain(), cells));
    }
    Value values = or_fail(catching([&] { return field.at(axis.coordinates); }), node->span);
    return {{std::move(name), {std::move(axis)}}, std::move(values)};
}

DiscreteModel discretise(const Model& model, unsigned level) {
    Discretiser discretiser(level);
    DiscreteModel result;
    for (const Prior& prior : model.priors)
        result.saved.push_back(saved_form(discretiser, prior.name(), prior.unknown));
    for (const Likelihood& likelihood : model.likelihoods)
        result.observations.push_back(observe(discretiser, likelihood));
    // A report that is undefined somewhere does not change the posterior.
    result.guards = discretiser.guards;
    for (const Named& report : model.reports) {
        result.saved.push_back(saved_form(discretiser, report.name, report.value));
        result.saved.back().variable.is_report = true;
    }
    result.finest_mesh = discretiser.quadrature.finest;
    result.latents = std::move(discretiser.latents);
    return result;
}

} // namespace bip
