// A law cut to an interval. Masses are kept as logarithms, so the interval may lie far in a tail.
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numeric>

namespace bip {
namespace {

constexpr double largest = std::numeric_limits<double>::max();

// For an interval so narrow, or so far out, that the density is highest at or near one of its ends.
double log_mass_by_quadrature(const StandardLaw& law, double lower, double upper) {
    const double at_lower = law.log_density(lower);
    const double at_upper = law.log_density(upper);
    const double at_middle = law.log_density(std::midpoint(lower, upper));
    if (std::abs(at_upper - at_lower) < 1e-2 && std::abs(at_lower + at_upper - 2 * at_middle) < 1e-6) {
        const double simpson = (std::exp(at_lower - at_middle) + 4 + std::exp(at_upper - at_middle)) / 6;
        return at_middle + std::log(upper - lower) + std::log(simpson);
    }
    const bool falls = at_lower >= at_upper;
    const double near = falls ? lower : upper;
    const double far = std::clamp(falls ? upper : lower, -largest, largest);
    const double highest = std::max(at_lower, at_upper);
    const double log_peak = highest == infinity ? at_middle : highest;
    if (!std::isfinite(log_peak))
        return -infinity;

    // Leave out the part where the density has fallen beyond notice.
    const double direction = falls ? 1 : -1;
    const double length = std::abs(far - near);
    double reach = std::max(std::abs(near) * 1e-14, 1e-300);
    while (reach < length && law.log_density(near + direction * reach) > log_peak - 80)
        reach *= 4;
    const double end = reach < length ? near + direction * reach : far;
    const auto relative = [&](double value) { return std::exp(law.log_density(value) - log_peak); };
    return log_peak + std::log(integrate(relative, std::min(near, end), std::max(near, end)));
}

// Whether a part of a tail can be found, to ten digits, as a difference of tails.
bool stands_out(double log_part, double log_tail) {
    return log_part - log_tail > std::log(1e-4 * std::max(1.0, -log_tail / 100));
}

class Truncated final : public LogTailLaw {
public:
    Truncated(LawRef law, Support bounds, double log_total)
        : law_(std::move(law)), bounds_(bounds), log_total_(log_total) {}

    double draw(Random& random) const override {
        if (log_total_ < -3)
            return from_normal(random.normal());
        while (true) {
            const double value = law_->draw(random);
            if (value >= bounds_.lower && value <= bounds_.upper)
                return value;
        }
    }

    double log_density(double value) const override { return cut(value, law_->log_density(value)); }
    void log_densities(std::span<const double> values, std::span<double> out) const override {
        law_->log_densities(values, out);
        fill_in_lanes(out, [this](double value, double whole) { return cut(value, whole); }, values, out);
    }
    double slope(double value) const override { return law_->slope(value); }
    void slopes(std::span<const double> values, std::span<double> out) const override {
        law_->slopes(values, out);
    }

    double log_cdf(double value) const override {
        return log_share(bounds_.lower, std::min(value, bounds_.upper));
    }
    double log_survival(double value) const override {
        return log_share(std::max(is_count() ? std::floor(value) + 1 : value, bounds_.lower), bounds_.upper);
    }
    Support support() const override { return bounds_; }
    bool is_symmetric() const override { return law_->is_symmetric() && bounds_.lower == -bounds_.upper; }
    bool is_count() const override { return law_->is_count(); }

    // The whole law's map, at the level that this noise has there. That has too few digits close to a bound.
    double from_normal(double noise) const override {
        if (is_count() || std::isnan(noise))
            return StandardLaw::from_normal(noise);
        const double log_before = log_normal_cdf(noise) + log_total_;
        const double log_after = log_normal_cdf(-noise) + log_total_;
        const double below = log_of_sum(law_->log_cdf(bounds_.lower), log_before);
        const double above = log_of_sum(law_->log_survival(bounds_.upper), log_after);
        const double value =
            law_->from_normal(below < above ? normal_quantile_of_log(below) : -normal_quantile_of_log(above));
        const double bound = noise < 0 ? bounds_.lower : bounds_.upper;
        const double log_part = std::min(log_before, log_after);
        const bool is_inside = value > bounds_.lower && value < bounds_.upper;
        if (is_inside && (std::isinf(bound) || stands_out(log_part, std::min(below, above))))
            return value;
        if (std::isinf(bound))
            return solve_for_noise(*this, Chart(bounds_), noise, value);
        const double distance = std::exp(log_part - law_->log_density(bound));
        return noise < 0 ? solve_for_noise(*this, Chart({.lower = bound}), noise, bound + distance)
                         : solve_for_noise(*this, Chart({.upper = bound}), noise, bound - distance);
    }

private:
    double cut(double value, double log_whole) const {
        return value < bounds_.lower || value > bounds_.upper ? -infinity : log_whole - log_total_;
    }
    double log_share(double lower, double upper) const {
        return std::min(log_mass_between(*law_, lower, upper) - log_total_, 0.0);
    }

    LawRef law_;
    Support bounds_;
    double log_total_;
};

} // namespace

// A difference in the nearer tail, unless that underflows or cancels.
double log_mass_between(const StandardLaw& law, double lower, double upper) {
    const Support whole = law.support();
    lower = std::max(law.is_count() ? std::ceil(lower) : lower, whole.lower);
    upper = std::min(law.is_count() ? std::floor(upper) : upper, whole.upper);
    if (law.is_count() && lower == upper)
        return law.log_density(lower);
    if (!(lower < upper))
        return -infinity;
    const double before = law.is_count() ? lower - 1 : lower;
    const double below = upper == whole.upper ? 0 : law.log_cdf(upper);
    const double above = lower == whole.lower ? 0 : law.log_survival(before);
    const double log_tail = std::min(below, above);
    if (std::isfinite(log_tail) && (lower == whole.lower || upper == whole.upper))
        return log_tail;
    const double beyond = below < above ? law.log_cdf(before) : law.log_survival(upper);
    const double log_mass = log_tail + std::log(-std::expm1(beyond - log_tail));
    return law.is_count() || stands_out(log_mass, log_tail) ? log_mass
                                                            : log_mass_by_quadrature(law, lower, upper);
}

LawRef truncated_law(const LawRef& law, double lower, double upper) {
    const Support whole = law->support();
    if (lower <= whole.lower && upper >= whole.upper)
        return law;
    const Support bounds{std::max(law->is_count() ? std::ceil(lower) : lower, whole.lower),
                         std::min(law->is_count() ? std::floor(upper) : upper, whole.upper)};
    const double log_total = log_mass_between(*law, bounds.lower, bounds.upper);
    return std::isfinite(log_total) ? std::make_shared<Truncated>(law, bounds, log_total) : nullptr;
}

} // namespace bip
