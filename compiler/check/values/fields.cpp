// Making fields, and reading numbers off them.
#include "compiler/check/priors/field_law.hpp"
#include "compiler/check/values/transfer.hpp"
#include "compiler/ir/structure.hpp"

#include <fmt/format.h>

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
    if (step.argument("values")->kind == Node::Kind::unknown &&
        !step.argument("values")->inputs[0]->calls("ordered")) {
        result.diffuse = values.diffuse;
        result.full = values.full;
    }
    return as_field(result, regularity);
}

// The numbers read off a field vary with a formula's parameter only through that field or their places.
Regularity of_numbers(const Step& step, bool bounded) {
    if (step.node->free_levels == 0)
        return Regularity::constant();
    return {.size = bounded ? Integrability::uniform() : Integrability{}, .point_derivatives = 0};
}

Value terms(Step& step) {
    Value result = step[0];
    result.regularity = of_numbers(step, step[0].regularity.size.bounded);
    result.rates = Rates();
    result.local = 0;
    step.require(step[0].regularity.point_derivatives >= 0, step.node->inputs[0], "the sequence is finite");
    return result;
}

// The first coefficients are those of the whole series.
Value coefficients(Step& step) {
    const Value& field = step[0];
    Value result{.above = field.above.loosened(), .below = field.below.loosened(), .depends = field.depends};
    if (field.linear) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    return result;
}

Value average(Step& step) {
    const Value& field = step[0];
    Value result = integrated(step, step.node->inputs[0], Rates::steps);
    Range range = field.range();
    range.avoids_zero = false;
    if (range.low >= 0 && (field.nonzero_almost_everywhere() || field.positive_inside))
        range = intersection(range, Range::above(0));
    result.entries = {range};
    if (field.linear) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    if (range.low >= 0 && field.regularity.inverse.bounded)
        result.inverse = field.inverse.loosened();
    return result;
}

// ∫|u|^p ≤ |D|^(1 − p/2)·‖u‖^p for p ≤ 2.
Growth integral_growth(const Growth& growth, const Value& field, const Real& size) {
    if (growth.level == Growth::Level::power && field.local != 0 && growth.exponent <= 2)
        return growth * Growth::bounded(pow(size, 1 - growth.exponent * half));
    return growth.level == Growth::Level::logarithmic ? growth * Growth::bounded(size) : growth.loosened();
}

Value integral(Step& step) {
    const Value& field = step[0];
    const Domain& domain = step.node->inputs[0]->type.domain;
    Value result = field.rates[Rates::smooth] > field.rates[Rates::steps] && !field.regularity.size.summable()
                       ? integrated(step, step.node->inputs[0], Rates::smooth)
                       : average(step);
    result.entries.front() = result.entries.front() * Range::point(measure(domain));
    result.rates = Rates(field.rates[Rates::smooth]);
    if (field.regularity.size.summable() && (field.regularity.size.bounded || field.local != 0)) {
        result.above = integral_growth(field.above, field, measure(domain));
        result.below = integral_growth(field.below, field, measure(domain));
    }
    return result;
}

bool has_norm(Step& step, const Space& space) {
    const NodeRef& subject = step.node->inputs[0];
    if (subject->kind == Node::Kind::unknown)
        return membership(step.analysis.field_law(subject->inputs[0]), space).proved();
    const Regularity& regularity = step[0].regularity;
    if (subject->type.domain.kind == Domain::Kind::naturals)
        return regularity.sequence.finite() && space.p >= regularity.sequence;
    return regularity.lies_in(space);
}

// The rate at which a truncated field approaches the whole in this norm, if it does.
std::optional<Real> rate_in(const Value& field, const Space& space, int dimension) {
    const bool plain = space.kind == Space::Kind::lebesgue || space.is_square();
    if (plain && space.p.finite())
        return field.rates[space.p <= 2 ? Rates::square : Rates::uniform];
    const Real rate = field.rates[space.p <= 2 ? Rates::square : Rates::uniform] -
                      max(space.smoothness, 0) * field.rates.derivative_cost / dimension;
    const bool approaches = rate > 0 && (space.smoothness == 0 || field.regularity.spectral);
    return approaches ? std::optional(rate - sliver) : std::nullopt;
}

