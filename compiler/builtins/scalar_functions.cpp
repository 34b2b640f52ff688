// Functions that act entry by entry on arrays, and point by point on fields.
#include "compiler/builtins/families.hpp"

namespace bip {
namespace {

Builtin of_one(std::string_view name, std::string_view manual, std::string_view example) {
    return {.name = name,
            .parameters = {{"x", Takes::quantity}},
            .manual = manual,
            .example = example,
            .type = [](Call& call) { return call.spread(); },
            .linearity = {.entry_by_entry = true}};
}

Builtin of_two(std::string_view name, std::string_view manual, std::string_view example) {
    Builtin builtin = of_one(name, manual, example);
    builtin.parameters = {{"a", Takes::quantity}, {"b", Takes::quantity}};
    return builtin;
}

// log Γ(x), for the constants in the laws of functions.
Builtin log_gamma() {
    Builtin builtin = of_one("log_gamma", {}, {});
    builtin.internal = true;
    return builtin;
}

} // namespace

Family scalar_function_builtins() {
    return {
        of_one("exp", "The exponential.", "exp([0, 1])"),
        of_one("log", "The natural logarithm.", "log(2)"),
        of_one("log1p", "log(1 + x), accurate for small x.", "log1p(1e-9)"),
        of_one("sqrt", "The square root.", "sqrt(2)"),
        of_one("abs", "The absolute value.", "abs(-3)"),
        of_one("sin", "The sine, of radians.", "sin(pi / 6)"),
        of_one("cos", "The cosine, of radians.", "cos(pi / 3)"),
        of_one("tan", "The tangent, of radians.", "tan(pi / 4)"),
        of_one("tanh", "The hyperbolic tangent.", "tanh(1)"),
        of_one("atan", "The inverse tangent, in radians.", "atan(1)"),
        of_one("erf", "The error function.", "erf(1)"),
        of_one("sigmoid", "1 / (1 + exp(-x)).", "sigmoid(0)"),
        of_one("softplus", "log(1 + exp(x)): positive, and near x for large x.", "softplus(-2)"),
        of_one("step", "1 where x ≥ 0, else 0.", "step([-1, 0, 1])"),
        of_two("min", "The lesser of two, entry by entry.", "min([1, 5], 3)"),
        of_two("max", "The greater of two, entry by entry.", "max([1, 5], 3)"),
        log_gamma(),
    };
}

} // namespace bip
