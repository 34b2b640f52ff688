#include "runtime/studies/refinement.hpp"

#include "compiler/fault.hpp"
#include "compiler/limits.hpp"
#include "runtime/program/discretiser.hpp"
#include "runtime/studies/rate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace bip::studies {
namespace {

constexpr std::size_t most_sampled_rungs = 7;
constexpr std::size_t sizing_draws = 64;

// The model at one resolution.
struct Version {
    std::size_t resolution = 0;
    DiscreteRef discrete;
    Value log_likelihood;
    std::vector<Probe> probes;

    Reading likelihood() const { return reading_of(*discrete, {log_likelihood}); }
    Reading all() const { return reading_of(*discrete, {log_likelihood}, probes); }
};

class Refiner {
public:
    Refiner(const Study& study, Resolutions resolutions, Against against)
        : study_(&study), resolutions_(std::move(resolutions)), against_(against),
          workers_(study.effort.threads), stated_target_(study.sampler_for(study.discrete)) {}

    // It starts four times as fine as the model, where that is cheap. It grows until two rungs are near
    // enough to show a rate; where draws are exact, and so cheap, until two lie beyond the model's own.
    std::size_t choose_reference() {
        const std::size_t step = resolutions_.dimension() == 2 ? 2 : 4;
        const std::size_t stated = resolutions_.stated();
        if (!is_affordable(step * stated, true))
            return step > 2 && is_affordable(2 * stated, true) ? 2 * stated : stated;
        std::size_t reference = step * stated;
        while (against_ == Against::modes && is_affordable(step * reference, false)) {
            const double distance = pilot_distance((reference + 2 * step - 1) / (2 * step), reference);
            const bool is_exact = stated_target_.sampler == "gaussian";
            if (distance <= (is_exact && reference == step * stated ? 1e-4 : 0.8 * asymptotic_distance))
                break;
            reference *= step;
        }
        return reference;
    }

    // Half the reference leans hardest on the allowance for the reference's own error. So where the model is
    // coarser still, it is a spare, for when a quarter is too far to show a rate.
    bool is_spare(std::size_t half) const {
        return against_ != Against::grid && resolutions_.dimension() == 1 && half > resolutions_.stated();
    }

    // The finest first.
    std::vector<std::size_t> halvings(std::size_t reference) const {
        const std::size_t least = against_ == Against::modes ? 1 : 2;
        std::vector<std::size_t> ladder;
        std::size_t resolution = resolutions_.halved(reference, reference);
        if (is_spare(resolution)) {
            ladder.push_back(resolution);
            resolution = std::max(resolutions_.halved(resolution, reference), resolutions_.stated());
        }
        for (; resolution >= least && resolution < reference;
             resolution = resolution == 1 ? 0 : resolutions_.halved(resolution, reference))
            ladder.push_back(resolution);
        ladder.resize(std::min(ladder.size(), against_ == Against::grid ? 4UZ : 24UZ));
        return ladder;
    }

    // With `is_open`, the ladder ends where it has no more to show.
    void measure(std::size_t reference, std::span<const std::size_t> ladder, bool is_open,
                 Refinement& result) {
        std::vector<Version> versions{version_at(reference, reference)};
        std::vector<Reading> readings{versions.front().all()};
        for (const std::size_t resolution : ladder) {
            versions.push_back(version_at(resolution, reference));
            if (against_ != Against::grid)
                readings.push_back(versions.back().likelihood());
        }
        const Version& finest = versions.front();
        planned_ = 1 + std::min(ladder.size(), is_open ? most_sampled_rungs : ladder.size());
        const Table table = [&] {
            Chains chains = chains_of(finest, 0);
            const std::size_t asked = study_->effort.draws;
            draws_ = std::min(asked, std::max(asked * 0x4000 / chains.target().state_size, 128UZ));
            return chains.tabulate(readings, draws_);
        }();
        note_mixing(table, place_of(reference), result.doubts);
        result.probes = finest.probes;
        result.reference = {resolutions_.count(reference), std::nullopt,
                            moves_between(finest.probes, {&table.rows, 1}, {&table.rows, 1})};

        const auto distance_at = [&](std::size_t i) {
            const std::size_t row = table.rows.rows - (versions.size() - i);
            const Rung& rung = result.rungs.emplace_back(
                against_ == Against::grid ? on_grid(versions[i], table, result.doubts)
                                          : bridged(versions[i], finest, table, row, result.doubts));
            return rung.distance ? rung.distance->hellinger.value() : 0;
        };
        const bool has_spare = is_open && ladder.size() > 1 && is_spare(ladder.front());
        bool is_over = false;
        for (std::size_t i = has_spare ? 2 : 1; i < versions.size(); ++i) {
            if (is_over && versions[i].resolution != resolutions_.stated())
                continue;
            const double distance = distance_at(i);
            const std::size_t count = result.rungs.size();
            const bool needs_spare = has_spare && count == 1 && distance > asymptotic_distance;
            if (needs_spare)
                distance_at(1);
            const bool is_apart =
                count >= 3 && distance > (count > 3 ? asymptotic_distance : farthest_distance);
            is_over = is_over || (is_open && (needs_spare || is_apart || sampled_ > most_sampled_rungs));
        }
        std::ranges::sort(result.rungs, {}, &Rung::count);
    }

private:
    std::string place_of(std::size_t resolution) const {
        return fmt::format("at {} = {}", against_ == Against::mesh ? "mesh" : "modes",
                           resolutions_.count(resolution));
    }

