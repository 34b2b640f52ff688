// The plan of warm-up, and what the chains learn together after each of its rounds.
#include "runtime/kernels/hamiltonian/survey.hpp"
#include "runtime/kernels/hamiltonian/tuning.hpp"

#include <cmath>
#include <numeric>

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
    for (const Tuning& tuning : tunings) {
        const Tally& own = *tuning.tally;
        sum = {sum.paths + own.paths,
               sum.steps + own.steps,
               sum.log_steps + own.log_steps,
               sum.durations + own.durations,
               sum.divergences + own.divergences,
               sum.walls + own.walls,
               sum.secants + own.secants};
    }
    return sum;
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
    return choose_coordinates(graph, sums, is_slow(*common.dials), common.choices, common.scales);
}

// Of each chain, this round's, or the later half if that is more; the newest first.
std::vector<std::span<const double>> recent_secants(std::span<const Tuning> tunings) {
    std::vector<std::span<const double>> secants;
    for (std::size_t age = 0, before = 1; secants.size() != before; ++age) {
        before = secants.size();
        for (const Tuning& tuning : tunings) {
            const std::size_t earlier = tuning.secants_drawn() / 2;
            if (age < std::min(std::max(static_cast<std::size_t>(tuning.tally->secants), earlier),
                               tuning.secants_kept()))
                secants.emplace_back(tuning.secant(age));
        }
    }
    return secants;
}

// A secant from a rare stiff place would decide the fit alone, so none counts for more than a few usual ones.
// The number of directions tried grows with the number that were of use.
void fit_metric(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    const std::size_t size = common.scales.size();
    const auto in_use = static_cast<std::size_t>(common.dials->directions);
    const std::size_t directions = std::min(common.most_directions(), size <= 64 ? size : 2 * in_use + 16);
    std::vector<std::span<const double>> secants = recent_secants(tunings);
    secants.resize(std::min(secants.size(), std::max(8 * directions, 128UZ)));
    if (secants.size() < 4)
        return;
    std::vector<double> sizes;
    sizes.reserve(secants.size());
    for (const std::span<const double> secant : secants)
        sizes.push_back(secant.back());
    const auto upper = sizes.begin() + static_cast<std::ptrdiff_t>(3 * sizes.size() / 4);
    std::ranges::nth_element(sizes, upper);

    Matrix steps(secants.size(), size);
    Matrix changes(secants.size(), size);
    for (std::size_t k = 0; k < secants.size(); ++k) {
        const double weight = std::sqrt(std::min(3 * *upper / secants[k].back(), 1.0));
        add_scaled(steps.row(k), weight, secants[k].first(size));
        add_scaled(changes.row(k), weight, secants[k].subspan(size, size));
    }
    common.set_ellipsoid(fitted_ellipsoid(std::move(steps), std::move(changes),
                                          Buffer(std::from_range, common.scales), directions));
    common.dials->secants_fitted = static_cast<double>(common.secants_drawn());
}

// The ends of the recent paths, a column for each. It has no rows unless the block may be bent.
Matrix recent_places(std::span<const Tuning> tunings) {
    const std::size_t size = tunings.front().bends.size();
    const std::vector<std::span<const double>> secants = recent_secants(tunings);
    Matrix places(size, secants.size());
    for (std::size_t k = 0; k < secants.size(); ++k)
        for (std::size_t i = 0; i < size; ++i)
            places(i, k) = secants[k][2 * size + i];
    return places;
}

double variance_of(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::ranges::fold_left(values, 0.0, std::plus{}) / count;
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return squares / count;
}

// Of each coordinate, in the middle chain, since one may have strayed to another mode.
Buffer usual_variances(std::span<const Tuning> tunings) {
    std::vector<Matrix> chains;
    for (const Tuning& tuning : tunings)
        if (tuning.secants_kept() > 1)
            chains.push_back(recent_places({&tuning, 1}));
    Buffer variances(chains.empty() ? 0 : chains.front().rows);
    std::vector<double> own(chains.size());
    for (std::size_t i = 0; i < variances.size(); ++i) {
        std::ranges::transform(chains, own.begin(),
                               [i](const Matrix& places) { return variance_of(places.row(i)); });
        std::ranges::sort(own);
        variances[i] = std::midpoint(own[own.size() / 2], own[(own.size() - 1) / 2]);
    }
    return variances;
}

// Long steps show that the density is near enough to normal. Nor is a fit made that would cost more than the
// round did, or while the chains are apart.
bool change_bends(const BlockGraph& graph, std::span<const Tuning> tunings, const Tally& tally) {
    const Tuning& common = tunings.front();
    Matrix places = recent_places(tunings);
    const auto cost = static_cast<double>(places.values.size() * (1000 + 10 * places.rows));
    if (places.rows == 0 || places.columns < 40 + 3 * places.rows || common.dials->step > 1.2 ||
        cost > tally.steps * graph.cost)
        return false;
    const Buffer usual = usual_variances(tunings);
    for (std::size_t i = 0; i < usual.size(); ++i) {
        if (variance_of(places.row(i)) > 10 * usual[i])
            return false;
        for (double unused = 0; double& place : places.row(i))
            common.bends[i].undo(place, unused);
    }
    const std::optional<std::vector<Bend>> bends = fitted_bends(std::move(places));
    for (const Tuning& tuning : bends ? tunings : tunings.first(0))
        tuning.set_bends(*bends);
    return bends.has_value();
}

// The metric is narrower than the density along a curved ridge or a long tail. This is the greatest ratio of
// a coordinate's sd to the metric's; none if too few places are kept.
std::optional<double> greatest_spread(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    if (common.bends.empty() || common.secants_kept() < 20)
        return std::nullopt;
    const Buffer variances = usual_variances(tunings);
    const Ellipsoid ellipsoid = common.ellipsoid();
    double greatest = 0;
    for (std::size_t i = 0; i < variances.size(); ++i) {
        double expected = 1;
        for (std::size_t k = 0; k < ellipsoid.stretches.size(); ++k)
            expected += (std::pow(ellipsoid.stretches[k], 2) - 1) * std::pow(ellipsoid.directions(k, i), 2);
        greatest = std::max(greatest, std::sqrt(variances[i] / expected) / ellipsoid.scales[i]);
    }
    return greatest;
}

// No-U-turn paths turn back with the quicker coordinates. Where the density is far from normal, a static path
// is made to turn the slowest by more than a right angle. A great spread is more than warm-up has seen, and
// comes with stiff places in which a long path of the usual steps would always be rejected.
void lengthen_paths(std::span<const Tuning> tunings) {
    const Tuning& common = tunings.front();
    const double spread = greatest_spread(tunings).value_or(0);
    double& duration = common.dials->duration;
    if (spread < 1.4 && std::ranges::all_of(common.bends, [](const Bend& own) { return own.bend == 0; }))
        return;
    const double excess = std::clamp(spread / 1.7, 1.0, 1.6);
    duration = std::clamp(2.1 * spread * excess * excess, duration, 4 * duration);
    common.dials->step /= excess;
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
