#include "runtime/studies/stability.hpp"

#include "compiler/fault.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

enum Part : std::uint64_t { of_base, of_direction, of_changed };

constexpr std::size_t pilot_draws = 32;
constexpr std::size_t default_sizes = 8;
constexpr std::size_t fewest_sizes = 4;
constexpr double largest_default_distance = 0.6;

double norm_of(std::span<const double> values) {
    return std::sqrt(dot(values, values));
}

// The data move towards a replicate of themselves. So the change has the noise's scale in each datum, and the
// changed data stay where the likelihood can produce them.
class Direction {
public:
    Direction(const Study& study, const Target& target, const Matrix& states) : data_(target.data) {
        Random random(study.seed_of(of_direction));
        Matrix changes(std::min(states.rows, pilot_draws), data_.size());
        Buffer log_posteriors(changes.rows);
        target.replay()->assess(std::span(states.values).first(changes.rows * states.columns), random,
                                log_posteriors, {}, changes.values);
        for (std::size_t row = 0; row < changes.rows; ++row)
            turn_into_change(*study.discrete, changes.row(row), random);
        // A replicate may happen to lie close to a few data, so one of the further ones is taken.
        auto order = std::views::iota(0UZ, changes.rows) | std::ranges::to<std::vector>();
        std::ranges::stable_sort(order, {}, [&](std::size_t row) { return norm_of(changes.row(row)); });
        const auto moves = [&](std::size_t row) { return norm_of(changes.row(row)) > 0; };
        std::erase_if(order, std::not_fn(moves));
        if (order.empty())
            fail("the likelihood gives almost no probability to any other data, so they cannot be changed");
        whole_.assign_range(changes.row(order[order.size() * 3 / 4]));
        for (const Observation& observation : study.discrete->observations)
            for (std::size_t i = 0; i < observation.variable.size(); ++i)
                dithers_.push_back(is_count(observation) ? random.uniform() : NAN);
    }

    double length() const { return norm_of(whole_); }

    // A count changes by a whole number, rounded at random.
    std::vector<double> change(double share) const {
        std::vector<double> change(whole_.size());
        for (std::size_t i = 0; i < change.size(); ++i)
            change[i] = std::isnan(dithers_[i]) ? (data_[i] + share * whole_[i]) - data_[i]
                                                : std::floor(share * whole_[i] + dithers_[i]);
        return change;
    }

    std::vector<double> data_after(std::vector<double> change) const {
        add_scaled(change, 1, data_);
        return change;
    }

private:
    static bool is_count(const Observation& observation) {
        return !observation.variable.has_potential && observation.laws.family->is_count;
    }

    // A potential has no replicates. Far outliers are cut back, or they would be all of the change.
    void turn_into_change(const DiscreteModel& model, std::span<double> row, Random& random) const {
        add_scaled(row, -1, data_);
        for (const Observation& observation : model.observations) {
            const std::span<double> own = row.first(observation.variable.size());
            row = row.subspan(own.size());
            for (double& entry : own)
                if (!std::isfinite(entry))
                    entry = observation.variable.has_potential ? random.normal() : 0;
            std::vector<double> sizes(own.size());
            std::ranges::transform(own, sizes.begin(), [](double entry) { return std::abs(entry); });
            std::ranges::sort(sizes);
            const double most = 4 * sizes[sizes.size() * 3 / 4];
            if (most > 0 && !observation.is_sorted)
                for (double& entry : own)
                    entry = std::clamp(entry, -most, most);
        }
    }

    std::vector<double> data_;
    std::vector<double> whole_;
    std::vector<double> dithers_; // NaN for a datum that is not a count
};

struct Candidate {
    std::vector<double> change;
    DiscreteRef model;
    Value log_likelihood;
};

// Skips a change that rounds to nothing, or to the one before.
void add_candidate(const Study& study, const Direction& direction, double share,
                   std::vector<Candidate>& candidates) {
    std::vector<double> change = direction.change(share);
    if (norm_of(change) == 0 || (!candidates.empty() && change == candidates.back().change))
        return;
    const DiscreteRef model = with_data(study, direction.data_after(change));
    candidates.push_back({std::move(change), model, log_likelihood_of(*model)});
}

// The largest first.
std::vector<Candidate> halvings(const Study& study, const Direction& direction, const Matrix& states) {
    const Value base = log_likelihood_of(*study.discrete);
    std::vector<Candidate> candidates;
    std::size_t too_far = 0;
    for (int halved = 0; halved < 50 && candidates.size() < too_far + default_sizes; ++halved) {
        const std::size_t before = candidates.size();
        add_candidate(study, direction, std::ldexp(1, -halved), candidates);
        if (candidates.size() == before || before != too_far)
            continue;
        const Matrix rows =
            read_at(reading_of(*study.discrete, {base, candidates.back().log_likelihood}), states);
        if (!(distance_from(log_ratios(rows, 0, 1)).hellinger.value() <= largest_default_distance))
            ++too_far;
    }
    too_far = std::min(too_far, candidates.size() - std::min(candidates.size(), fewest_sizes));
    candidates.erase(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(too_far));
    return candidates;
}

