// The log densities of data whose laws' shapes are unknown, as formulas. What depends only on the data is
// computed once, as any constant is.
#include "runtime/program/observations.hpp"

#include <map>

namespace bip {
namespace {

Value log_factorial(const Value& counts) {
    return entrywise("log_gamma", {add(counts, filled(1))});
}

// Null unless the value is this function of something.
Value argument_of(std::string_view function, const Value& value) {
    return value->step == scalar_function(function) ? value->inputs.front() : nullptr;
}

// An exponential is undone, since it may underflow.
Value times_log_of(const Value& counts, const Value& value) {
    const Value logarithm = argument_of("exp", value);
    return logarithm ? multiply(counts, logarithm) : entrywise("times_log", {counts, value});
}

Value poisson(const Value& counts, const Value& rate) {
    return subtract(times_log_of(counts, rate), add(rate, log_factorial(counts)));
}

// A sigmoid is undone, since it rounds to 1.
Value binomial(const Value& counts, const Value& trials, const Value& chance) {
    const Value failures = subtract(trials, counts);
    const Value ways = subtract(log_factorial(trials), add(log_factorial(counts), log_factorial(failures)));
    if (const Value log_odds = argument_of("sigmoid", chance))
        return add(ways, add(multiply(counts, log_odds),
                             multiply(entrywise("negate", {trials}), entrywise("softplus", {log_odds}))));
    return add(ways, add(times_log_of(counts, chance), times_log_of(failures, subtract(filled(1), chance))));
}

// In this form it tends to Poisson's, without cancelling, as the dispersion grows.
Value negative_binomial(const Value& counts, const Value& mean, const Value& dispersion) {
    const Value ways = subtract(entrywise("log_rising_ratio", {dispersion, counts}), log_factorial(counts));
    // Its absolute value keeps the logarithm defined where another term is −∞.
    const Value ratio = divide(mean, dispersion);
    const Value log_spread = entrywise("log1p", {entrywise("abs", {ratio})});
    return add(ways, subtract(times_log_of(counts, mean), multiply(add(dispersion, counts), log_spread)));
}

Value gamma_terms(const Value& values, const Value& shape) {
    return subtract(entrywise("times_log", {subtract(shape, filled(1)), values}),
                    add(values, entrywise("log_gamma", {shape})));
}

// The absolute value keeps it defined where another term is −∞.
Value beta_terms(const Value& values, const Value& first, const Value& second) {
    const auto side = [](const Value& distance, const Value& shape) {
        return subtract(entrywise("times_log", {subtract(shape, filled(1)), distance}),
                        entrywise("log_gamma", {shape}));
    };
    return add(add(side(values, first), side(subtract(filled(1), values), second)),
               entrywise("log_gamma", {entrywise("abs", {add(first, second)})}));
}

} // namespace

Value log_densities_by_formula(const EntryLaws& laws, const Value& values) {
    using Shapes = std::span<const Value>;
    static const std::map<std::string_view, Value (*)(Shapes, const Value&)> formulas{
        {"gamma", [](Shapes of, const Value& data) { return gamma_terms(data, of[0]); }},
        {"beta", [](Shapes of, const Value& data) { return beta_terms(data, of[0], of[1]); }},
        {"poisson", [](Shapes of, const Value& data) { return spread(poisson(data, of[0]), data->size); }},
        {"bernoulli", [](Shapes of, const Value& data) { return binomial(data, filled(1), of[0]); }},
        {"binomial", [](Shapes of, const Value& data) { return binomial(data, of[0], of[1]); }},
        {"negative_binomial",
         [](Shapes of, const Value& data) { return negative_binomial(data, of[0], of[1]); }},
    };
    const auto found = formulas.find(laws.family->name);
    if (found == formulas.end() || laws.is_truncated() || !laws.fixed.empty())
        return nullptr;
    return found->second(laws.parameters, values);
}

} // namespace bip
