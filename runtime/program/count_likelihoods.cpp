// The log probabilities of known counts. What depends only on the counts is computed once, as any constant
// is.
#include "runtime/program/observations.hpp"

namespace bip {
namespace {

Value negated(const Value& value) {
    return entrywise("negate", {value});
}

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
                             multiply(negated(trials), entrywise("softplus", {log_odds}))));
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

} // namespace

Value log_probabilities(const EntryLaws& laws, const Value& counts) {
    const std::vector<Value>& shapes = laws.parameters;
    const std::string_view name = laws.family->name;
    if (laws.is_truncated() || !laws.fixed.empty())
        return log_densities(laws, counts);
    if (name == "poisson")
        return spread(poisson(counts, shapes[0]), counts->size);
    if (name == "negative_binomial")
        return negative_binomial(counts, shapes[0], shapes[1]);
    return binomial(counts, name == "bernoulli" ? filled(1) : shapes[0], shapes.back());
}

} // namespace bip
