#include "runtime/program/discrete_model.hpp"

#include "runtime/program/discretiser.hpp"

#include <fmt/core.h>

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

DiscreteModel at_level(const Model& model, unsigned level) {
    Discretiser discretiser(level);
    DiscreteModel result;
    for (const Prior& prior : model.priors)
        result.saved.push_back(saved_form(discretiser, prior.name(), prior.unknown));
    for (const Likelihood& likelihood : model.likelihoods)
        result.observations.push_back(observe(discretiser, likelihood));
    result.quadrature.pieces = discretiser.quadrature.finest;
    // A report that is undefined somewhere does not change the posterior.
    result.guards = discretiser.guards;
    for (const Named& report : model.reports) {
        result.saved.push_back(saved_form(discretiser, report.name, report.value));
        result.saved.back().variable.is_report = true;
    }
    result.latents = std::move(discretiser.latents);
    return result;
}

// The median over prior draws of the largest change in a prediction, in noise scales.
double change_between(const DiscreteModel& coarse, const DiscreteModel& fine) {
    constexpr std::size_t draws = 9;
    const auto residuals = [](const DiscreteModel& model) {
        std::vector<Value> parts;
        parts.reserve(model.observations.size());
        for (const Observation& observation : model.observations)
            parts.push_back(divide(observation.independent.location, observation.independent.scale));
        return evaluator_of(
            {.varying = inputs_of(model.latents), .wanted = {concatenate(parts)}, .fuse = false});
    };
    Evaluator first = residuals(coarse);
    Evaluator second = residuals(fine);
    // Any typical state will do, so the differences need not add up to 0.
    std::vector<Latent> latents = coarse.latents;
    for (Latent& latent : latents)
        latent.sums_to_zero = false;
    std::vector<double> changes;
    for (std::size_t seed = 0; seed < 10 * draws && changes.size() < draws; ++seed) {
        Random random(seed);
        const std::optional<Buffer> state = draw_state(latents, random);
        if (!state)
            continue;
        first.run(*state);
        second.run(*state);
        const Value change =
            greatest(entrywise("abs", {subtract(constant(first.output(0)), constant(second.output(0)))}));
        if (std::isfinite(change->entries.front()))
            changes.push_back(change->entries.front());
    }
    std::ranges::sort(changes);
    return changes.empty() ? 0 : changes[changes.size() / 2];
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

Result<DiscreteModel> discretise(const Model& model) {
    constexpr double tolerance = 0.1;
    constexpr unsigned most_levels = 7;
    return catching([&] {
        DiscreteModel coarse = at_level(model, 0);
        for (unsigned level = 1; coarse.quadrature.pieces > 0 && !coarse.observations.empty(); ++level) {
            DiscreteModel fine = at_level(model, level);
            coarse.quadrature.error = change_between(coarse, fine);
            if (coarse.quadrature.error < tolerance)
                break;
            if (level == most_levels)
                fail(model.likelihoods.front().span,
                     fmt::format("on {} pieces, the error of the prediction's integrals is still {:.2g} "
                                 "times the noise",
                                 coarse.quadrature.pieces, coarse.quadrature.error),
                     "a smooth function, such as `sigmoid` in place of `step`, is easier to integrate");
            coarse = std::move(fine);
        }
        return coarse;
    });
}

} // namespace bip
