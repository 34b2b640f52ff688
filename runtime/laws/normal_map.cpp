// Solving for the map from normal noise, and the defaults of StandardLaw that rest on it.
#include "runtime/laws/normal_map.hpp"

#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numbers>
#include <utility>

namespace bip {
namespace {

double just_inside(double bound, double direction) {
    if (std::isinf(bound))
        return std::copysign(greatest_magnitude, bound);
    return bound + direction * std::max(least_magnitude, std::abs(bound) * 0x1p-52);
}

// The least count whose distribution function reaches Φ(noise).
double count_from_normal(const StandardLaw& law, double noise) {
    const double log_tail = log_normal_cdf(-std::abs(noise));
    const auto is_low = [&](double count) {
        return noise < 0 ? law.log_cdf(count) < log_tail : law.log_survival(count) > log_tail;
    };
    const Support support = law.support();
    double low = support.lower - 1;
    double high = support.lower;
    while (high < support.upper && is_low(high))
        low = std::exchange(high, std::min(2 * high - support.lower + 1, support.upper));
    while (true) {
        const double middle = std::floor((low + high) / 2);
        if (!(middle > low && middle < high))
            return high;
        (is_low(middle) ? low : high) = middle;
    }
}

} // namespace

Chart::Chart(Support support) : lower_(support.lower), upper_(support.upper) {}

Chart Chart::of(const StandardLaw& law) {
    const Support support = law.support();
    return Chart({law.is_symmetric() ? 0 : support.lower, support.upper});
}

auto Chart::with_formula(auto use) const {
    const double lower = lower_;
    const double upper = upper_;
    if (lower == -infinity && upper == infinity)
        return use([](double t) {
            const double grown = std::exp(t);
            return (grown - 1 / grown) / 2;
        });
    if (upper == infinity)
        return use([lower](double t) { return lower + std::exp(t); });
    if (lower == -infinity)
        return use([upper](double t) { return upper - std::exp(-t); });
    return use([lower, upper](double t) {
        const double odds = std::exp(-std::abs(t));
        const double distance = (upper - lower) * (odds / (1 + odds));
        return t < 0 ? lower + distance : upper - distance;
    });
}

double Chart::value(double coordinate) const {
    return with_formula([coordinate](auto formula) { return formula(coordinate); });
}

void Chart::to_values(std::span<double> coordinates) const {
    with_formula([coordinates](auto formula) { fill_in_lanes(coordinates, formula, coordinates); });
}

double Chart::coordinate(double value) const {
    if (lower_ == -infinity && upper_ == infinity)
        return std::asinh(value);
    return (lower_ == -infinity ? 0 : std::log(value - lower_)) -
           (upper_ == infinity ? 0 : std::log(upper_ - value));
}

double Chart::stretch(double value) const {
    if (lower_ == -infinity && upper_ == infinity)
        return std::abs(value) > 1e100 ? std::abs(value) : std::sqrt(1 + value * value);
    if (lower_ == -infinity || upper_ == infinity)
        return std::min(value - lower_, upper_ - value);
    return (value - lower_) * ((upper_ - value) / (upper_ - lower_));
}

Support Chart::range() const {
    return {coordinate(just_inside(lower_, 1)), coordinate(just_inside(upper_, -1))};
}

// The steps are those for asinh of the noise, which a light tail leaves nearly linear in the coordinate.
double solve_for_noise(const StandardLaw& law, const Chart& chart, double noise, double guess) {
    if (std::isnan(noise))
        return noise;
    const double tolerance = 1e-8 * std::clamp(std::abs(noise), 1e-7, 1.0);
    const Support range = chart.range();
    // One step outside the range, until an end has been tried.
    double low = range.lower - 1;
    double high = range.upper + 1;
    const auto in_range = [&](double t) { return std::max(range.lower, std::min(t, range.upper)); };
    const double first = chart.coordinate(guess);
    double t = in_range(std::isnan(first) ? 0 : first);
    for (int step = 0; step < 200; ++step) {
        const double value = chart.value(t);
        const double reached = law.to_normal(value);
        (reached < noise ? low : high) = t;
        const double log_slope =
            law.log_density(value) + std::log(chart.stretch(value)) + reached * reached / 2 + log_root_two_pi;
        const bool is_near = std::abs(noise - reached) < 0.1;
        const double gap =
            is_near ? noise - reached : (std::asinh(noise) - std::asinh(reached)) * std::hypot(1, reached);
        double next = in_range(t + gap * std::exp(-log_slope));
        const bool has_slope = std::isfinite(log_slope) && std::abs(reached) < 1e6;
        if (has_slope && (std::abs(gap) < tolerance || chart.value(next) == value))
            return chart.value(next);
        if (!has_slope || !(next > low && next < high) || (step > 10 && step % 2 == 0))
            next = in_range(std::sinh((std::asinh(low) + std::asinh(high)) / 2));
        if (!(next > low && next < high))
            break;
        t = next;
    }
    return chart.value(t);
}

double solve_for_noise(const StandardLaw& law, double noise, double guess) {
    if (!law.is_symmetric())
        return solve_for_noise(law, Chart::of(law), noise, guess);
    return noise == 0 ? 0
                      : std::copysign(solve_for_noise(law, Chart::of(law), std::abs(noise), guess), noise);
}

// The larger of Wilson and Hilferty's cube, and the bound from cdf ≤ x^shape / Γ(shape + 1).
double log_gamma_guess(double shape, double noise) {
    const double root = 1 - 1 / (9 * shape) + noise / (3 * std::sqrt(shape));
    const double bound = (log_normal_cdf(noise) + log_gamma_function(shape + 1)) / shape;
    return root > 0 ? std::max(std::log(shape * root * root * root), bound) : bound;
}

double StandardLaw::from_normal(double noise) const {
    if (is_count())
        return std::isnan(noise) ? noise : count_from_normal(*this, noise);
    return solve_for_noise(*this, noise, is_symmetric() ? std::abs(noise) : Chart::of(*this).value(noise));
}

void StandardLaw::from_normals(std::span<const double> noise, std::span<double> out) const {
    std::ranges::transform(noise, out.begin(), [this](double entry) { return from_normal(entry); });
}

// φ(noise) / f(value). The map is flat where it has met the end of the range of doubles.
void StandardLaw::from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                                     std::span<double> out) const {
    log_densities(values, out);
    const auto slope_at = [](double entry, double value, double log_density) {
        const double ratio = std::exp(-entry * entry / 2 - log_root_two_pi - log_density);
        return ratio < infinity && std::abs(value) < greatest_magnitude / 2 ? ratio : 0;
    };
    fill_in_lanes(out, slope_at, noise, values, out);
}

double StandardLaw::to_normal(double value) const {
    using std::numbers::ln2;
    if (is_count()) {
        const double log_half_atom = log_density(value) - ln2;
        const double below = log_of_sum(log_cdf(value - 1), log_half_atom);
        return below < -ln2 ? normal_quantile_of_log(below)
                            : -normal_quantile_of_log(log_of_sum(log_survival(value), log_half_atom));
    }
    if (is_symmetric())
        return std::copysign(normal_quantile_of_log(log_survival(std::abs(value))), value);
    // The upper tail is needed only where it is too small to be found from the lower.
    const double below = log_cdf(value);
    return below < -0.05 ? normal_quantile_of_log(below) : -normal_quantile_of_log(log_survival(value));
}

} // namespace bip
