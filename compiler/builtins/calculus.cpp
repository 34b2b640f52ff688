// Derivatives and antiderivatives of fields on a line.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"
#include "compiler/ir/structure.hpp"

#include <algorithm>

namespace bip::builtins {
namespace {

Type same_line(Call& call) {
    return Type::field(call.continuum("u", 1));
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

bool peel_derivative(Analysis&, const NodeRef&, Reading& reading) {
    ++reading.derivatives;
    return true;
}

// Its values at distinct points inside an interval are independent functionals. On a circle, one of them is
// 0.
bool peel_antiderivative(Analysis&, const NodeRef& node, Reading& reading) {
    reading.smoothed = true;
    return reading.points && !node->type.domain.periodic();
}

} // namespace

Family calculus() {
    const Parameter u{"u", Takes::field};
    return {
        {{.name = "derivative",
          .parameters = {u},
          .manual = "The derivative of a 1-D field that has no jumps.",
          .example = "derivative(field(interval(), x -> x^2))",
          .type = same_line,
          .linearity = linear_in_first()},
         Transfer{.value = derivative, .peel = peel_derivative, .erratic = true}},
        {{.name = "antiderivative",
          .parameters = {u},
          .manual = "The integral of a 1-D field from the left end up to each point.",
          .example = "antiderivative(field(interval(), x -> x))",
          .type = same_line,
          .linearity = linear_in_first()},
         Transfer{.value = antiderivative, .peel = peel_antiderivative}},
    };
}

} // namespace bip::builtins
