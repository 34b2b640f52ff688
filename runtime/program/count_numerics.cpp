// The log probabilities of known counts. What depends only on the counts is computed once, as any constant
// is.
#include "runtime/program/numerics.hpp"
#include "runtime/program/observations.hpp"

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

} // namespace

Value log_probabilities(const EntryLaws& laws, const Value& counts) {
    const auto own = numerics_named(laws.family->name).log_probabilities;
    if (!own || laws.is_truncated() || !laws.fixed.empty())
        return log_densities(laws, counts);
    return own(laws.parameters, counts);
}

extern std::vector<Numerics> count_numerics() {
    using Parameters = std::span<const Value>;
    return {
        {.name = "poisson",
         .log_probabilities =
             [](Parameters of, const Value& counts) { return spread(poisson(counts, of[0]), counts->size); }},
        {.name = "bernoulli",
         .log_probabilities = [](Parameters of,
                                 const Value& counts) { return binomial(counts, filled(1), of[0]); }},
        {.name = "binomial",
         .log_probabilities = [](Parameters of,
                                 const Value& counts) { return binomial(counts, of[0], of[1]); }},
        {.name = "negative_binomial",
         .log_probabilities = [](Parameters of,
                                 const Value& counts) { return negative_binomial(counts, of[0], of[1]); }},
    };
}

} // namespace bip
