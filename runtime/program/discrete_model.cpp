#include "runtime/program/discrete_model.hpp"

#include "runtime/fields/plane/plane.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/program/observations.hpp"

#include <algorithm>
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

// Its coordinates are the rows that were not dropped.
Variable observed_variable(const Likelihood& likelihood) {
    Variable variable = array_variable(likelihood.name, likelihood.data->type.shape);
    if (!likelihood.kept.empty())
        std::ranges::transform(likelihood.kept, variable.axes.front().coordinates.begin(),
                               [](std::size_t row) { return static_cast<double>(row + 1); });
    return variable;
}

Quantity saved_plane(std::string name, const Field& field) {
    const CellGrid grid = saved_grid(field);
    const Buffer xs = midpoints(side_of(field.domain(), 0), grid.x);
    const Buffer ys = midpoints(side_of(field.domain(), 1), grid.y);
    return {{std::move(name), {{"x", {std::from_range, xs}}, {"y", {std::from_range, ys}}}},
            values_on_grid(field, xs, ys)};
}

} // namespace

Quantity saved_form(Discretiser& discretiser, std::string name, const NodeRef& node) {
    if (node->type.is(Type::Kind::array))
        return {array_variable(std::move(name), node->type.shape), discretiser.value(node)};
    constexpr std::size_t cells_of_a_formula = 256;
    const Field field = discretiser.field(node);
    if (field.domain().dimension() == 2)
        return or_fail(catching([&] { return saved_plane(std::move(name), field); }), node->span);
    const std::size_t cells = field.resolution() == 0 ? cells_of_a_formula : field.resolution();
    Axis axis = index_axis(cells);
    if (field.domain().kind != Domain::Kind::naturals) {
        axis.name = "x";
        axis.coordinates.assign_range(midpoints(field.domain(), cells));
    }
    Value values = or_fail(catching([&] { return field.at(axis.coordinates); }), node->span);
    return {{std::move(name), {std::move(axis)}}, std::move(values)};
}

DiscreteModel discretise(const Model& model, unsigned level, std::size_t jump_room) {
    DiscreteModel result{.discretiser = std::make_shared<Discretiser>(level)};
    Discretiser& discretiser = *result.discretiser;
    discretiser.jump_room = jump_room;
    for (const Prior& prior : model.priors)
        result.saved.push_back(saved_form(discretiser, prior.name(), prior.unknown));
    for (const Likelihood& likelihood : model.likelihoods)
        result.observations.push_back(observe(discretiser, likelihood, observed_variable(likelihood)));
    // A report that is undefined somewhere does not change the posterior.
    result.guards = discretiser.guards;
    for (const Named& report : model.reports) {
        result.saved.push_back(saved_form(discretiser, report.name, report.value));
        result.saved.back().variable.is_report = true;
    }
    result.prior_terms = std::move(discretiser.prior_terms);
    result.finest_mesh = discretiser.quadrature.finest;
    result.jump_terms = std::move(discretiser.jump_terms);
    result.latents = std::move(discretiser.latents);
    return result;
}

} // namespace bip