std::vector<Candidate> of_sizes(const Study& study, const Direction& direction, std::vector<double> sizes) {
    std::ranges::sort(sizes, std::greater());
    std::vector<Candidate> candidates;
    for (const double size : sizes)
        add_candidate(study, direction, size / direction.length(), candidates);
    if (candidates.empty())
        fail("changes of these sizes leave the data as they are", "counts change only by whole numbers");
    return candidates;
}

// Reweighting cannot see the states that only the changed data allow.
bool has_bounded_noise(const DiscreteModel& model) {
    return std::ranges::any_of(model.observations, [](const Observation& observation) {
        const auto is_bounded = [](const LawRef& law) {
            return std::isfinite(law->support().lower) || std::isfinite(law->support().upper);
        };
        return observation.has_noise_form() && !observation.stated.location->is_constant &&
               (observation.laws.is_truncated() || std::ranges::any_of(observation.laws.fixed, is_bounded));
    });
}

bool agree(const Jackknifed& first, const Jackknifed& second) {
    return std::abs(first.value() - second.value()) <= 3 * std::hypot(first.error(), second.error());
}

// The slope is that of the limit, so distances that are not small are used only to make up three.
void fit_slope(Stability& result) {
    std::vector<SizedDistance> points;
    std::vector<double> doubtful;
    for (const Perturbed& step : result.steps) {
        if (step.distance.rests_on_few_draws())
            doubtful.push_back(step.size);
        else if (!step.distance.is_zero() &&
                 step.distance.hellinger.value() < (points.size() < 3 ? 0.9 : 0.05))
            points.push_back({step.size, step.distance.hellinger});
    }
    if (!doubtful.empty())
        result.doubts.reasons.push_back(fmt::format(
            "at the sizes {:.3g}, a few rare draws make up the distance, so its error is no guide",
            fmt::join(doubtful, ", ")));
    if (points.size() >= 2 && points.front().size < points.back().size)
        result.law = fit_power_law(points);
    else
        result.doubts.reasons.emplace_back("no slope is fitted: that takes two distances between 0 and 0.9");
}

} // namespace

// From the largest change down, the changed posterior is sampled too, until reweighting gives the same
// answer.
Stability measure_stability(const Study& study, std::span<const double> sizes) {
    if (study.model.likelihoods.empty())
        fail("this model has no data to change", "add an `observe` line");
    Workers workers(study.effort.threads);
    const auto chains_of = [&](const DiscreteRef& model, std::uint64_t seed, double done, std::string doing) {
        return Chains(study.sampler_for(model), study.effort.chains, seed, workers,
                      [&study, done, doing = std::move(doing)] { study.progress(done, doing); });
    };
    Chains chains = chains_of(study.discrete, study.seed_of(of_base), 0, "sampling at the data");
    const Matrix pilot = chains.states(pilot_draws);
    const Direction direction(study, chains.target(), pilot);
    const std::vector<Candidate> candidates = sizes.empty()
                                                  ? halvings(study, direction, pilot)
                                                  : of_sizes(study, direction, {std::from_range, sizes});

    Stability result{.probes = probes_of(study.model, *study.discrete)};
    std::vector<Value> likelihoods{log_likelihood_of(*study.discrete)};
    likelihoods.append_range(std::views::transform(candidates, &Candidate::log_likelihood));
    const Table base = chains.tabulate(std::array{reading_of(*study.discrete, likelihoods, result.probes)},
                                       study.effort.draws);
    note_mixing(base, "at the data", result.doubts);
    const ProbeDraws unchanged{&base.rows, likelihoods.size()};

    bool needs_bridge = true;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        const std::vector<double> ratios = log_ratios(base.rows, 0, i + 1);
        const std::vector<double> weights = weights_from(ratios);
        const bool are_even = 2 * effective_count(weights) > static_cast<double>(weights.size());
        Perturbed step{norm_of(candidates[i].change), candidates[i].change, distance_from(ratios),
                       needs_bridge || !are_even};
        if (step.is_bridged) {
            const std::string where = fmt::format("at a change of {:.3g}", step.size);
            const double done = static_cast<double>(i + 1) / static_cast<double>(i + 3);
            const Reading reading =
                reading_of(*study.discrete, {likelihoods.front(), likelihoods[i + 1]}, result.probes);
            const Table changed =
                chains_of(candidates[i].model, study.seed_of(of_changed, i), done, "sampling " + where)
                    .tabulate({&reading, 1}, study.effort.draws);
            note_mixing(changed, where, result.doubts);
            const Distance bridged = distance_from(ratios, log_ratios(changed.rows, 0, 1));
            needs_bridge = !are_even || !agree(bridged.hellinger, step.distance.hellinger) ||
                           has_bounded_noise(*study.discrete);
            step.distance = bridged;
            step.moves = moves_between(result.probes, unchanged, {&changed.rows, 2});
        }
        if (!step.is_bridged || !needs_bridge)
            step.moves = moves_between(result.probes, unchanged, {&base.rows, likelihoods.size(), weights});
        result.steps.insert(result.steps.begin(), std::move(step));
    }
    fit_slope(result);
    return result;
}

} // namespace bip::studies
