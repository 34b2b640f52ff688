// Making fields.
#include "compiler/check/values/fields.hpp"

#include "compiler/builtins/families.hpp"
#include "compiler/check/priors/law.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bip::builtins {
namespace {

std::vector<Type> of_coordinates(Call& call, std::size_t) {
    return std::vector(static_cast<std::size_t>(call.type_of("domain").domain.dimension()), Type::array());
}

Type field_type(Call& call) {
    const Domain& domain = call.type_of("domain").domain;
    const Type& values = call.type_of("values");
    if (values.is(Type::Kind::function))
        call.require_result("values", Type::array());
    else if (!values.is_number() &&
             (!values.is(Type::Kind::array) || values.shape.rank != domain.dimension()))
        call.refuse("values", domain.dimension() == 1 ? "a formula or a vector" : "a formula or a matrix");
    return Type::field(domain);
}

Type interpolate_type(Call& call) {
    if (call.length("xs") < 2)
        call.refuse("xs", "a vector of 2 or more");
    if (call.type_of("values").shape != call.type_of("xs").shape)
        call.refuse("values", describe(call.type_of("xs")));
    const std::vector<double> xs = call.values("xs").values;
    for (std::size_t i = 1; i < xs.size(); ++i)
        if (!std::isfinite(xs[i] - xs[i - 1]) || xs[i] <= xs[i - 1])
            call.fail_at(
                "xs",
                fmt::format("`xs` of `interpolate` must be finite and rising, but entry {} is {} after {}",
                            i + 1, xs[i], xs[i - 1]));
    return Type::field({Domain::Kind::interval, {xs.front(), 0}, {xs.back(), 1}});
}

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

} // namespace

Family fields() {
    return {
        {{.name = "field",
          .parameters = {{"domain", Takes::domain}, {"values", Takes::formula}},
          .manual =
              "A field from a formula (x -> e, or (x, y) -> e), or constant on equal cells (a vector or "
              "matrix).",
          .example = "field(interval(), x -> sin(2 * pi * x))",
          .type = field_type,
          .function_parameters = of_coordinates,
          .linearity = {.groups = {{1}}}},
         Transfer{.value = field}},
        {{.name = "interpolate",
          .parameters = {known("xs", Takes::array), {"values", Takes::array}},
          .manual = "The piecewise-linear field through these points, on the interval that they span.",
          .example = "interpolate([0, 1, 3], [0, 2, 1])",
          .type = interpolate_type,
          .linearity = {.groups = {{1}}}},
         Transfer{.value = interpolate}},
    };
}

} // namespace bip::builtins
