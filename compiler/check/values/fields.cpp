// Making fields, and their derivatives and antiderivatives.
#include "compiler/check/values/transfer.hpp"
#include "compiler/ir/structure.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

// A field's rates against test functions count as proof that it has such integrals, so only L¹ fields may
// inherit them.
Value as_field(Value value, const Regularity& regularity) {
    value.regularity = regularity;
    value.local = 0;
    value.linear = false;
    value.loosen();
    value.tighten();
    if (!value.regularity.size.summable())
        value.rates.set_from(Rates::square, 0);
    return value;
}

// Whether a formula has one known value at both ends of a circle.
bool closes_up(Step& step, const NodeRef& formula, const Domain& domain) {
    if (domain.dimension() != 1)
        return false;
    const auto at = [&](double x) {
        const Analysis::Binding binding(step.analysis, formula->level,
                                        {Value::of(Range::point(Real::of(x)))});
        return step.analysis.value(formula->body()).range();
    };
    const Range first = at(domain.low[0]);
    return first.is(first.low) && at(domain.high[0]).is(first.low);
}

Value formula_field(Step& step, const NodeRef& formula) {
    const Domain& domain = step.node->type.domain;
    std::vector<Value> coordinates;
    for (std::size_t axis = 0; axis < formula->parameters().size(); ++axis)
        coordinates.push_back(Value::coordinate(extent(domain, axis)));
    const Value body = step.apply(formula, coordinates);
    Regularity regularity = body.regularity;
    if (domain.kind == Domain::Kind::naturals)
        regularity = {.size = {0, body.range().bounded()}, .point_derivatives = body.range().finite ? 0 : -1};
    if (domain.periodic() && !regularity.flat) {
        const Integrability size = regularity.size;
        regularity = meet(regularity, closes_up(step, formula, domain) ? Regularity::piecewise_linear()
                                                                       : Regularity::piecewise_constant());
        regularity.size = size;
        regularity.inverse = body.regularity.inverse;
        regularity.coordinate = body.regularity.coordinate;
    }
    return as_field(body, regularity);
}

Value field(Step& step) {
    const NodeRef& values = step.argument("values");
    if (values->kind == Node::Kind::function)
        return formula_field(step, values);
    Value result = step["values"];
    result.entries = {result.range()};
    Regularity regularity = values->type.shape.size() == 1
                                ? result.regularity
                                : meet(result.regularity, Regularity::piecewise_constant());
    regularity.inverse = result.regularity.inverse;
    return as_field(result, regularity);
}

Value interpolate(Step& step) {
    const Value& values = step["values"];
    Value result = values;
    result.entries = {values.range()};
    result.diffuse = result.full = 0;
    Regularity regularity = meet(values.regularity, Regularity::piecewise_linear());
    if (values.range().positive() || values.range().negative()) {
        regularity.inverse = values.regularity.inverse;
    } else {
        result.entries.front().avoids_zero = false;
        result.inverse = {};
        result.inverse_moments = 0;
    }
    combine_entries(step.analysis, step.argument("values"), result);
    return as_field(result, regularity);
}

Value derivative(Step& step) {
    const Value& of = step[0];
    const Regularity& given = of.regularity;
    step.require(given.spectral || given.sobolev > 1, step.node->inputs[0],
                 "the argument of `derivative` has one");
    Value result = function_of(step.inputs());
    chain(result, step.inputs(), std::array{Growth::bounded()});
    result.above = result.below = in_any_norm(step.node->inputs[0], of);
    result.local = 0;
    result.regularity = {.sobolev = given.sobolev - 1,
                         .holder = max(given.holder - 1, 0),
                         .size = {given.sobolev > 1 ? 2 : 0, given.holder > 1},
                         .point_derivatives = std::max(given.point_derivatives - 1, -1),
                         .continuous = given.holder > 1,
                         .variation = given.sobolev > 2,
                         .inside_only = given.inside_only,
                         .pinned = true,
                         .spectral = given.spectral};
    if (result.regularity.size.bounded)
        result.regularity.size.power = infinity;
    const bool periodic = step.node->type.domain.periodic();
    result.rates.set_from(Rates::smooth, periodic ? of.rates[Rates::smooth] : of.rates[Rates::steps]);
    for (Real& rate : result.rates.of)
        rate = rate - of.rates.derivative_cost;
    if (dependence_on(step.node->inputs[0], step.node->unknowns) == Dependence::nonlinear) {
        chain(result, step.inputs(), {});
        result.rates = Rates(0);
    }
    return result;
}

Value antiderivative(Step& step) {
    const Value& of = step[0];
    const Regularity& given = of.regularity;
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    const bool summable = given.size.summable();
    result.regularity = {.sobolev = max(given.sobolev + 1, summable ? half : -infinity),
                         .holder = given.size.bounded ? given.holder + 1 : max(given.sobolev + half, 0),
                         .size =
                             summable || given.sobolev > -half ? Integrability::uniform() : Integrability{2},
                         .point_derivatives = std::min(given.point_derivatives + 1, 1000),
                         .continuous = summable || given.sobolev > -half,
                         .variation = summable};
    if (!given.size.bounded)
        result.regularity.holder = min(result.regularity.holder, 1);
    if (step.node->type.domain.periodic())
        result.regularity = meet(result.regularity, Regularity::piecewise_constant());
    result.regularity.pinned = true;
    result.rates.of[Rates::uniform] = min(of.rates[Rates::square], of.rates[Rates::steps]);
    result.entries = {of.range().closure() * Range{0, Real::of(step.node->type.domain.length())}};
    result.positive_inside = of.range().positive() && !step.node->type.domain.periodic();
    return result;
}

} // namespace

Growth in_any_norm(const NodeRef& field, const Value& value) {
    if (dependence_on(field, field->unknowns) == Dependence::nonlinear)
        return {};
    return (value.size().is_bounded() && !field->known() ? Growth::linear(value.depends)
                                                         : value.size() * Growth::bounded())
        .loosened();
}

Real measure(const Domain& domain) {
    return Real::of(domain.length(0)) * Real::of(domain.dimension() == 2 ? domain.length(1) : 1);
}

Range extent(const Domain& domain, std::size_t axis) {
    if (domain.kind == Domain::Kind::naturals)
        return Range::from(1);
    return {Real::of(domain.low[axis]), Real::of(domain.high[axis])};
}

std::vector<Transfer> field_transfers() {
    return {
        {.name = "field", .value = field},
        {.name = "interpolate", .value = interpolate},
        {.name = "derivative", .value = derivative},
        {.name = "antiderivative", .value = antiderivative},
    };
}

} // namespace bip::checking
