// Sums, multiples and shifts of laws, and likelihoods that are given by their potential.
#include "compiler/builtins/families.hpp"
#include "compiler/check/values/fields.hpp"

#include <fmt/format.h>

namespace bip::builtins {
namespace {

// One draw spread over a vector and a draw for each entry are both plausible readings, so neither is taken.
Type combined_with_value(Call& call) {
    if (call.type_of("law").drawn().is_number() && call.inputs[1]->type.shape.rank > 0)
        fail(call.span,
             fmt::format("it is unclear whether this scalar law is drawn once, or for each entry of {}",
                         describe(call.inputs[1]->type)),
             "for independent entries, put the vector in the law's parameters, as in `normal(v, 1)`");
    return call.spread().as_law();
}

Type scaled_type(Call& call) {
    if (call.type_of("law").kind == Type::Kind::field && !call.type_of("factor").is_number())
        call.refuse("factor", "a number");
    return combined_with_value(call);
}

Law of_sum(Step& step) {
    const Law& a = step.analysis.law(step.node->inputs[0]);
    const Law& b = step.analysis.law(step.node->inputs[1]);
    Law law{.support = {a.range() + b.range()},
            .reach = std::nullopt,
            .upper = a.upper + b.upper,
            .tail = a.tail + b.tail};
    // A number that spreads over a vector gives all its entries one draw.
    law.independent = a.independent && b.independent &&
                      step.node->inputs[0]->type.shape == step.node->inputs[1]->type.shape;
    for (const auto& [x, y, index] : {std::tuple{&a, &b, 0}, std::tuple{&b, &a, 1}}) {
        if (step.node->inputs[static_cast<std::size_t>(index)]->type.shape != step.node->type.shape)
            continue;
        if (x->reaches(Range{}) || (y->atom_at_zero && !law.reach))
            law.reach = x->reach;
        law.density.bounded = law.density.bounded || (x->density.bounded && law.independent);
    }
    if (!law.independent)
        law.tail = law.tail.times(infinity);
    law.diffuse = a.diffuse || b.diffuse;
    law.density.exists = law.independent && (a.density.exists || b.density.exists);
    law.density.positive = false;
    law.right = heavier(a.right, b.right);
    law.left = heavier(a.left, b.left);
    law.near_zero = law.density.bounded ? 1 : 0;
    law.symmetric = a.symmetric && b.symmetric;
    law.random = a.random || b.random;
    law.atom_at_zero = a.atom_at_zero && b.atom_at_zero;
    law.steady = a.steady && b.steady;
    const auto activity = [](const Law& part) {
        return part.random ? part.paths.activity : hull(part.paths.activity, Range::point(0));
    };
    law.paths = {max(activity(a), activity(b)), a.paths.may_jump || b.paths.may_jump,
                 (a.paths.must_jump && a.random) || (b.paths.must_jump && b.random)};
    if (a.divisible == true && b.divisible == true)
        law.divisible = true;
    law.triple = fmt::format("the sum of ({}) and ({})", a.triple, b.triple);
    return law;
}

Law of_compound(Step& step) {
    const Law& jumps = step.analysis.law(step.argument("jumps"));
    const Value& rate = step["rate"];
    step.require(step.argument("rate"), Range::from(0), "not negative", Condition::Kind::parameter);
    const bool happens = rate.range().positive();
    Law law{.support = {same_sign(jumps.range(), false)},
            .reach = std::nullopt,
            .upper = compounded(jumps.upper)};
    law.tail = compounded(step.analysis, jumps.tail, rate);
    if (happens && jumps.reaches(Range::above(0)))
        law.reach = jumps.reaches(Range{}) ? Range{} : Range::above(0);
    // Many small jumps together are rarer than exp(−c·t), but not than exp(−t^r) for r > 1.
    const auto side = [&](const Tail& own, bool possible) {
        return happens ? heavier(own, possible ? Tail::stretched(1, 0) : Tail::bounded()) : Tail::bounded();
    };
    law.right = side(jumps.right, jumps.reach && jumps.reach->high > 0);
    law.left = side(jumps.left, jumps.reach && jumps.reach->low < 0);
    law.symmetric = jumps.symmetric;
    law.diffuse = law.density.exists = false;
    law.random = happens && (jumps.random || jumps.range().nonzero());
    law.atom_at_zero = true;
    law.independent = step.node->type.shape.size() == 1;
    law.steady = jumps.steady && rate.range().bounded();
    if (step.node->known())
        law.tail = law.steady ? law.upper : Tail{};
    law.divisible = true;
    law.triple = fmt::format("no Gaussian part and the Lévy measure {} times the law of the jumps",
                             rate.range().text());
    return law;
}

Law of_scaled(Step& step) {
    const NodeRef& inner = step.argument("law");
    return scaled(step.analysis, step.analysis.law(inner), step["factor"], step.analysis.bits(*inner));
}

Law of_shifted(Step& step) {
    return shifted(step.analysis, step.analysis.law(step.argument("law")), step["offset"]);
}

} // namespace

Family composite_laws() {
    const Parameter law{"law", Takes::law};
    return {
        {{.name = "compound_poisson",
          .parameters = {{"rate", Takes::array}, {"jumps", Takes::law}},
          .manual = "The sum of a Poisson number of independent jumps, which may be functions.",
          .example = "compound_poisson(2, normal())",
          .type = [](Call& call) { return call.spread().as_law(); },
          .trait = Trait::no_density},
         CompositeFacts{of_compound}},
        {{.name = "law_sum",
          .written = "+",
          .internal = true,
          .parameters = {{"first", Takes::law}, {"second", Takes::law}},
          .type = [](Call& call) { return call.spread().as_law(); },
          .trait = Trait::no_density},
         CompositeFacts{of_sum}},
        {{.name = "law_scaled",
          .written = "*",
          .internal = true,
          .parameters = {law, {"factor", Takes::array}},
          .type = scaled_type},
         CompositeFacts{of_scaled}},
        {{.name = "law_shifted",
          .written = "+",
          .internal = true,
          .parameters = {law, {"offset", Takes::quantity}},
          .type = combined_with_value},
         CompositeFacts{of_shifted}},
        {{.name = "potential",
          .parameters = {{"phi", Takes::function}},
          .manual = "A likelihood given by its potential: exp(−phi(y)), where y stands for the data.",
          .type =
              [](Call& call) {
                  call.require_result("phi", Type::array());
                  return call["phi"]->parameters().front()->type.as_law();
              },
          .trait = Trait::data_only}},
    };
}

} // namespace bip::builtins
