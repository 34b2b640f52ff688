#include "runtime/studies/mode/mode.hpp"

#include "compiler/fault.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/studies/mode/survey.hpp"
#include "runtime/studies/probes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

constexpr std::size_t usual_starts = 24;
constexpr std::size_t most_default_starts = 96;
constexpr double same_height = 1e-4;

class Search {
public:
    Search(StatedDensity density, const DiscreteModel& discrete, const ModeRequest& request)
        : landscape_(std::move(density), discrete.latents), latents_(discrete.latents), request_(&request) {
        for (Latent& latent : latents_)
            latent.sums_to_zero = false;
        Random random(request.seed);
        survey_edges(landscape_, latents_, prior_state(0.5, random));
        const auto softens = [](const PenaltyRef& penalty) { return penalty && penalty->softens(); };
        softens_ = std::ranges::any_of(this->density().penalties, softens);
        for (const RoughTerm& term : this->density().rough_terms)
            softens_ = softens_ || std::ranges::any_of(term.penalties, softens);
    }

    const StatedDensity& density() const { return landscape_.density(); }

    // Work is counted: at most about a minute for a start, and a third of that before no more are begun.
    Foothold best(Mode& mode) {
        const auto size = static_cast<double>(density().penalties.size());
        const double for_each = landscape_.gradient_cost() *
                                std::clamp(6e10 / landscape_.gradient_cost(), 5000.0, 20'000 + 1000 * size);
        const std::size_t most = request_->starts.value_or(density().is_convex ? 1 : most_default_starts);
        Foothold best;
        std::vector<double> heights;
        const auto agreeing = [&] {
            const auto agrees = [&](double height) { return height <= best.rest.value + same_height; };
            return static_cast<std::size_t>(std::ranges::count_if(heights, agrees));
        };
        double spent = 0;
        const auto has_enough = [&] {
            return (heights.size() >= 2 && spent > 2e10) ||
                   (heights.size() >= usual_starts && agreeing() >= 3);
        };
        while (heights.size() < most && (request_->starts || !has_enough())) {
            const std::string doing = fmt::format("start {} of {}", heights.size() + 1, most);
            Work work{landscape_.gradient_cost(), for_each};
            work.poll = [&] {
                const double within = 1 - std::max(work.left, 0.0) / for_each;
                request_->progress((static_cast<double>(heights.size()) + within) / static_cast<double>(most),
                                   doing);
            };
            Foothold found = from_start(heights.size(), best, size > 1000 ? 1e-5 : 1e-6, work);
            if (found.rest.value < best.rest.value - same_height && is_cheap_to_polish(found))
                landscape_.descend(found, {}, 1e-12, work);
            spent += for_each - work.left;
            heights.push_back(found.rest.value);
            if (found.rest.value < best.rest.value - same_height)
                best = std::move(found);
        }
        if (!std::isfinite(best.rest.value))
            fail("the density or its gradient is not finite at any start");
        if (!best.rest.is_settled)
            refuse_runaway(landscape_, latents_, best.state);
        if (landscape_.has_jumps())
            mode.doubts = {
                {"the density jumps as some unknowns change, which the search cannot follow, so this "
                 "may not be a mode"},
                false};
        mode.starts = heights.size();
        mode.agreeing = agreeing();
        return best;
    }

private:
    static bool is_cheap_to_polish(const Foothold& found) {
        return found.rest.is_settled && found.rough_values.size() <= 1000 &&
               std::ssize(found.state) - std::ranges::count(found.state, 0.0) <= 2000;
    }

    // The entries lie `width` times as far from their medians as the prior's do, in normal scores.
    Buffer prior_state(double width, Random& random) {
        for (int tries = 0; tries < 1000; ++tries) {
            std::optional<Buffer> state = draw_state(latents_, random);
            if (!state)
                continue;
            auto entry = state->begin();
            for (const Latent& latent : latents_)
                for (std::size_t i = 0; i < latent.input->size; ++i, ++entry)
                    if (!latent.laws.fixed.empty() && tries < 10)
                        *entry = start_of(*law_of_entry(latent.laws.fixed, i), width * random.normal());
            if (std::isfinite(landscape_.value(*state)))
                return *std::move(state);
            width = std::max(width, 0.5);
        }
        fail("the density is 0 or not finite at each of 1000 draws from the prior");
    }

    // A law such as gamma(0.001, 1) has most of its mass where no gradient can be taken.
    static double start_of(const StandardLaw& law, double noise) {
        if (noise == 0 && law.is_symmetric())
            return 0;
        const double value = std::clamp(law.from_normal(noise), -1e6, 1e6);
        return law.support().lower == 0 ? std::max(value, 1e-3 * std::min(law.support().upper, 1.0)) : value;
    }

    // The first starts are at the medians, then at draws from the prior. Where the penalties soften, later
    // ones take some entries out of the best so far. Each begins with an easier problem, by a different
    // amount.
    Foothold from_start(std::size_t number, const Foothold& best, double tolerance, Work& work) {
        constexpr std::size_t fresh_starts = 8;
        Random random(request_->seed, number + 1);
        Foothold foothold;
        const bool is_fresh = !softens_ || number < fresh_starts || number % 4 == 0 || best.state.empty();
        foothold.state = is_fresh ? prior_state(number == 0 ? 0 : 1, random) : thinned(best.state, random);
        const bool is_tempered = is_fresh && !density().has_convex_likelihood && number % 2 == 0;
        double softening = softens_ ? std::pow(10, is_fresh ? 2 - 0.5 * static_cast<double>(number % 5)
                                                            : 1.5 - 2 * random.uniform())
                                    : 0;
        constexpr double rough_tolerance = 1e-2;
        for (int power = -4; is_tempered && power < 0; ++power)
            landscape_.descend(foothold, {std::pow(10, power), softening}, rough_tolerance, work);
        while (softening > 0.01) {
            landscape_.descend(foothold, {1, softening}, rough_tolerance, work);
            softening /= 4;
        }
        landscape_.descend(foothold, {}, tolerance, work);
        const double hop_cost = 2 * static_cast<double>(foothold.state.size()) * landscape_.gradient_cost();
        for (int hops = 0; hops < 20 && 20 * hop_cost < work.left && landscape_.hop(foothold, work); ++hops)
            landscape_.descend(foothold, {}, tolerance, work);
        return foothold;
    }

    // A few runs of entries become 0, each from an entry that is picked with a chance that grows with its
    // size.
    Buffer thinned(Buffer state, Random& random) const {
        const auto softens = [&](std::size_t i) {
            return density().penalties[i] && density().penalties[i]->softens();
        };
        for (std::size_t left = 1 + random.below(3); left > 0; --left) {
            std::size_t pick = 0;
            double highest = 0;
            for (std::size_t i = 0; i < state.size(); ++i) {
                const double score =
                    softens(i) ? std::min(std::abs(state[i]), 1.0) / random.exponential() : 0;
                pick = score > highest ? i : pick;
                highest = std::max(highest, score);
            }
            if (highest > 0 && pick + 1 < state.size() && softens(pick + 1) && random.below(2) == 0)
                std::swap(state[pick],
                          state[pick > 0 && softens(pick - 1) && random.below(2) == 0 ? pick - 1 : pick + 1]);
            else if (highest > 0)
                state[pick] = 0;
        }
        return state;
    }

    Landscape landscape_;
    std::vector<Latent> latents_;
    const ModeRequest* request_;
    bool softens_ = false;
};

// Cells whose difference is 0 agree only as closely as the search has converged. They are made equal.
void merge_levels(std::vector<double>& cells, double share) {
    std::vector<double*> order(std::from_range,
                               std::views::transform(cells, [](double& cell) { return &cell; }));
    std::ranges::sort(order, {}, [](const double* cell) { return *cell; });
    const double tolerance = share * std::max(*order.back() - *order.front(), 1e-3 * std::abs(*order.back()));
    for (std::size_t first = 0, end = 1; first < order.size(); first = end++) {
        while (end < order.size() && *order[end] - *order[end - 1] <= tolerance)
            ++end;
        const double level = *order[(first + end) / 2];
        for (std::size_t i = first; i < end; ++i)
            *order[i] = std::abs(level) <= tolerance ? 0 : level;
    }
}

bool is_on_differences(const NodeRef& law) {
    return law->calls("differences") || (law->calls("truncated") && is_on_differences(law->argument("law")));
}

void count_zeros(const StatedDensity& density, const DiscreteModel& discrete, const Foothold& found,
                 Mode& mode) {
    const auto count = [&](const std::string& name, std::span<const PenaltyRef> penalties,
                           const double* values, double tolerance) {
        for (std::size_t i = 0; i < penalties.size(); ++i) {
            mode.is_regularised = mode.is_regularised || (penalties[i] && penalties[i]->is_regularised());
            if (!penalties[i] || penalties[i]->kink() == 0 || penalties[i]->pole())
                continue;
            if (!std::ranges::contains(mode.sparsities, name, &Sparsity::name))
                mode.sparsities.push_back({name});
            Sparsity& sparsity = *std::ranges::find(mode.sparsities, name, &Sparsity::name);
            ++sparsity.count;
            sparsity.zeros += std::abs(values[i]) <= tolerance ? 1 : 0;
        }
    };
    std::size_t first = 0;
    for (const Latent& latent : discrete.latents) {
        count("coordinates of " + latent.unknown,
              std::span(density.penalties).subspan(first, latent.input->size), &found.state[first], 0);
        first += latent.input->size;
    }
    first = 0;
    for (const RoughTerm& term : density.rough_terms) {
        count(term.name, term.penalties, std::span(found.rough_values).subspan(first).data(),
              found.rest.is_settled ? 4 * found.violation : 0);
        first += term.values->size;
    }
}

// Only integrals that are not exact need the plan, which chooses their meshes.
DiscreteRef discretised(const Model& model) {
    DiscreteRef plain = std::make_shared<const DiscreteModel>(discretise(model, 0));
    return plain->finest_mesh == 0 ? plain : study_of(model, {}).discrete;
}

} // namespace

