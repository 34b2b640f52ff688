// The plan of warm-up, and what the chains learn together after each of its rounds.
#include "runtime/kernels/hamiltonian/pooled_shape.hpp"
#include "runtime/kernels/hamiltonian/survey.hpp"

#include <cmath>

namespace bip::hamiltonian {
namespace {

// A choice of coordinates is followed by short rounds, in which the metric is found afresh. The last round
// tunes only the step.
constexpr std::array lengths{6UZ, 6UZ, 8UZ, 16UZ, 6UZ, 6UZ, 20UZ, 6UZ, 6UZ, 16UZ, 28UZ, 20UZ};
constexpr std::array surveyed_rounds{3UZ, 6UZ};
constexpr std::size_t last_round = lengths.size() - 1;
constexpr double fresh_rounds = 2;

bool is_long(const Round& round) {
    return lengths[std::min(round.number, last_round)] >= 16;
}

bool is_slow(const Dials& dials) {
    return dials.steps_a_path > 12 || dials.trial_duration > 0;
}

Tally added_up(std::span<const Tuning> tunings) {
    Tally sum;
    for (const Tuning& tuning : tunings)
        for (double Tally::* count :
             {&Tally::paths, &Tally::steps, &Tally::log_steps, &Tally::durations, &Tally::divergences,
              &Tally::walls, &Tally::screenings, &Tally::refusals})
            sum.*count += tuning.tally->*count;
    return sum;
}

void judge_stand_in(Dials& dials, const Tally& tally) {
    if (tally.screenings == 0)
        return;
    const bool is_near = tally.refusals < 0.2 * tally.screenings;
    dials.is_stand_in_proved = is_near ? 1 : 0;
    dials.stand_in += is_near ? 0 : 1;
}

void set_dials(Dials& dials, const Tally& tally, const Stage& stage) {
    dials.step = std::exp(tally.log_steps / tally.paths);
    if (stage.is_fresh)
        return;
    dials.steps_a_path = tally.steps / tally.paths;
    dials.duration = 0.72 * tally.durations / tally.paths;
    dials.meets_walls = tally.walls + tally.divergences > 0 ? 1 : dials.meets_walls;
    if (dials.age > fresh_rounds && tally.divergences > 0.005 * tally.paths)
        dials.acceptance = std::min((1 + dials.acceptance) / 2, 0.98);
}

// The paths of a trial are four times as long, and move a coordinate that diffuses up to
// sixteen times as far, in the square.
void set_least_duration(std::span<const Tuning> tunings, bool may_try) {
    Dials& dials = *tunings.front().dials;
    std::vector<Mixing> chains;
    for (const Tuning& tuning : tunings)
        chains.push_back(tuning.mixing);
    const auto steps_a_path = [&](bool are_longer) {
        double steps = 0;
        double paths = 0;
        for (const Mixing& chain : chains) {
            steps += chain.steps(are_longer);
            paths += chain.paths(are_longer);
        }
        return steps / paths;
    };
    const double usual = Mixing::slowness(chains, false);
    const double longer = Mixing::slowness(chains, true);
    const bool pays = dials.trial_duration > 0 && longer * steps_a_path(true) < usual * steps_a_path(false);
    if (pays)
        dials.least_duration = dials.trial_duration;
    else if (usual < 1.3)
        dials.least_duration /= 2;
    const double steps = steps_a_path(pays);
    const bool tries = may_try && (pays ? longer : usual) > 2.5 && steps < 400;
    dials.trial_duration = tries ? 4 * steps * angle_of(dials.step) : 0;
}

bool change_coordinates(const BlockGraph& graph, std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    Buffer sums(common.survey.size());
    for (const Tuning& tuning : tunings) {
        add_scaled(sums, 1, tuning.survey);
        std::ranges::fill(tuning.survey, 0);
    }
    return choose_coordinates(graph, sums, is_slow(*common.dials), common.dials->step, common.choices,
                              common.scales);
}

// No-U-turn paths turn back with the quicker coordinates, so a static path is made to turn the slowest by a
// right angle, and further where the density is far from normal. Bends, or a great spread, come with stiff
// places in which a long path of the usual steps would always be rejected.
void lengthen_paths(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    const double spread = greatest_spread(tunings).value_or(0);
    double& duration = common.dials->duration;
    const bool is_bent = std::ranges::any_of(common.bends, [](const Bend& own) { return own.bend != 0; });
    if (spread < 1.4 && !is_bent) {
        duration = std::max(duration, 1.6 * spread);
        return;
    }
    const double excess = std::clamp(spread / 1.7, 1.0, 1.6);
    duration = std::clamp((is_bent ? 2.5 : 2.1) * spread * excess * excess, duration, 4 * duration);
    common.dials->step /= (is_bent ? 1.3 : 1) * excess;
}

// A trial of longer paths is dear. Long ones first wait for the bends, and a known spread makes it needless.
bool is_trial_due(std::span<const Tuning> tunings, std::size_t round) {
    const Tuning& common = tunings.front();
    const bool awaits_bends =
        round == surveyed_rounds.front() && !common.bends.empty() && common.dials->steps_a_path > 24;
    return round + 1 < last_round && !awaits_bends && greatest_spread(tunings).value_or(HUGE_VAL) >= 2.5;
}

// Where paths are short a fit costs more than they do, so it waits for many new secants.
bool is_fit_due(const Tuning& common, const Stage& stage, std::size_t round) {
    const Dials& dials = *common.dials;
    if (round >= last_round)
        return false;
    return stage.is_fresh || is_slow(dials) || round == last_round - 1 ||
           static_cast<double>(common.secants_drawn()) > 1.6 * dials.secants_fitted;
}

} // namespace

// Warm-up makes more paths where they are short and many entries must be learnt, and where the density is
// hard, unless the round has been lengthened anyway. An easy density whose metric is found rests in short
// rounds.
Stage::Stage(const BlockGraph& graph, const Dials& dials, const Round& round)
    : is_first(round.number == 0), is_fresh(dials.age < fresh_rounds),
      surveys(graph.has_choices() && dials.has_base == 0 &&
              std::ranges::contains(surveyed_rounds, round.number)),
      watches_mixing(!is_fresh && is_long(round) && round.number < last_round),
      most_doublings(std::min(dials.age == fresh_rounds ? 6 : BlockGraph::deepest, graph.most_doublings)) {
    std::size_t effort = is_slow(dials) && !graph.is_costly() ? 2 : 1;
    if (is_fresh) {
        most_doublings = 2;
        effort = std::clamp(graph.size / 12, 2UZ, 4UZ);
    } else if (!is_slow(dials) && !is_long(round) && dials.age > fresh_rounds) {
        paths_an_iteration = 0;
        return;
    }
    const std::size_t wanted = effort * lengths[std::min(round.number, last_round)];
    paths_an_iteration = std::clamp(wanted / std::max(round.draws, 1UZ), 1UZ, effort);
}

std::vector<std::size_t> warm_up_lengths() {
    return {std::from_range, lengths};
}

void pool_tunings(const BlockGraph& graph, std::span<const Tuning> tunings, const Round& finished) {
    const Tuning& common = tunings.front();
    Dials& dials = *common.dials;
    const Stage stage(graph, dials, finished);
    const Tally tally = added_up(tunings);
    if (tally.paths > 0) {
        set_dials(dials, tally, stage);
        if (is_long(finished))
            judge_stand_in(dials, tally);
        if (stage.watches_mixing)
            set_least_duration(tunings, is_trial_due(tunings, finished.number));
        if (stage.surveys && change_coordinates(graph, tunings)) {
            dials.age = dials.directions = dials.secants_fitted = 0;
            dials.least_duration = dials.trial_duration = 0;
            std::ranges::for_each(tunings, &Tuning::forget_secants);
            std::ranges::fill(common.bends, Bend{});
        } else {
            const bool is_bent = stage.watches_mixing && change_bends(graph, tunings, tally);
            if (is_bent || is_fit_due(common, stage, finished.number))
                fit_metric(tunings);
            if (finished.number == last_round)
                lengthen_paths(tunings);
            ++dials.age;
        }
    }
    for (const Tuning& tuning : tunings.subspan(1))
        std::ranges::copy(common.shared, tuning.shared.begin());
    for (const Tuning& tuning : tunings) {
        *tuning.tally = {};
        tuning.mixing.clear();
    }
}

} // namespace bip::hamiltonian
