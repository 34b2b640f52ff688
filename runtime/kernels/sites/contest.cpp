#include "runtime/kernels/sites/contest.hpp"

#include "runtime/kernels/collapsed/tuning.hpp"
#include "runtime/kernels/sites/walk.hpp"

#include <ranges>

namespace bip::sites {
namespace {

constexpr double least_rank = 32; // with less, the columns are so alike that a site alone can hardly move

// (tr G)² / tr G², for the Gram matrix G of the columns. Random signs z give tr G² ≈ |G z|².
double effective_rank(const Problem& problem) {
    Rows image(lanes * (problem.units.size() + Columns::run_length));
    Random random(0);
    double trace = 0;
    for (std::size_t site = 0; site < problem.size(); ++site) {
        problem.columns.subtract(
            site, each_lane([&](std::size_t) { return random.below(2) == 0 ? 1.0 : -1.0; }), image);
        trace += problem.lengths[site] > 0 ? 1 : 0;
    }
    Quad squares{};
    for (std::size_t site = 0; site < problem.size(); ++site) {
        const Quad entry = problem.columns.dot(site, image);
        squares += entry * entry;
    }
    return trace > 0 ? trace * trace * lanes / (squares[0] + squares[1] + squares[2] + squares[3]) : 0;
}

double likely_rank(const Problem& problem) {
    return std::min(2 * effective_rank(problem),
                    static_cast<double>(std::min(problem.size(), problem.units.size())));
}

// As many as cost what one effective draw of the collapsed kernel does. Its multiplications are 15 times as
// quick as those that `sweep_cost` counts.
double affordable_sweeps(const Problem& problem) {
    const double draw = (problem.model->hyper_count == 0 ? 1 : 3) *
                        collapsed::draw_cost(problem.size(), static_cast<std::size_t>(likely_rank(problem)));
    const double weak_share =
        static_cast<double>(std::ranges::count(problem.is_weak, 1)) / static_cast<double>(problem.size());
    const double sweep = problem.sweep_cost() / lanes * (1 - weak_share / 2);
    return draw / 15 / sweep;
}

struct Trial {
    double sweeps_for_a_draw = 0; // that is effectively independent, at the slowest site
    Carried state;                // where one chain ended
};

// A short run, with a seed of its own.
Trial try_out(const Problem& problem) {
    constexpr std::size_t steps = 3;
    std::array<Chain, lanes> chains;
    std::vector<Lane> group;
    for (Chain& chain : chains) {
        group.push_back({.chain = &chain, .random = Random(0, group.size())});
        first_state(problem, group.back().random).save(chain);
    }
    walk(problem, group, {.number = 0, .draws = 8, .warm_up = true}, {});
    for (Chain& chain : chains) {
        Carried state = Carried::of(chain);
        state.steps = steps;
        state.watch = {};
        state.save(chain);
    }
    walk(problem, group, {.number = 1, .draws = 11, .warm_up = true},
         scattered_places(problem.size(), problem.size()));
    const std::vector states(std::from_range, chains | std::views::transform(Carried::of));
    const std::vector<double> correlations = watched_correlations(states);
    const double slowest = correlations.empty() ? 1 : std::max(correlations.back(), 0.0);
    return {steps * sweeps_in_a_step * (1 + slowest) / (1 - slowest), states.front()};
}

// Under a heavy tail or a pole, a large coefficient and one with nearly the same column are rival readings of
// the data. Sweeps seldom pass between them, and a short run may see only one.
bool has_rivals(const Problem& problem, const Carried& state) {
    constexpr double least_size = 5; // in standard deviations of the noise
    constexpr double least_cosine = 0.7;
    const auto conditioner = problem.model->conditioner();
    const Conditions at = conditioner->conditions(state.hyper);
    const double noise = at.noise_scales.front() / problem.units.front();
    Rows column(lanes * (problem.units.size() + Columns::run_length));
    for (std::size_t site = 0; site < problem.size(); ++site) {
        const double size = std::abs(state.values[site] * at.scales[site] * problem.lengths[site]) / noise;
        if (size < least_size)
            continue;
        std::ranges::fill(column, 0);
        problem.columns.subtract(site, everywhere(1), column);
        for (std::size_t other = 0; other < problem.size(); ++other) {
            const double cosine = std::abs(problem.columns.dot(other, column)[0]);
            if (other != site && cosine > least_cosine &&
                size * size * (1 - cosine * cosine) < least_size * least_size)
                return true;
        }
    }
    return false;
}

} // namespace

// A trial must cost little beside the run, and is not needed where sweeps are far cheaper. It overrates the
// cost of reflections, which under a convex law carry on in one direction, and it can miss the rare slow
// spells of other laws.
bool beats_collapsed(const Problem& problem) {
    const LinearModel& model = *problem.model;
    const bool is_convex = problem.is_convex();
    const double affordable = affordable_sweeps(problem);
    if (affordable > 500 && problem.size() >= many_sites)
        return true;
    const bool is_plain = model.hyper_count == 0 && !problem.is_weighted; // else the trial tells less
    const double least_if_plain = is_convex ? 5 : 25;
    if (affordable < (is_plain ? least_if_plain : 300))
        return false;
    if (!is_convex && likely_rank(problem) < least_rank)
        return false;
    // Only the collapsed kernel searches for modes of θ, which a few scales seldom have.
    if (problem.size() < many_sites && (model.offsets_vary || model.hyper_count > 3))
        return false;
    const Trial trial = try_out(problem);
    if (is_convex)
        return trial.sweeps_for_a_draw < 6 * affordable;
    return trial.sweeps_for_a_draw < affordable && !has_rivals(problem, trial.state);
}

bool beats_general(const Problem& problem) {
    return likely_rank(problem) >= least_rank;
}

} // namespace bip::sites
