// Choosing how finely to compute the integrals that are not exact, before sampling begins.
#include "runtime/plan/refine.hpp"

#include "compiler/fault.hpp"
#include "runtime/equations/roughness.hpp"
#include "runtime/graph/cost.hpp"
#include "runtime/kernels/warm_up.hpp"
#include "runtime/plan/jumps.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/program/jump_term.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using ModelRef = std::shared_ptr<const DiscreteModel>;
using States = std::vector<Buffer>;

constexpr double tolerance = 0.1;

// Where finer meshes would make one evaluation of the likelihood cost this much, there is no pilot chain, and
// the error need only be small on the whole: it then adds a quarter to the noise's variance, at most.
constexpr double high_cost = 1.2e7;
constexpr double costly_tolerance = 0.5;
constexpr double most_cost = 2e8;

double cost_of(const DiscreteModel& model) {
    std::vector<Value> terms;
    terms.reserve(model.observations.size());
    for (const Observation& observation : model.observations)
        terms.push_back(observation.log_likelihood);
    return counted_cost(terms);
}

// Any typical state will do, so the differences need not add up to 0.
States prior_states(const DiscreteModel& model, std::size_t count = 9) {
    std::vector<Latent> latents = model.latents;
    for (Latent& latent : latents)
        latent.sums_to_zero = false;
    States states;
    Random random(0);
    for (std::size_t tries = 0; tries < 10 * count && states.size() < count; ++tries)
        if (std::optional<Buffer> state = draw_state(latents, random))
            states.push_back(*std::move(state));
    return states;
}

// From one short chain, whose seed is fixed so that the plan does not depend on the run's.
States posterior_states(const Target& target) {
    constexpr std::size_t count = 21;
    Random random(0);
    Chain chain = target.kernel->start(random);
    Buffer drawn(count * target.state_size);
    const auto advance = [&](const Round& round, std::span<double> states) {
        Lane lane{&chain, Random(0, 0, round.number + 1), states};
        target.kernel->advance({&lane, 1}, round);
    };
    const std::size_t number =
        warm_up(*target.kernel, {&chain, 1}, [&](const Round& round) { advance(round, {}); });
    advance({.number = number, .draws = count, .thinning = 2}, drawn);
    States states;
    for (std::size_t i = 0; i < count; ++i)
        states.emplace_back(std::from_range,
                            std::span(drawn).subspan(i * target.state_size, target.state_size));
    return states;
}

// A row for each entry of the value, and a column for each state.
Matrix values_at(const DiscreteModel& model, const Value& value, const States& states) {
    Evaluator evaluator =
        evaluator_of({.varying = inputs_of(model.latents), .wanted = {value}, .fuse = false});
    Matrix values(states.size(), value->size);
    for (std::size_t i = 0; i < states.size(); ++i) {
        evaluator.run(states[i]);
        std::ranges::copy(evaluator.output(0), values.row(i).begin());
    }
    return Matrix(values.transposed());
}

// 0 if none of the values is finite.
double finite_quantile(std::vector<double> values, double level) {
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    std::ranges::sort(values);
    return values.empty() ? 0 : quantile(values, level);
}

// About the sd, for normal values.
double spread_of(const std::vector<double>& values) {
    return (finite_quantile(values, 0.85) - finite_quantile(values, 0.15)) / 2;
}

struct Error {
    double size = 0;
    std::string cause;
    Span span;
};

// Compares two levels at some states. An entry's change is the given quantile of its changes over the states.
struct Comparison {
    const Model& model;
    const DiscreteModel& coarse;
    const DiscreteModel& fine;
    States states;
    double level;
    // How the changes of a value's entries make one number.
    enum class Norm : std::uint8_t { largest, root_mean_square, length } norm = Norm::largest;

    // `unit` takes an entry's values.
    double change_of(const Value& before, const Value& after, double (*unit)(std::span<const double>)) const {
        const Matrix first = values_at(coarse, before, states);
        const Matrix second = values_at(fine, after, states);
        double largest = 0;
        double squares = 0;
        std::vector<double> changes(states.size());
        for (std::size_t entry = 0; entry < first.rows; ++entry) {
            std::ranges::transform(first.row(entry), second.row(entry), changes.begin(),
                                   [](double a, double b) { return std::abs(a - b); });
            const double change = finite_quantile(changes, level) / unit(second.row(entry));
            largest = std::max(largest, change);
            squares += change * change;
        }
        const auto count = static_cast<double>(norm == Norm::length ? 1 : first.rows);
        return norm == Norm::largest ? largest : std::sqrt(squares / count);
    }

    Error of_predictions() const {
        // Where unknowns act through the law and not its location, √(−2 log likelihood) moves as a
        // standardised residual would.
        const auto in_noise_scales = [](const Observation& observation) {
            if (!observation.has_noise_form() || observation.laws.fixed.empty() ||
                observation.independent.location->is_constant)
                return power(
                    add(filled(1), multiply(filled(2), entrywise("abs", {observation.log_likelihood}))), 0.5);
            return divide(observation.independent.location, observation.independent.scale);
        };
        Error worst;
        for (std::size_t i = 0; i < coarse.observations.size(); ++i) {
            const double size =
                change_of(in_noise_scales(coarse.observations[i]), in_noise_scales(fine.observations[i]),
                          [](std::span<const double>) { return 1.0; });
            if (size > worst.size)
                worst = {size, "the noise", coarse.observations[i].span};
        }
        return worst;
    }

