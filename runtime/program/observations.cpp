#include "runtime/program/observations.hpp"

#include "runtime/laws/special.hpp"
#include "runtime/operators/not_finite.hpp"
#include "runtime/program/law_numerics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

// Of a constant, where a number spreads.
double constant_entry(const Value& value, std::size_t entry) {
    return value->entries[value->size == 1 ? 0 : entry];
}

Value value_or(Discretiser& discretiser, const NodeRef& node, double absent) {
    return node ? discretiser.value(node) : filled(absent);
}

// With L the factor, L⁻¹ (data − location) / scale has independent entries.
void whiten(Observation& observation) {
    const auto& [data, location, scale] = observation.stated;
    const Value& factor = observation.factor;
    std::vector<std::size_t> diagonal(data->size);
    for (std::size_t i = 0; i < diagonal.size(); ++i)
        diagonal[i] = i * (diagonal.size() + 1);
    Value determinants = gathered(factor, diagonal);
    if (factor->is_constant && scale->size == 1) {
        observation.independent = {solved_lower(factor, data), solved_lower(factor, location), scale};
    } else {
        observation.independent = {filled(0, data->size),
                                   solved_lower(factor, divide(subtract(location, data), scale)), filled(1)};
        determinants = multiply(determinants, entrywise("abs", {scale}));
    }
    observation.log_jacobian = multiply(filled(-1), entrywise("log", {determinants}));
}

// The data, less what the `observe` line does to a draw of its law.
Value drawn_values(Discretiser& discretiser, const Likelihood& likelihood) {
    return standardised(discretiser.value(likelihood.data), value_or(discretiser, likelihood.location, 0),
                        value_or(discretiser, likelihood.scale, 1));
}

// log n! is shared among the entries. One that is less than the one before has no density.
Value log_order_factors(const Value& noise) {
    const std::size_t size = noise->size;
    std::vector<std::size_t> before(size);
    for (std::size_t i = 1; i < size; ++i)
        before[i] = i - 1;
    const auto count = static_cast<double>(size);
    return add(filled(log_gamma_function(count + 1) / count),
               entrywise("times_log", {filled(0), subtract(noise, gathered(noise, before))}));
}

// Of data = exp(mean) · lognormal(0, sd). Their logarithms are then taken once. Null in any other case.
Value lognormal_terms(const Observation& observation) {
    const auto& [data, location, scale] = observation.independent;
    const EntryLaws& laws = observation.laws;
    if (laws.family != law_family("lognormal") || laws.is_truncated() || observation.factor ||
        !is_all(location, 0) || scale->step != scalar_function("exp") ||
        !std::ranges::all_of(data->entries, [](double datum) { return datum > 0; }))
        return nullptr;
    const LawFamily* normal = law_family("normal");
    const Value logs = entrywise("log", {data});
    const Value& sd = laws.parameters.front();
    return subtract(
        log_densities({.family = normal, .fixed = {normal->standard({})}}, logs, scale->inputs[0], sd),
        add(logs, entrywise("log", {sd})));
}

Value log_likelihood_of(const Observation& observation) {
    const auto& [data, location, scale] = observation.independent;
    if (Value terms = lognormal_terms(observation))
        return terms;
    if (observation.laws.family->is_count) {
        const Value counts = standardised(data, location, scale);
        const Value terms =
            counts->is_constant ? log_densities_by_formula(observation.laws, counts) : nullptr;
        return terms ? terms : log_densities(observation.laws, counts);
    }
    const Value log_slopes =
        subtract(observation.log_jacobian, entrywise("log", {entrywise("abs", {scale})}));
    // Each datum would need a law of its own.
    if (std::ranges::any_of(observation.laws.parameters, [](const Value& shape) { return shape->size > 1; }))
        if (const Value terms =
                log_densities_by_formula(observation.laws, standardised(data, location, scale)))
            return add(terms, log_slopes);
    return add(log_densities(observation.laws, data, location, scale), log_slopes);
}

// A law that can produce whatever this entry's law can, at any values of the unknowns.
LawRef widest_law(const EntryLaws& laws, std::size_t entry) {
    if (!laws.fixed.empty())
        return law_of_entry(laws.fixed, entry);
    const auto with_unknowns_at = [&](double typical) {
        std::vector<double> shapes;
        for (const Value& shape : std::span(laws.parameters).first(laws.family->shapes.size()))
            shapes.push_back(shape->is_constant ? constant_entry(shape, entry) : typical);
        return laws.family->standard(shapes);
    };
    // A wholly skewed stable law has a bound only if its index is below 1.
    const LawRef at_half = with_unknowns_at(0.5);
    const LawRef at_one = with_unknowns_at(1);
    const auto is_unbounded = [](const LawRef& law) {
        return law && law->support().lower == -infinity && law->support().upper == infinity;
    };
    return is_unbounded(at_one) && !is_unbounded(at_half) ? at_one : at_half;
}

// Refuses the data that no values of the unknowns can produce.
class DataCheck {
public:
    DataCheck(Discretiser& discretiser, const Likelihood& likelihood, const Observation& observation)
        : discretiser_(&discretiser), likelihood_(&likelihood), observation_(&observation) {}

