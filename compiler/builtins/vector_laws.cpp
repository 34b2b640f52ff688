// Laws of vectors.
#include "compiler/builtins/families.hpp"

namespace bip::builtins {
namespace {

Type repeated_type(Call& call) {
    if (!call.type_of("law").drawn().is_number())
        call.refuse("law", "a scalar law", "vector parameters already give independent entries");
    return Type::array(Shape::vector(call.count("n"))).as_law();
}

Type mvnormal_type(Call& call) {
    const Shape covariance = call.type_of("covariance").shape;
    if (covariance.rank != 2 || covariance.rows != covariance.columns)
        call.refuse("covariance", "a square matrix");
    const Type type = Type::array(Shape::vector(covariance.rows));
    if (!call.type_of("mean").is_number() && !same_type(call.type_of("mean"), type))
        call.refuse("mean", "a number or " + describe(type));
    return type.as_law();
}

Law of_ordered(Step& step) {
    Law law = step.analysis.law(step.argument("law"));
    law.independent = false;
    law.symmetric = false;
    law.left = law.right = Tail::bounded();
    law.zero_density = infinity;
    law.density = {.exists = law.density.exists, .bounded = law.density.bounded, .positive = false};
    law.divisible = std::nullopt;
    return law;
}

Law of_mvnormal(Step& step) {
    const Value& covariance = step["covariance"];
    step.require(false, step.argument("covariance"),
                 "the covariance of `mvnormal` is symmetric and positive definite",
                 Condition::Kind::covariance);
    Law law = facts_of(builtin_named("normal"))->standard({});
    const bool fixed = covariance.depends == 0;
    law.upper.scale = infinity;
    law.right.scale = law.left.scale = 0;
    law.tail = law.upper * step.analysis.tail_of(pow(abs(covariance), Value::of(Range::point(half))));
    law.independent = false;
    law.near_zero = fixed ? 1 : 0;
    if (!fixed)
        law.density = {.continuous = true};
    law.triple = "a Gaussian part of that covariance and no jumps";
    return shifted(step.analysis, law, step["mean"]);
}

} // namespace

Family vector_laws() {
    const Parameter law{"law", Takes::law};
    return {
        {{.name = "iid",
          .parameters = {law, known("n", Takes::number)},
          .manual = "A vector of n independent draws.",
          .example = "iid(laplace(), 5)",
          .type = repeated_type},
         CompositeFacts{[](Step& step) { return step.analysis.law(step.argument("law")); }}},
        {{.name = "ordered",
          .parameters = {law, known("n", Takes::number)},
          .manual = "n independent draws, sorted: for the places of peaks and breaks.",
          .example = "ordered(uniform(0, 1), 3)",
          .type = repeated_type},
         CompositeFacts{of_ordered}},
        {{.name = "mvnormal",
          .parameters = {{"mean", Takes::array, "0"}, {"covariance", Takes::array}},
          .manual = "The normal law of a vector. The covariance is symmetric and positive definite.",
          .example = "mvnormal([1, 2], [[2, 1], [1, 2]])",
          .type = mvnormal_type,
          .location = "mean"},
         CompositeFacts{of_mvnormal}},
    };
}

} // namespace bip::builtins
