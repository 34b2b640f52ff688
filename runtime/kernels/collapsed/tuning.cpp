// Counts costs, and turns warm-up's tallies into a rank and rates.
#include "runtime/kernels/collapsed/tuning.hpp"

#include "runtime/kernels/collapsed/strip_matrix.hpp"
#include "runtime/laws/special.hpp"

#include <cmath>

namespace bip::collapsed {
namespace {

// The work of one visit to one site.
double visit_cost(std::size_t rank) {
    const auto size = static_cast<double>(padded(rank));
    return 2 * size * size + 40 * size + 4000;
}

double visit_cost_at(const Problem& problem, std::size_t rank) {
    return visit_cost(problem.zero_sums.size() + rank);
}

// The work of an iteration apart from its sweep.
double other_cost(const Problem& problem, std::size_t rank) {
    const auto latents = static_cast<double>(problem.latent_count());
    const auto data = static_cast<double>(problem.noise_units.size());
    const auto size = static_cast<double>(rank);
    const auto dimension = static_cast<double>(problem.model->hyper_count);
    double cost = 50'000 + 6 * latents * (3 * size + static_cast<double>(problem.full_rank()));
    if (dimension > 0 || !problem.noise_is_normal)
        cost += size * size * (latents + 4 * size);
    if (!problem.noise_is_normal)
        cost += data * (size * size + 1000);
    return cost + 2 * dimension * (2 * size * size * size + 100 * (latents + data) + 20'000);
}

// A site whose leverage swings lies between explanations of the data. The part of the swing that outlasts
// a redraw is slow to mix, and needs the neighbours to move too. So does a large variance that has a close
// neighbour, even if warm-up never saw it move.
void set_site_rates(const Problem& problem, const Carried& carried, std::size_t site) {
    const double visits = std::max(carried.visits[site], 1.0);
    const double mean = carried.leverages[site] / visits;
    const double swing = std::max(carried.squared_leverages[site] / visits - mean * mean, 0.0);
    const double lasting = std::max(swing - carried.squared_steps[site] / (2 * visits), 0.0);
    const double stuck =
        std::max(lasting / (swing + 0.01), 0.8 * std::pow(mean * problem.closeness[site], 4));
    const double hold_on_scale = problem.scales_vary ? mean : 0;
    carried.scattered_rates[site] = 8 * swing + 30 * lasting + 2 * hold_on_scale;
    carried.centre_rates[site] = 10 * std::pow(stuck, 4);
}

// Visits that are cheap beside the rest of the iteration may as well be more. Every site has a few, and more
// if its rung fixes its sign.
void set_rates(const Problem& problem, const Carried& carried) {
    double total = 0;
    for (const std::size_t site : problem.sites) {
        set_site_rates(problem, carried, site);
        total += carried.scattered_rates[site] + carried.centre_rates[site];
    }
    const auto rank = static_cast<std::size_t>(*carried.rank);
    const double affordable = 2 * other_cost(problem, rank) / visit_cost_at(problem, rank);
    const double stretch = std::clamp(affordable / (total + 1), 1.0, 8.0);
    const double least =
        std::clamp(affordable / (total + 0.3 * static_cast<double>(problem.sites.size())), 1.0, 5.0);
    for (const std::size_t site : problem.sites) {
        const double least_rate = problem.mixture_of[site]->rungs.has_means() ? 1 : 0.12 * least;
        carried.scattered_rates[site] = stretch * carried.scattered_rates[site] + least_rate;
        carried.centre_rates[site] = stretch * carried.centre_rates[site] + 0.03 * least;
    }
}

} // namespace

std::vector<std::size_t> warm_up_lengths(std::size_t iterations) {
    const std::size_t tenth = std::max(iterations / 10, 1UZ);
    return {tenth, 3 * tenth, std::max(iterations, 5 * tenth) - 4 * tenth};
}

// It visits about every other site.
double draw_cost(std::size_t latents, std::size_t rank) {
    return (0.7 * static_cast<double>(latents) + 70) * visit_cost(rank);
}

std::size_t starting_rank(const Problem& problem) {
    std::size_t rank = problem.full_rank();
    while (rank > 64 && static_cast<double>(problem.latent_count()) * visit_cost_at(problem, rank) > 2e7)
        --rank;
    return rank;
}

// The logarithm of the correction is about normal, with a variance that each dropped row adds to.
void add_acceptances(const Likelihood::Rows& fit, std::span<double> acceptances) {
    double variance = 0;
    acceptances.back() += 1;
    for (std::size_t row = fit.signal.size(); row-- > 0;) {
        variance += fit.signal[row] * fit.signal[row] * (1 + fit.residual[row] * fit.residual[row]) / 2;
        if (!(variance < 100))
            break;
        acceptances[row] += 2 * normal_cdf(-std::sqrt(variance / 2));
    }
}

std::size_t least_safe_rank(const Problem& problem, const Likelihood::Rows& fit,
                            std::span<const double> scales) {
    std::size_t least = 0;
    for (const std::size_t site : problem.sites) {
        const std::span column = problem.columns.row(site).first(problem.full_rank());
        const double whole = dot(column, column);
        double dropped = 0;
        double pull = 0;
        for (std::size_t row = column.size(); row-- > least;) {
            dropped += column[row] * column[row];
            pull += column[row] * fit.residual[row];
            if (dropped <= 0.1 * whole || pull * pull < 10 * dropped)
                continue;
            // A value near `wanted` would raise the log likelihood by `gain`.
            const double gain = pull * pull / (2 * dropped);
            const double wanted = std::abs(pull * fit.noise / (dropped * scales[site]));
            const StandardLaw& law = *problem.mixture_of[site]->law;
            if (gain + std::log(std::max(law.survival(wanted / 2), law.cdf(-wanted / 2))) > std::log(1e-2))
                least = row + 1;
        }
    }
    return least;
}

std::size_t best_rank(const Problem& problem, std::span<const double> acceptances, std::size_t least) {
    const auto merit = [&](std::size_t rank) {
        return std::pow(acceptances[rank], 2) / visit_cost_at(problem, rank);
    };
    std::size_t best = problem.full_rank();
    for (std::size_t rank = best; rank-- > least;)
        if (merit(rank) > merit(best) && acceptances[rank] > 0.7 * acceptances.back())
            best = rank;
    return best;
}

// The rank must serve the chain that needs the most.
void pool_tuning(const Problem& problem, std::span<Chain> chains) {
    const Carried pooled(problem, chains.front());
    std::size_t rank = 0;
    for (Chain& chain : chains) {
        const Carried own(problem, chain);
        rank = std::max(rank, best_rank(problem, own.acceptances, static_cast<std::size_t>(*own.least_rank)));
        if (&chain != &chains.front())
            add_scaled(pooled.tallies, 1, own.tallies);
    }
    *pooled.rank = static_cast<double>(rank);
    set_rates(problem, pooled);
    for (Chain& chain : chains.subspan(1)) {
        const Carried other(problem, chain);
        std::ranges::copy(pooled.scattered_rates, other.scattered_rates.begin());
        std::ranges::copy(pooled.centre_rates, other.centre_rates.begin());
        *other.rank = *pooled.rank;
        std::ranges::fill(other.tallies, 0);
    }
}

} // namespace bip::collapsed
