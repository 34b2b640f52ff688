// Laws of counts.
#include "compiler/builtins/scalar_law.hpp"

namespace bip::builtins {
namespace {

Law counts_up_to(const Real& most) {
    return {.support = {{0, most}}, .reach = std::nullopt, .diffuse = false};
}

StatedParameter not_negative(Parameter parameter) {
    return {parameter, {Role::shape, Range::from(0), "not negative"}};
}

} // namespace

Family count_laws() {
    const StatedParameter chance{{"p", Takes::array}, {Role::shape, {0, 1}, "between 0 and 1"}};
    return {
        scalar_law({.name = "poisson",
                    .parameters = {not_negative({"rate", Takes::array})},
                    .manual = "Counts of mean `rate`. For data only.",
                    .example = "poisson(3)",
                    .standard = [](Ranges) { return counts_up_to(infinity); },
                    .counts = Counts{.mean = "rate", .has_lipschitz_root = true}}),
        scalar_law({.name = "bernoulli",
                    .parameters = {chance},
                    .manual = "1 with probability p, else 0. For data only.",
                    .example = "bernoulli(0.3)",
                    .standard = [](Ranges) { return counts_up_to(1); },
                    .counts = Counts{.chance = "p"}}),
        scalar_law({.name = "binomial",
                    .parameters = {not_negative(known("n", Takes::array)), chance},
                    .manual = "The successes in n trials. For data only.",
                    .example = "binomial(10, 0.3)",
                    .standard = [](Ranges parameters) { return counts_up_to(parameters[0].high); },
                    .counts = Counts{.chance = "p", .trials = "n"}}),
        scalar_law({.name = "negative_binomial",
                    .parameters = {not_negative({"mean", Takes::array}), shape("dispersion")},
                    .manual = "Counts of variance mean + mean²/dispersion. For data only.",
                    .example = "negative_binomial(3, 2)",
                    .standard = [](Ranges) { return counts_up_to(infinity); },
                    .counts = Counts{.mean = "mean"}}),
    };
}

} // namespace bip::builtins