    // A state of any version must fit the graphs of the others, so all get the stated model's room for jumps.
    Version version_at(std::size_t resolution, std::size_t reference) const {
        study_->progress(done(), "discretising " + place_of(resolution));
        const Model model = resolutions_.model_at(resolution, reference);
        const Discretiser& stated = *study_->discrete->discretiser;
        const auto discrete = std::make_shared<const DiscreteModel>(
            discretise(model, stated.quadrature.level, stated.jump_room));
        return {resolution, discrete, log_likelihood_of(*discrete), probes_of(model, *discrete)};
    }

    double done() const { return static_cast<double>(sampled_) / static_cast<double>(planned_ + 1); }

    Chains chains_of(const Version& version, std::uint64_t purpose) {
        const auto poll = [this, share = done(), doing = "sampling " + place_of(version.resolution)] {
            study_->progress(share, doing);
        };
        sampled_ += purpose == 0 ? 1 : 0;
        return {study_->sampler_for(version.discrete), study_->effort.chains,
                study_->seed_of(purpose, version.resolution), workers_, poll};
    }

    // Costs are counted as the entries of a matrix from latents to data. The general samplers need many more
    // products with it for each draw. A change of sampler means that some structure has been lost.
    bool is_affordable(std::size_t reference, bool is_first) const {
        const double growth =
            std::pow(static_cast<double>(reference) / static_cast<double>(resolutions_.stated()),
                     resolutions_.dimension());
        const double state = growth * static_cast<double>(stated_target_.state_size);
        const std::string& sampler = stated_target_.sampler;
        const double data =
            sampler == "markov" ? 64 : std::max(static_cast<double>(stated_target_.data.size()), 32.0);
        const double for_other = sampler == "collapsed" || sampler == "banded" ? 0x1p19 : 0x1p16;
        const double for_more = sampler == "gaussian" ? 0x1.1p21 : for_other;
        if (against_ == Against::mesh)
            return std::pow(static_cast<double>(reference), resolutions_.dimension()) <= 0x1p12;
        if (state * data > (is_first ? 0x1p22 : for_more))
            return false;
        return catching([&] {
                   return study_->sampler_for(version_at(reference, reference).discrete).sampler;
               }) == sampler;
    }

    double pilot_distance(std::size_t resolution, std::size_t reference) {
        const std::array versions{version_at(reference, reference), version_at(resolution, reference)};
        const auto ratios_under = [&](const Version& version) {
            const std::array readings{versions[0].likelihood(), versions[1].likelihood()};
            return log_ratios(chains_of(version, 1).tabulate(readings, sizing_draws).rows, 0, 1);
        };
        const std::vector<double> at_reference = ratios_under(versions[0]);
        return distance_from(at_reference, ratios_under(versions[1])).hellinger.value();
    }

    Rung on_grid(const Version& version, const Table& reference, Doubts& doubts) {
        const Table own = chains_of(version, 0).tabulate(std::array{version.all()}, draws_);
        note_mixing(own, place_of(version.resolution), doubts);
        return {resolutions_.count(version.resolution), std::nullopt,
                moves_between(version.probes, {&reference.rows, 1}, {&own.rows, 1})};
    }

