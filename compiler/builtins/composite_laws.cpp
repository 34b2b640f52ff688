// Laws made from other laws, and laws of vectors.
#include "compiler/builtins/families.hpp"

#include <fmt/core.h>

namespace bip {
namespace {

Type repeated(Call& call) {
    if (!call.type_of("law").drawn().is_number())
        call.refuse("law", "a scalar law", "vector parameters already give independent entries");
    return Type::array(Shape::vector(call.count("n"))).as_law();
}

Type mvnormal(Call& call) {
    const Shape covariance = call.type_of("covariance").shape;
    if (covariance.rank != 2 || covariance.rows != covariance.columns)
        call.refuse("covariance", "a square matrix");
    const Type type = Type::array(Shape::vector(covariance.rows));
    if (!call.type_of("mean").is_number() && !same_type(call.type_of("mean"), type))
        call.refuse("mean", "a number or " + describe(type));
    return type.as_law();
}

// The law that this one scales, shifts or cuts.
const Node& core_of(const Node& law) {
    const Node* core = &law;
    while (core->calls("law_scaled") || core->calls("law_shifted") || core->calls("truncated"))
        core = core->argument("law").get();
    return *core;
}

// The probability between the bounds cannot be computed, so it must not vary.
void require_fixed_cells(const Call& call) {
    if (!call["law"]->known())
        call.fail_at("law", "`truncated` cuts a `differences` prior only if its scale is fixed",
                     "its `level` must have a fixed law too");
    for (const std::string_view bound : {"lower", "upper"})
        if (!call[bound]->known())
            call.fail_at(bound, "`truncated` cuts a `differences` prior only at fixed bounds");
    for (const Node* part = call["law"].get(); part != &core_of(*part); part = part->argument("law").get())
        if (part->calls("law_shifted") && part->argument("offset")->type.kind == Type::Kind::field)
            call.fail_at("law", "`truncated` cuts cells, so only a number may be added to this prior",
                         "add the field outside `truncated`");
}

Type truncated(Call& call) {
    const NodeRef& law = call["law"];
    if (const Node* part = part_with(law, Trait::no_density))
        call.fail_at("law",
                     fmt::format("`truncated` needs a law with a density, and `{}` has none",
                                 part->builtin->spelling()),
                     law->type.kind == Type::Kind::field
                         ? "for a positive field, take `exp` or `softplus` of it"
                         : "");
    if (const Node& core = core_of(*law); core.calls("mvnormal") || core.calls("ordered"))
        call.fail_at("law", "`truncated` cuts independent entries, and these are not independent");
    if (law->type.kind == Type::Kind::field)
        require_fixed_cells(call);
    return call.spread().as_law();
}

// One draw spread over a vector and a draw for each entry are both plausible readings, so neither is taken.
Type combined_with_value(Call& call) {
    if (call.type_of("law").drawn().is_number() && call.inputs[1]->type.shape.rank > 0)
        fail(call.span,
             fmt::format("it is unclear whether this scalar law is drawn once, or for each entry of {}",
                         describe(call.inputs[1]->type)),
             "for independent entries, put the vector in the law's parameters, as in `normal(v, 1)`");
    return call.spread().as_law();
}

Type scaled(Call& call) {
    if (call.type_of("law").kind == Type::Kind::field && !call.type_of("factor").is_number())
        call.refuse("factor", "a number");
    return combined_with_value(call);
}

} // namespace

Family composite_law_builtins() {
    const Parameter law{"law", Takes::law};
    return {
        {.name = "iid",
         .parameters = {law, known("n", Takes::number)},
         .manual = "A vector of n independent draws.",
         .example = "iid(laplace(), 5)",
         .type = repeated},
        {.name = "ordered",
         .parameters = {law, known("n", Takes::number)},
         .manual = "n independent draws, sorted: for the places of peaks and breaks.",
         .example = "ordered(uniform(0, 1), 3)",
         .type = repeated},
        {.name = "mvnormal",
         .parameters = {{"mean", Takes::array, "0"}, {"covariance", Takes::array}},
         .manual = "The normal law of a vector. The covariance is symmetric and positive definite.",
         .example = "mvnormal([1, 2], [[2, 1], [1, 2]])",
         .type = mvnormal,
         .location = "mean"},
        {.name = "truncated",
         .parameters = {law, {"lower", Takes::array}, {"upper", Takes::array}},
         .manual = "The law given that each entry is between the bounds, which may be infinite.",
         .example = "truncated(normal(1, 2), 0, inf)",
         .type = truncated},
        {.name = "compound_poisson",
         .parameters = {{"rate", Takes::array}, {"jumps", Takes::law}},
         .manual = "The sum of a Poisson number of independent jumps, which may be functions.",
         .example = "compound_poisson(2, normal())",
         .type = [](Call& call) { return call.spread().as_law(); },
         .trait = Trait::no_density},
        {.name = "law_sum",
         .written = "+",
         .internal = true,
         .parameters = {{"first", Takes::law}, {"second", Takes::law}},
         .type = [](Call& call) { return call.spread().as_law(); },
         .trait = Trait::no_density},
        {.name = "law_scaled",
         .written = "*",
         .internal = true,
         .parameters = {law, {"factor", Takes::array}},
         .type = scaled},
        {.name = "law_shifted",
         .written = "+",
         .internal = true,
         .parameters = {law, {"offset", Takes::quantity}},
         .type = combined_with_value},
        {.name = "potential",
         .parameters = {{"phi", Takes::function}},
         .manual = "A likelihood given by its potential: exp(−phi(y)), where y stands for the data.",
         .type =
             [](Call& call) {
                 call.require_result("phi", Type::array());
                 return call["phi"]->parameters().front()->type.as_law();
             },
         .trait = Trait::data_only},
    };
}

} // namespace bip