Value norm(Step& step) {
    const NodeRef& subject = step.node->inputs[0];
    const Value& of = step[0];
    const Space space = step.argument("space") ? space_of(step.analysis, step.argument("space")) : Space{};
    const bool finite = subject->type.is(Type::Kind::array);
    const bool sequence = !finite && subject->type.domain.kind == Domain::Kind::naturals;
    const std::array inputs{&of};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{space.p >= 1 ? Growth::bounded() : Growth{}});
    result.local = 0;
    result.entries = {of.diffuse != 0 || of.range().nonzero() ? Range::above(0) : Range::from(0)};
    if (!finite && space.kind != Space::Kind::lebesgue && !space.is_square() && of.diffuse == 0)
        result.entries = {Range::from(0)};
    result.regularity = finite ? result.regularity.kinked() : of_numbers(step, false);
    const Growth size = of.size();
    const bool exact =
        of.local != 0 && space.is_square() && size.level == Growth::Level::power && size.exponent == 1;
    // Only an affine image of the unknowns is bounded in every norm that it has.
    const bool affine = dependence_on(subject, subject->unknowns) != Dependence::nonlinear;
    if (exact && (finite || !sequence || subject->kind == Node::Kind::unknown))
        result.above = size;
    else if (finite || affine || (space.smoothness == 0 && !sequence))
        result.above = (size * Growth::bounded()).loosened();
    if (finite) {
        result.moments = of.moments;
        return result;
    }
    step.require(has_norm(step, space), subject,
                 fmt::format("the argument of `norm` is in {}", space.text(sequence)),
                 Condition::Kind::membership);
    const auto rate = rate_in(of, space, subject->type.domain.dimension());
    result.rates = Rates(rate.value_or(0));
    result.to_modes.continuous = result.to_modes.continuous && (rate || !of.to_modes.varies);
    if (!affine && space.smoothness != 0)
        result.to_data = {result.to_data.varies, !result.to_data.varies,
                          result.to_data.varies ? Growth{} : Growth::bounded(0)};
    return result;
}

// A linear map of a field to a field that keeps its growth.
Value linear_image(const Value& of) {
    const std::array inputs{&of};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded()});
    result.above = result.below = (of.size() * Growth::bounded()).loosened();
    result.local = 0;
    return result;
}

Value derivative(Step& step) {
    const Value& of = step[0];
    const Regularity& given = of.regularity;
    step.require(given.spectral || given.sobolev > 1, step.node->inputs[0],
                 "the argument of `derivative` has one");
    Value result = linear_image(of);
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
        result.above = result.below = {};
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
    result.entries = {of.range().closure() * Range{0, Real::of(step.node->type.domain.length())}};
    result.positive_inside = of.range().positive() && !step.node->type.domain.periodic();
    return result;
}

} // namespace

Real measure(const Domain& domain) {
    return Real::of(domain.length(0)) * Real::of(domain.dimension() == 2 ? domain.length(1) : 1);
}

Range extent(const Domain& domain, std::size_t axis) {
    if (domain.kind == Domain::Kind::naturals)
        return Range::from(1);
    return {Real::of(domain.low[axis]), Real::of(domain.high[axis])};
}

bool interior(Analysis& analysis, const NodeRef& points, const Domain& domain) {
    const auto dimension = static_cast<std::size_t>(domain.dimension());
    if (const Array* known = analysis.array(points)) {
        for (std::size_t i = 0; i < known->values.size(); ++i) {
            const double place =
                (known->values[i] - domain.low[i % dimension]) / domain.length(i % dimension);
            if (place < 1e-9 || place > 1 - 1e-9)
                return false;
        }
        return true;
    }
    const Range range = analysis.value(points).range();
    const auto inside = [&](std::size_t axis) {
        return range.within(Range::open(extent(domain, axis).low, extent(domain, axis).high));
    };
    return inside(0) && inside(dimension - 1);
}

