// Reading numbers off fields, linearly.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"

#include <cmath>

namespace bip::builtins {
namespace {

// Missing points are left to the pass that drops them with their observations.
Type at_type(Call& call) {
    const Domain& domain = call.type_of("field").domain;
    if (domain.kind == Domain::Kind::naturals)
        fail(call.span, "a sequence is indexed with square brackets", "write `u[1:5]`");
    const Shape shape = call.shape_at("points", domain);
    if (call["points"]->constant())
        require_inside(call.values("points").values, domain, call.places[1]);
    return Type::array(shape);
}

Type coefficients_type(Call& call) {
    const NodeRef& u = call["u"];
    if (u->kind != Node::Kind::unknown || !u->inputs.front()->calls("series"))
        call.fail_at("u", "`coefficients` needs an unknown whose law is a `series`, `matern` or `besov`");
    const Array modes = call.builder.value(u->inputs.front()->argument("modes"), call.span, "`modes`");
    const double count = modes.values.front() * (modes.shape.rank == 0 ? 1 : modes.values.back());
    return Type::array(Shape::vector(static_cast<std::size_t>(std::round(count))));
}

NodeRef coefficients_of_pinned(Call& call) {
    const auto law = call.builder.pinned_laws.find(call["u"]->hash);
    if (law == call.builder.pinned_laws.end() || !law->second->calls("series"))
        return nullptr;
    return call.make("projection",
                     {call["u"], law->second->argument("basis"), law->second->argument("modes")});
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

bool peel_functional(Analysis&, const NodeRef& node, Reading& reading) {
    reading.functional = node;
    if (transfer_of(*node).reads_points)
        reading.points = node->inputs[1];
    return true;
}

} // namespace

Family functionals() {
    const Parameter u{"u", Takes::field};
    return {
        {{.name = "at",
          .written = "u(…)",
          .internal = true,
          .parameters = {{"field", Takes::field}, {"points", Takes::array}},
          .type = at_type,
          .linearity = linear_in_first()},
         Transfer{.value =
                      [](Step& step) {
                          return at_points(step, step[0], step.node->inputs[0], step.node->inputs[1]);
                      },
                  .peel = peel_functional,
                  .averages = true,
                  .reads_points = true}},
        {{.name = "terms",
          .written = "u[…]",
          .internal = true,
          .parameters = {{"sequence", Takes::field}, known("indexes", Takes::array)},
          .type = [](Call& call) { return call.type_of("indexes"); },
          .linearity = linear_in_first()},
         Transfer{.value = terms, .peel = peel_functional, .selects = true, .reads_points = true}},
        {{.name = "coefficients",
          .parameters = {u},
          .manual = "A series unknown's `modes` coefficients, scales included, in the basis's order.",
          .type = coefficients_type,
          .rewrite = coefficients_of_pinned,
          .linearity = linear_in_first()},
         Transfer{.value = coefficients, .peel = peel_functional, .erratic = true}},
        // The coefficients of the value to which a series unknown is pinned.
        {{.name = "projection",
          .internal = true,
          .parameters = {u, {"basis", Takes::basis}, known("modes", Takes::array)},
          .type =
              [](Call& call) {
                  return Type::array(
                      Shape::vector(call.resolution("modes", call.type_of("u").domain, true).size()));
              },
          .linearity = linear_in_first()},
         Transfer{.value = [](Step& step) { return integrated(step, step.node->inputs[0], Rates::kernel); }}},
        {{.name = "cells",
          .parameters = {u, known("n", Takes::array)},
          .manual = "The averages over n equal cells (n × n, or [nx, ny], in 2-D).",
          .example = "cells(field(interval(), x -> x), 4)",
          .type = [](Call& call) { return Type::array(call.resolution("n", call.continuum("u"), false)); },
          .linearity = linear_in_first()},
         Transfer{.value = average, .peel = peel_functional, .averages = true}},
        {{.name = "integral",
          .parameters = {u},
          .manual = "The integral over the domain.",
          .example = "integral(field(interval(), x -> x))",
          .type =
              [](Call& call) {
                  call.continuum("u");
                  return Type::array();
              },
          .linearity = linear_in_first()},
         Transfer{.value = integral, .peel = peel_functional}},
    };
}

} // namespace bip::builtins
