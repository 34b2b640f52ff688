// Places the rungs, and fits their weights, from the law's density alone.
#include "runtime/kernels/collapsed/ladder.hpp"

#include "runtime/kernels/collapsed/layout.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/operators/factor.hpp"
#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <numeric>

namespace bip::collapsed {
namespace {

constexpr double log_range = 320; // of |ξ|: its square, and the reciprocal of that, must be doubles
constexpr const char* no_fit = "no finite mixture of normals was found that fits a prior law";

// The law of the precision 1 / V given ξ = t. With g = log f as a function of log t, its mean is −g′ / t²,
// and its variance follows from g″.
struct Tilt {
    double steepness = 0;     // −g′
    double log_precision = 0; // of the mean
    double drift = 0;         // −d log_precision / d log t

    Tilt(const StandardLaw& law, double log_value) {
        constexpr double step = 0.05;
        const auto at = [&](double shift) { return law.log_density(std::exp(log_value + shift * step)); };
        steepness = (at(-0.01) - at(0.01)) / (0.02 * step);
        log_precision = std::log(steepness) - 2 * log_value;
        const double middle = at(0);
        drift = std::max(2 - std::log((middle - at(1)) / (at(-1) - middle)) / step, 1e-4);
    }

    // The gap between rungs, in log V, that leaves a ripple of about 0.1% in the fit. The rungs thin out
    // where the density has fallen by thousands of nats, unless the precision drifts so slowly that few are
    // needed.
    double gap() const {
        const double shape = steepness / drift; // of the gamma law with this mean and variance
        const double least = std::clamp(0.05 * std::sqrt(steepness / 1000), 0.05, 0.5);
        return std::max(1.6 / std::sqrt(1.1 + shape), std::min(least, drift * std::max(drift / 2, 0.05)));
    }
};

// The ladder ends where the prior has no mass to speak of, and then only far beyond its bulk, since data
// can overrule the prior.
double log_top(const StandardLaw& law) {
    double log_value = 0;
    const auto goes_on = [&] {
        const double value = std::exp(log_value);
        return law.log_density(value) > -1e8 && (value < 1e15 || law.survival(value) > 1e-12);
    };
    while (log_value < log_range && goes_on())
        log_value += 0.5;
    return log_value;
}

bool reaches_bottom(const StandardLaw& law, double log_value, const Tilt& tilt) {
    const double value = std::exp(log_value);
    if (log_value < -log_range || (log_value < 0 && !(tilt.steepness > 1e-6)))
        return true;
    return value < 1e-15 && law.survival(value) > 0.5 - 1e-8;
}

// Walks down from the far tail, and lays a rung whenever the precision has risen by a gap.
Layout lay_out(const StandardLaw& law) {
    Layout layout;
    double log_value = log_top(law);
    Tilt tilt(law, log_value);
    double last = tilt.log_precision;
    double gap = tilt.gap();
    layout.variances.push_back(std::exp(-last));
    while (!reaches_bottom(law, log_value, tilt)) {
        layout.points.push_back(std::exp(log_value));
        gap = std::min(gap, tilt.gap());
        while (last + gap <= tilt.log_precision) {
            last += gap;
            layout.variances.push_back(std::exp(-last));
            gap = std::min(tilt.gap(), 1.5 * gap);
        }
        log_value -= std::min(0.25, gap / (3 * tilt.drift));
        tilt = Tilt(law, log_value);
    }
    // Where the density is smooth at 0, precisions above their mean there have weight too.
    if (!(tilt.steepness > 1e-6))
        for (int extra = 1; extra <= 4; ++extra)
            layout.variances.push_back(std::exp(-last - extra * gap));
    std::ranges::reverse(layout.variances);
    return layout;
}

// Least squares with a slight ridge, dropping the unknowns that come out negative until none does.
std::vector<double> positive_solution(const Matrix& gram, const std::vector<double>& right) {
    std::vector<std::size_t> active(right.size());
    std::ranges::iota(active, 0UZ);
    while (true) {
        Matrix lower(active.size(), active.size());
        std::vector<double> solution(active.size());
        for (std::size_t i = 0; i < active.size(); ++i) {
            for (std::size_t j = 0; j <= i; ++j)
                lower(i, j) = gram(active[i], active[j]);
            lower(i, i) *= 1 + 1e-9;
            solution[i] = right[active[i]];
        }
        if (active.empty() || !cholesky(lower))
            return {};
        solve_lower(lower, solution);
        solve_lower_transposed(lower, solution);
        const auto worst = std::ranges::min_element(solution);
        if (*worst > 0) {
            std::vector<double> whole(right.size());
            for (std::size_t i = 0; i < active.size(); ++i)
                whole[active[i]] = solution[i];
            return whole;
        }
        active.erase(active.begin() + (worst - solution.begin()));
    }
}

double log_height(double variance) {
    return -std::log(variance) / 2 - log_root_two_pi;
}

// Minimises Σ (fit / f − 1)² over the points. Each rung's term is measured against its highest share of f.
Ladder fit_weights(const StandardLaw& law, const Layout& layout) {
    const std::size_t count = layout.variances.size();
    std::vector<double> log_densities(layout.points.size());
    law.log_densities(layout.points, log_densities);
    Matrix shares(count, layout.points.size());
    std::vector<double> log_peaks(count);
    std::vector<std::pair<std::size_t, std::size_t>> ranges(count); // of the points where a share counts
    Matrix gram(count, count);
    std::vector<double> right(count);
    for (std::size_t k = 0; k < count; ++k) {
        const std::span row = shares.row(k);
        const double at_mean = log_height(layout.variances[k]);
        const double mean = layout.means.empty() ? 0 : layout.means[k];
        for (std::size_t i = 0; i < row.size(); ++i)
            row[i] =
                at_mean - std::pow(layout.points[i] - mean, 2) / (2 * layout.variances[k]) - log_densities[i];
        const auto [log_peak, range] = exponentiate(row);
        log_peaks[k] = log_peak;
        right[k] = std::reduce(range.begin(), range.end());
        ranges[k] = {static_cast<std::size_t>(range.data() - row.data()),
                     static_cast<std::size_t>(range.data() - row.data()) + range.size()};
        for (std::size_t other = 0; other <= k; ++other) {
            const std::size_t first = std::max(ranges[k].first, ranges[other].first);
            const std::size_t end = std::min(ranges[k].second, ranges[other].second);
            if (first < end)
                gram(k, other) = dot(row.subspan(first, end - first), shares.row(other).subspan(first));
        }
    }
    const std::vector<double> solution = positive_solution(gram, right);

    Ladder ladder{.centre = layout.centre};
    double sum = 0;
    for (std::size_t k = 0; k < solution.size(); ++k)
        if (solution[k] > 0) {
            ladder.variances.push_back(layout.variances[k]);
            if (!layout.means.empty())
                ladder.means.push_back(layout.means[k]);
            ladder.log_weights.push_back(std::log(solution[k]) - log_peaks[k]);
            sum += std::exp(ladder.log_weights.back());
        }
    for (std::size_t k = 0; k < ladder.variances.size(); ++k) {
        ladder.log_weights[k] -= std::log(sum);
        ladder.log_heights.push_back(ladder.log_weights[k] + log_height(ladder.variances[k]));
    }
    return ladder;
}

Ladder ladder_of(std::span<const MixingLaw::Atom> atoms) {
    Ladder ladder;
    for (const auto [variance, log_probability] : atoms) {
        ladder.variances.push_back(variance);
        ladder.log_weights.push_back(log_probability);
        ladder.log_heights.push_back(variance > 0 ? log_probability + log_height(variance)
                                                  : -std::numeric_limits<double>::infinity());
    }
    return ladder;
}

// The variance of log(f / fit) under the law. The correcting step sees the sum of these over the latents.
double error_variance(const StandardLaw& law, const Ladder& ladder) {
    constexpr int draws = 500;
    Random random(0);
    double sum = 0;
    for (int done = 0; done < draws; ++done) {
        const double value = law.draw(random);
        sum += std::pow(law.log_density(value) - ladder.log_density(value), 2);
    }
    return sum / draws;
}

// The widest rungs at which the correcting step will accept nearly all, or failing that, most.
std::expected<Ladder, std::string> shifted_ladder(const StandardLaw& law, std::size_t count) {
    std::expected<Ladder, std::string> best = std::unexpected(no_fit);
    double least_variance = 1;
    for (const double narrowing : {1.1, 1.8, 3.0, 6.0}) {
        const auto layout = shifted_layout(law, narrowing);
        if (!layout)
            return best ? best : std::unexpected(layout.error());
        Ladder ladder = fit_weights(law, *layout);
        if (ladder.variances.empty())
            continue;
        const double variance = error_variance(law, ladder) * static_cast<double>(std::max(count, 500UZ));
        if (variance < least_variance) {
            least_variance = variance;
            best = std::move(ladder);
        }
        if (variance < 0.05)
            break;
    }
    return best;
}

} // namespace

Exponentials exponentiate(std::span<double> terms) {
    double peak = std::numeric_limits<double>::lowest();
#pragma omp simd reduction(max : peak)
    for (std::size_t k = 0; k < terms.size(); ++k) // NOLINT(modernize-loop-convert): OpenMP needs an index
        peak = std::max(peak, terms[k]);
    const auto negligible = [least = peak - 40](double term) { return !(term >= least); };
    while (terms.size() > 1 && negligible(terms.back()))
        terms = terms.first(terms.size() - 1);
    while (terms.size() > 1 && negligible(terms.front()))
        terms = terms.subspan(1);
    for (double& term : terms)
        term = std::exp(std::max(term - peak, -100.0));
    return {peak, terms};
}

double Ladder::log_density(double value) const {
    std::vector<double> terms(variances.size());
    for (std::size_t k = 0; k < terms.size(); ++k)
        terms[k] = log_heights[k] - std::pow(value - mean(k), 2) / (2 * variances[k]);
    const auto [peak, range] = exponentiate(terms);
    return peak + std::log(std::reduce(range.begin(), range.end()));
}

bool may_have_ladder(const StandardLaw& law) {
    const auto [lower, upper] = law.support();
    return law.is_scale_mixture() || (std::isinf(lower) && std::isinf(upper) && law.mass_at_zero() == 0);
}

std::expected<Ladder, std::string> fit_ladder(const StandardLaw& law, std::size_t count) {
    if (const auto atoms = law.mixing() != nullptr ? law.mixing()->atoms() : std::vector<MixingLaw::Atom>();
        !atoms.empty())
        return ladder_of(atoms);
    const double limit = 1e-3 / static_cast<double>(count);
    if (law.cdf(std::exp(-log_range)) - law.cdf(-std::exp(-log_range)) > limit)
        return std::unexpected(
            "a prior law has so strong a pole that its draws are too small to compute with");
    if (law.cdf(-std::exp(log_range)) + law.survival(std::exp(log_range)) > limit)
        return std::unexpected(
            "a prior law has so heavy a tail that its draws are too large to compute with");
    if (!law.is_scale_mixture())
        return shifted_ladder(law, count);
    Ladder ladder = fit_weights(law, lay_out(law));
    if (ladder.variances.empty())
        return std::unexpected(no_fit);
    return ladder;
}

} // namespace bip::collapsed