Value at_points(Step& step, const Value& field, const NodeRef& subject, const NodeRef& points) {
    const Domain& domain = subject->type.domain;
    const Value& places = step.analysis.value(points);
    const Regularity& regularity = field.regularity;
    if (!points->constant() && !domain.periodic())
        step.require(points, hull(extent(domain, 0), extent(domain, domain.dimension() == 2 ? 1 : 0)),
                     "inside the domain");
    const bool inside = interior(step.analysis, points, domain);
    const bool chosen = (places.depends & field.depends) != 0; // the points may seek out the field's faults
    step.require(regularity.point_derivatives >= 0 && (inside || !regularity.inside_only) &&
                     (!chosen || regularity.size.bounded),
                 subject, "the field has values at these points", Condition::Kind::points);
    const std::array inputs{&field, &places};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded(1)});
    Range range = field.range();
    if (chosen && !regularity.inverse.bounded)
        range = range.closure();
    result.entries = {inside && field.positive_inside ? intersection(range, Range::above(0)) : range};
    result.regularity = of_numbers(step, regularity.size.bounded);
    result.regularity.continuous =
        result.regularity.flat || (regularity.continuous && places.regularity.continuous);
    if (points->constant() || regularity.size.bounded) {
        result.above = field.above;
        result.below = field.below;
        result.inverse = points->constant() || regularity.inverse.bounded ? field.inverse : Growth{};
    }
    for (Growth* growth : {&result.above, &result.below, &result.inverse})
        if (growth->level >= Growth::Level::power)
            growth->factor = infinity;
    result.local = 0;
    if (!chosen && (inside || !regularity.pinned)) {
        result.diffuse = field.diffuse;
        result.full = field.full;
    }
    result.rates = Rates(field.rates[points->constant() ? Rates::point : Rates::uniform]);
    if (regularity.inside_only && !points->constant())
        result.rates = Rates(0);
    const bool steady = regularity.continuous && field.rates[Rates::uniform] > 0;
    if (!steady && (places.to_modes.varies || chosen ||
                    (regularity.pinned && !inside && !(field.rates[Rates::point] > 0))))
        result.to_modes.continuous = !result.to_modes.varies;
    if (places.to_data.varies && !regularity.continuous)
        result.to_data.continuous = false;
    return result;
}

Value integrated(Step& step, const NodeRef& field, Rates::Sense sense) {
    const Value& of = step.analysis.value(field);
    const Real& needed = sense == Rates::kernel ? Real(0) : -half;
    const bool periodic_smooth = sense >= Rates::smooth && field->type.domain.periodic();
    const bool distribution = of.regularity.sobolev > (periodic_smooth ? -infinity : needed);
    const bool summed = dependence_on(field, field->unknowns) == Dependence::affine && of.rates[sense] > 0 &&
                        of.rates[sense] < infinity;
    const bool spectral = of.regularity.spectral && of.rates[sense] > 0;
    step.require(of.regularity.size.summable() || distribution || summed || spectral, field,
                 fmt::format("the field given to `{}` is integrable", step.node->builtin->spelling()));
    const std::vector<const Value*> inputs = step.inputs();
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded()});
    result.above = result.below = (of.size() * Growth::bounded()).loosened();
    if (of.size().level == Growth::Level::exponential && !of.regularity.size.bounded)
        result.above = result.below = {};
    result.local = 0;
    result.regularity = of_numbers(step, of.regularity.size.bounded);
    result.rates = Rates(of.rates[sense]);
    return result;
}

std::vector<Transfer> field_transfers() {
    return {
        {.name = "at",
         .value =
             [](Step& step) { return at_points(step, step[0], step.node->inputs[0], step.node->inputs[1]); },
         .averages = true},
        {.name = "terms", .value = terms, .selects = true},
        {.name = "field", .value = field},
        {.name = "interpolate", .value = interpolate},
        {.name = "coefficients", .value = coefficients},
        {.name = "projection",
         .value = [](Step& step) { return integrated(step, step.node->inputs[0], Rates::kernel); }},
        {.name = "cells", .value = average, .averages = true},
        {.name = "integral", .value = integral},
        {.name = "norm", .value = norm},
        {.name = "derivative", .value = derivative},
        {.name = "antiderivative", .value = antiderivative},
    };
}

} // namespace bip::checking