    void require_in_support() const {
        const auto& [data, location, scale] = observation_->stated;
        const bool is_positive = std::ranges::contains(discretiser_->guards, scale);
        for (std::size_t i = 0; i < data->size; ++i) {
            const LawRef law = widest_law(observation_->laws, i);
            if (!law)
                fail(likelihood_->law->span,
                     fmt::format("a parameter of `{}` is out of range", observation_->laws.family->name));
            if (!location->is_constant)
                continue;
            const double offset = data->entries[i] - constant_entry(location, i);
            if (scale->is_constant || offset == 0)
                require_produced(*law, offset == 0 ? 0 : offset / constant_entry(scale, i), i);
            else if (is_positive && (offset < 0 ? law->support().lower >= 0 : law->support().upper <= 0))
                refuse(i, "it is outside the law's support");
        }
    }

    // The bounds may be known where the standard law's are not.
    void require_within_bounds() const {
        const Value noise = drawn_values(*discretiser_, *likelihood_);
        if (!likelihood_->law->calls("truncated") || !noise->is_constant)
            return;
        const Value lower = discretiser_->value(likelihood_->law->argument("lower"));
        const Value upper = discretiser_->value(likelihood_->law->argument("upper"));
        for (std::size_t i = 0; i < noise->size; ++i)
            if ((lower->is_constant && noise->entries[i] < constant_entry(lower, i)) ||
                (upper->is_constant && noise->entries[i] > constant_entry(upper, i)))
                refuse(i, "it is outside the bounds of `truncated`");
    }

    void require_none_impossible(const Value& log_factors, std::string_view reason) const {
        if (const auto found = std::ranges::find(log_factors->entries, -infinity);
            found != log_factors->entries.end())
            refuse(static_cast<std::size_t>(found - log_factors->entries.begin()), reason);
    }

private:
    void require_produced(const StandardLaw& law, double value, std::size_t entry) const {
        const Support support = law.support();
        if (law.is_count() && (value != std::floor(value) || value < 0))
            refuse(entry, "a count is a whole number, and not negative");
        if (value < support.lower || value > support.upper)
            refuse(entry, law.is_count() && value > support.upper
                              ? fmt::format("the most that it can give is {}", support.upper)
                              : "it is outside the law's support");
        if (observation_->laws.fixed.empty() && law.is_count())
            return;
        const double log_density = law.log_density(value);
        if (log_density == -infinity && (value == support.lower || value == support.upper || law.is_count()))
            refuse(entry, "the law gives it no probability");
        if (log_density == infinity)
            refuse(entry, observation_->laws.fixed.empty() ? "the law's density may be infinite there"
                                                           : "the law's density is infinite there");
    }

    [[noreturn]] void refuse(std::size_t entry, std::string_view reason) const {
        const std::size_t row = likelihood_->kept.empty() ? entry : likelihood_->kept[entry];
        fail(likelihood_->span,
             fmt::format("entry {} of `{}` is {}, which this likelihood cannot produce", row + 1,
                         likelihood_->name, observation_->stated.data->entries[entry]),
             std::string(reason));
    }

    Discretiser* discretiser_;
    const Likelihood* likelihood_;
    const Observation* observation_;
};

void state_potential(Discretiser& discretiser, const Likelihood& likelihood, Observation& observation) {
    const Value data = discretiser.value(likelihood.data);
    observation.variable.has_potential = true;
    observation.stated = observation.independent = {data, filled(0, data->size), filled(1)};
    const Value potential = discretiser.applied(likelihood.law->argument("phi"), {data});
    if (potential->is_constant && !std::isfinite(potential->entries.front()))
        fail(likelihood.law->span, "this potential is not finite");
    observation.log_likelihood = entrywise("negate", {potential});
}

void state_noise(Discretiser& discretiser, const Likelihood& likelihood, Observation& observation) {
    const Value data = discretiser.value(likelihood.data);
    // The stated law is placed only for the range of its parameters.
    if (likelihood.stated_law != likelihood.law)
        discretiser.placed(likelihood.stated_law, data->size);
    const PlacedLaw law = discretiser.placed(likelihood.law, data->size);
    const Value offset = value_or(discretiser, likelihood.location, 0);
    const Value scale = value_or(discretiser, likelihood.scale, 1);
    const Value location = add(offset, multiply(scale, law.location));
    observation.laws = law.standard;
    observation.stated = {data, spread(location, data->size), multiply(scale, law.scale)};
    const auto is_bad = [](double entry) { return !std::isfinite(entry); };
    if (std::ranges::any_of(location->entries, is_bad))
        fail(likelihood.location ? likelihood.location->span : likelihood.span,
             "this prediction is not finite");
    if (const Buffer& scales = observation.stated.scale->entries;
        std::ranges::any_of(scales, is_bad) || std::ranges::contains(scales, 0.0))
        fail(likelihood.span, "the noise's scale must be finite and not 0, at every datum");
    observation.independent = observation.stated;
    observation.factor = law.factor;
    observation.is_sorted = law.is_sorted;
    if (law.factor)
        whiten(observation);
}

} // namespace

Observation observe(Discretiser& discretiser, const Likelihood& likelihood, Variable variable) {
    Observation observation{std::move(variable), likelihood.span};
    if (likelihood.law->calls("potential")) {
        state_potential(discretiser, likelihood, observation);
        return observation;
    }
    state_noise(discretiser, likelihood, observation);
    const DataCheck check(discretiser, likelihood, observation);
    check.require_within_bounds();
    check.require_in_support();
    observation.log_likelihood = log_likelihood_of(observation);
    if (observation.is_sorted) {
        const Value log_factors = log_order_factors(drawn_values(discretiser, likelihood));
        check.require_none_impossible(log_factors, "an `ordered` law gives sorted entries");
        observation.log_likelihood = add(observation.log_likelihood, log_factors);
    }
    return observation;
}

} // namespace bip