Mode find_mode(const Model& model, const ModeRequest& request) {
    const DiscreteRef discrete = discretised(model);
    Search search(stated_density(model, *discrete, request.epsilon), *discrete, request);
    Mode mode{.is_convex = search.density().is_convex};
    const Foothold found = search.best(mode);
    mode.residual = found.rest.residual;
    count_zeros(search.density(), *discrete, found, mode);

    Schedule schedule{.varying = inputs_of(discrete->latents), .fuse = false};
    schedule.wanted.assign_range(std::views::transform(discrete->saved, &Quantity::value));
    schedule.wanted.push_back(log_likelihood_of(*discrete));
    Evaluator evaluator = evaluator_of(schedule);
    evaluator.run(found.state);
    mode.log_likelihood = evaluator.output(discrete->saved.size()).front();
    double steepest = 1;
    for (const double value : found.rough_values)
        steepest = std::max(steepest, std::abs(value));
    for (std::size_t i = 0; i < discrete->saved.size(); ++i) {
        Estimate estimate{discrete->saved[i].variable, {std::from_range, evaluator.output(i)}};
        std::ranges::replace(estimate.values, -0.0, 0.0);
        if (i < model.priors.size() && is_on_differences(model.priors[i].law()) && !mode.sparsities.empty() &&
            found.rest.is_settled)
            merge_levels(estimate.values, 1e-13 + 4 * found.violation / steepest);
        mode.estimates.push_back(std::move(estimate));
    }

    mode.doubts.has_converged = mode.doubts.has_converged && found.rest.is_settled;
    if (!found.rest.is_settled)
        mode.doubts.reasons.push_back(fmt::format(
            "the search has not converged: the conditions for a mode are off by {:.2g}, so it ran out "
            "of work or met a kink of the forward map",
            mode.residual));
    if (!mode.is_convex && mode.agreeing == 1)
        mode.doubts.reasons.push_back(fmt::format(
            "only 1 of {} starts reaches this height, so a higher mode may exist: try more --starts",
            mode.starts));
    return mode;
}

} // namespace bip::studies
