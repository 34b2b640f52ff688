#include "runtime/kernels/collapsed/tuning.hpp"

#include "runtime/kernels/collapsed/precision.hpp"
#include "runtime/laws/special.hpp"

#include <cmath>

namespace bip::collapsed {
namespace {

constexpr double least_weight = 0.25;
constexpr double wpow = 1;
constexpr double apow = 2;

// The work of one visit to one site, in multiplications.
double visit_cost(const Problem& problem, std::size_t rank) {
    const auto size = static_cast<double>(padded(problem.zero_sums.size() + rank));
    return 2 * size * size + 40 * size + 3000;
}

// Sites whose leverage swings are the ones between explanations of the data, and the slowest to mix.
std::vector<double> site_weights(const Problem& problem, std::span<const double> moments) {
    std::vector<double> weights(problem.latent_count());
    double sum = 0;
    for (const std::size_t site : problem.sites) {
        const double visits = std::max(moments[3 * site], 1.0);
        const double mean = moments[3 * site + 1] / visits;
        weights[site] = std::pow(std::max(moments[3 * site + 2] / visits - mean * mean, 1e-6), wpow);
        sum += weights[site];
    }
    for (const std::size_t site : problem.sites)
        weights[site] = least_weight +
                        (1 - least_weight) * static_cast<double>(problem.sites.size()) * weights[site] / sum;
    return weights;
}

} // namespace

std::size_t starting_rank(const Problem& problem) {
    std::size_t rank = problem.full_rank();
    while (rank > 64 && static_cast<double>(problem.latent_count()) * visit_cost(problem, rank) > 2e7)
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
        const std::span column = problem.columns.row(site);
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
            if (gain + std::log(problem.mixture_of[site]->law->survival(wanted / 2)) > std::log(1e-2))
                least = row + 1;
        }
    }
    return least;
}

std::size_t best_rank(const Problem& problem, std::span<const double> acceptances, std::size_t least) {
    const auto merit = [&](std::size_t rank) {
        return std::pow(acceptances[rank], apow) / visit_cost(problem, rank);
    };
    std::size_t best = problem.full_rank();
    for (std::size_t rank = best; rank-- > least;)
        if (merit(rank) > merit(best) && acceptances[rank] > 0.7 * acceptances.back())
            best = rank;
    return best;
}

void pool_tuning(const Problem& problem, std::span<Chain> chains) {
    std::vector<double> moments(3 * problem.latent_count());
    std::vector<double> acceptances(problem.full_rank() + 1);
    double least = 0;
    for (Chain& chain : chains) {
        const Carried carried(problem, chain);
        add_scaled(moments, 1, carried.leverage_moments);
        add_scaled(acceptances, 1, carried.acceptances);
        least = std::max(least, *carried.least_rank);
    }
    const std::vector<double> weights = site_weights(problem, moments);
    const std::size_t rank = best_rank(problem, acceptances, static_cast<std::size_t>(least));
    for (Chain& chain : chains) {
        const Carried carried(problem, chain);
        std::ranges::copy(weights, carried.site_weights.begin());
        *carried.rank = static_cast<double>(rank);
    }
}

} // namespace bip::collapsed