    // Under heavy tails, the distance comes from rare large draws of the modes left out, so the coarse
    // posterior gets more draws until enough of those are seen.
    Rung bridged(const Version& version, const Version& finest, const Table& reference, std::size_t row,
                 Doubts& doubts) {
        const std::vector<double> at_reference = log_ratios(reference.rows, 0, row);
        Rung rung{resolutions_.count(version.resolution), distance_from(at_reference),
                  moves_between(finest.probes, {&reference.rows, 1}, {&reference.rows, 1})};
        const auto is_rounding = [](double ratio) { return std::abs(ratio) < least_distance; };
        if (std::ranges::all_of(at_reference, is_rounding)) {
            rung.distance = Distance{};
            return rung;
        }
        Chains chains = chains_of(version, 0);
        const Table own = chains.tabulate(std::array{finest.likelihood(), version.all()}, draws_);
        note_mixing(own, place_of(version.resolution), doubts);
        rung.moves = moves_between(finest.probes, {&reference.rows, 1}, {&own.rows, 2});
        std::vector<double> at_own = log_ratios(own.rows, 0, 1);
        const double most_draws = std::min(0x1p25 / static_cast<double>(chains.target().state_size),
                                           32.0 * static_cast<double>(at_own.size()));
        for (;;) {
            rung.distance = distance_from(at_reference, at_own);
            if (rung.distance->carriers >= 40 || rung.distance->is_zero() || !own.has_mixed ||
                2 * static_cast<double>(at_own.size()) > most_draws)
                return rung;
            const Table more = chains.tabulate(std::array{finest.likelihood(), version.likelihood()},
                                               at_own.size() / study_->effort.chains);
            at_own.append_range(log_ratios(more.rows, 0, 1));
        }
    }

    const Study* study_;
    Resolutions resolutions_;
    Against against_;
    Workers workers_;
    Target stated_target_;
    std::size_t draws_ = 0; // for each chain: fewer than were asked for, if the states are very long
    std::size_t sampled_ = 0;
    std::size_t planned_ = 1;
};

Resolutions choose_parts(const Model& model, std::optional<Against> wanted, Refinement& result) {
    std::optional<Resolutions> chosen;
    for (const Against against : {Against::modes, Against::grid, Against::mesh}) {
        std::optional<Resolutions> found = Resolutions::of(model, against);
        if (found && !chosen && wanted.value_or(against) == against) {
            chosen = std::move(found);
            result.against = against;
        } else if (found) {
            result.others.push_back(against);
        }
    }
    if (chosen)
        return *std::move(chosen);
    if (result.others.empty())
        fail("this model has no `modes` or `mesh`, so there is nothing to refine");
    constexpr std::array lacking{"series or Lévy process", "solver with a `mesh`", "`differences` prior"};
    fail(fmt::format("this model has no {}", lacking[static_cast<std::size_t>(*wanted)]),
         "leave out --against");
}

} // namespace

Refinement measure_refinement(const Study& study, const RefinementRequest& request) {
    Refinement result;
    const Resolutions resolutions = choose_parts(study.model, request.against, result);
    if (study.model.likelihoods.empty() && result.against != Against::grid)
        fail("this model has no data, so its posterior is the prior at every resolution",
             "add an `observe` line");
    result.stated = resolutions.count(resolutions.stated());
    Refiner refiner(study, resolutions, result.against);

    std::vector<std::size_t> ladder;
    ladder.reserve(request.counts.size());
    for (const double count : request.counts)
        ladder.push_back(resolutions.with_count(count));
    std::ranges::sort(ladder, std::greater());
    ladder.erase(std::ranges::unique(ladder).begin(), ladder.end());
    std::size_t reference = 0;
    if (request.reference)
        reference = resolutions.with_count(*request.reference);
    else
        reference = ladder.empty() ? refiner.choose_reference()
                                   : ladder.front() * (resolutions.dimension() == 2 ? 2 : 4);
    if (resolutions.count(reference) > limits::count)
        fail(fmt::format("a reference of {} is past the limit of {}", resolutions.count(reference),
                         limits::count));
    if (ladder.empty())
        ladder = refiner.halvings(reference);
    if (ladder.empty() || ladder.front() >= reference)
        fail(fmt::format("the reference, {}, must be finer than what is compared with it",
                         resolutions.count(reference)),
             "raise --reference");
    refiner.measure(reference, ladder, request.counts.empty(), result);
    if (result.against == Against::grid)
        return result;

    // Modes that are left out are independent, so squared distances add up. A mesh's errors are alike.
    const FiniteReference finite{static_cast<double>(result.reference.count),
                                 result.against == Against::mesh ? 1.0 : 2.0};
    fit_rate(result, finite);
    advise(result, resolutions, finite, request.tolerance);
    return result;
}

} // namespace bip::studies