    // A quantity that hardly varies needs only five digits.
    double change_in_spreads(std::size_t saved) const {
        const auto spread = [](std::span<const double> entry) {
            const std::vector<double> values(entry.begin(), entry.end());
            return spread_of(values) + 1e-4 * std::abs(finite_quantile(values, 0.5)) + 1e-12;
        };
        return change_of(coarse.saved[saved].value, fine.saved[saved].value, spread);
    }

    // The spread over the states of what the finer meshes add to the log likelihood. Errors that are each
    // slight can add up over the data, but move the posterior by at most this many standard deviations.
    double tilt() const {
        std::vector<double> added(states.size());
        for (std::size_t i = 0; i < coarse.observations.size(); ++i) {
            const Matrix first = values_at(coarse, coarse.observations[i].log_likelihood, states);
            const Matrix second = values_at(fine, fine.observations[i].log_likelihood, states);
            for (std::size_t entry = 0; entry < first.rows; ++entry) {
                add_scaled(added, 1, second.row(entry));
                add_scaled(added, -1, first.row(entry));
            }
        }
        return spread_of(added);
    }

    Error of_all() const {
        Error worst = of_predictions();
        for (std::size_t i = 0; i < model.reports.size(); ++i)
            if (const double size = change_in_spreads(model.priors.size() + i); size > worst.size)
                worst = {size, "its posterior sd", model.reports[i].span};
        return worst;
    }
};

// How far the errors together move the posterior. A solver's are alike at neighbouring data, so their tilt
// comes near their length, which bounds it and needs no estimate from a few draws.
double summed_error(Comparison comparison) {
    if (std::ranges::none_of(comparison.coarse.observations, has_smooth_solver, &Observation::log_likelihood))
        return comparison.tilt();
    comparison.norm = Comparison::Norm::length;
    return comparison.of_predictions().size;
}

ModelRef at_level(const Model& model, unsigned level, std::size_t jump_room, const PlanOptions& options) {
    const auto discrete = std::make_shared<DiscreteModel>(discretise(model, level, jump_room));
    discrete->ignores_data = options.prior_only;
    if (!options.starts.empty())
        discrete->start = start_at(discrete, options.starts);
    return discrete;
}

// At level 0, with the slots for jumps tripled until a pilot chain stays well short of them.
std::pair<ModelRef, std::size_t> with_room_for_jumps(const Model& model, const PlanOptions& options) {
    constexpr std::size_t most_room = 81;
    for (std::size_t room = 1;; room *= 3) {
        ModelRef discrete = at_level(model, 0, room, options);
        const bool has_slots = std::ranges::any_of(
            discrete->jump_terms, [](const JumpTermRef& term) { return term->slots.has_value(); });
        const std::optional<Span> crowded =
            has_slots ? crowded_term(*discrete, posterior_states(choose_sampler(discrete, std::nullopt)))
                      : std::nullopt;
        if (!crowded)
            return {std::move(discrete), room};
        if (room == most_room)
            fail(*crowded,
                 fmt::format("the data call for over {} times as many jumps as this prior allows for",
                             most_room),
                 "raise the rate, or the noise's scale");
    }
}

Plan refined_plan(const Model& model, const PlanOptions& options) {
    const std::optional<std::string>& sampler = options.sampler;
    auto [coarse, jump_room] = with_room_for_jumps(model, options);
    if (coarse->finest_mesh == 0 || coarse->latents.empty())
        return {.target = choose_sampler(coarse, sampler), .model = coarse};
    for (unsigned level = 1;; ++level) {
        ModelRef fine = at_level(model, level, jump_room, options);
        if (const double cost = cost_of(*fine); cost > std::max(high_cost, 1.5 * cost_of(*coarse))) {
            const Error error = Comparison{model, *coarse,
                                           *fine, prior_states(*coarse, 3),
                                           0.5,   Comparison::Norm::root_mean_square}
                                    .of_predictions();
            if (error.size < costly_tolerance || cost > most_cost || level == most_mesh_levels)
                return {choose_sampler(coarse, sampler), coarse->finest_mesh, error.size, coarse};
            coarse = std::move(fine);
            continue;
        }
        Error error = Comparison{model, *coarse, *fine, prior_states(*coarse), 0.5}.of_predictions();
        // The posterior may lie where the prior's draws do not, and needs a finer mesh there.
        if (error.size < tolerance) {
            Target target = choose_sampler(coarse, sampler);
            const Comparison comparison{model, *coarse, *fine, posterior_states(target), 0.75};
            error = comparison.of_all();
            if (const double summed = error.size < tolerance ? summed_error(comparison) : 0;
                error.size < tolerance && (summed < tolerance || level == most_mesh_levels))
                return {std::move(target), coarse->finest_mesh, std::max(error.size, summed), coarse};
        }
        if (level == most_mesh_levels)
            fail(error.span,
                 fmt::format("on {} pieces, the error of these integrals is still {:.2g} times {}",
                             coarse->finest_mesh, error.size, error.cause),
                 "a smooth function, such as `sigmoid` in place of `step`, is easier to integrate");
        coarse = std::move(fine);
    }
}

} // namespace

bool saved_values_agree(const DiscreteModel& coarse, const DiscreteModel& fine, States states) {
    const Model none;
    const Comparison comparison{none, coarse, fine, std::move(states), 0.75};
    for (std::size_t saved = 0; saved < coarse.saved.size(); ++saved)
        if (comparison.change_in_spreads(saved) >= tolerance)
            return false;
    return true;
}

Result<Plan> plan(const Model& model, const PlanOptions& options) {
    try {
        return catching([&] { return refined_plan(model, options); });
    } catch (const std::runtime_error& error) {
        return refusal(error.what());
    }
}

} // namespace bip
