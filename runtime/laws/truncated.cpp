// A law cut to an interval. Masses are kept as logarithms, so the interval may lie far in a tail.
#include "runtime/laws/law.hpp"
#include "runtime/laws/special.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double largest = std::numeric_limits<double>::max();

// For an interval so narrow, or so far out, that the density is highest at or near one of its ends.
double log_mass_by_quadrature(const StandardLaw& law, double lower, double upper) {
    const bool falls = law.log_density(lower) >= law.log_density(upper);
    const double near = falls ? lower : upper;
    const double far = std::clamp(falls ? upper : lower, -largest, largest);
    double log_peak = law.log_density(near);
    if (log_peak == infinity)
        log_peak = law.log_density(std::midpoint(lower, upper));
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

// log P(lower ≤ ξ ≤ upper): a difference in the nearer tail, unless that underflows or cancels.
double log_mass(const StandardLaw& law, double lower, double upper) {
    if (!(lower < upper))
        return -infinity;
    const double below = law.cdf(upper);
    const double above = law.survival(lower);
    const double mass = below < above ? below - law.cdf(lower) : above - law.survival(upper);
    if (mass > 1e-290 && mass > 1e-4 * std::min(below, above))
        return std::log(mass);
    return log_mass_by_quadrature(law, lower, upper);
}

// Halves an interval by its count of doubles, more or less, so that any value is found in 70 steps.
double split(double lower, double upper) {
    if (lower < 0 && upper > 0)
        return 0;
    const double small = std::max(std::min(std::abs(lower), std::abs(upper)), 1e-308);
    const double large = std::max(std::abs(lower), std::abs(upper));
    if (large < 4 * small)
        return std::midpoint(lower, upper);
    return std::copysign(std::sqrt(small) * std::sqrt(large), lower + upper);
}

class Truncated final : public StandardLaw {
public:
    Truncated(LawRef law, Support bounds, double log_total)
        : law_(std::move(law)), bounds_(bounds), log_total_(log_total) {}

    double draw(Random& random) const override {
        if (log_total_ < -4)
            return quantile(random.uniform());
        while (true) {
            const double value = law_->draw(random);
            if (value >= bounds_.lower && value <= bounds_.upper)
                return value;
        }
    }

    double log_density(double value) const override {
        return value < bounds_.lower || value > bounds_.upper ? -infinity
                                                              : law_->log_density(value) - log_total_;
    }
    double cdf(double value) const override { return share(bounds_.lower, std::min(value, bounds_.upper)); }
    double survival(double value) const override {
        return share(std::max(value, bounds_.lower), bounds_.upper);
    }
    Support support() const override { return bounds_; }

private:
    double share(double lower, double upper) const {
        return std::min(std::exp(log_mass(*law_, lower, upper) - log_total_), 1.0);
    }

    // Newton's method, kept inside a shrinking bracket.
    double quantile(double level) const {
        double lower = std::max(bounds_.lower, -largest);
        double upper = std::min(bounds_.upper, largest);
        double value = split(lower, upper);
        for (int step = 0; step < 200; ++step) {
            const double excess = level < 0.5 ? cdf(value) - level : 1 - level - survival(value);
            if (std::abs(excess) < 1e-12 * std::min(level, 1 - level))
                break;
            (excess < 0 ? lower : upper) = value;
            const double newton = value - excess / std::exp(log_density(value));
            const bool trusted = step % 4 != 3 && newton >= lower && newton <= upper;
            const double next = trusted ? newton : split(lower, upper);
            if (next == value)
                break;
            value = next;
        }
        return value;
    }

    LawRef law_;
    Support bounds_;
    double log_total_;
};

} // namespace

LawRef truncated_law(const LawRef& law, double lower, double upper) {
    const Support whole = law->support();
    if (lower <= whole.lower && upper >= whole.upper)
        return law;
    const Support bounds{std::max(lower, whole.lower), std::min(upper, whole.upper)};
    const double log_total = log_mass(*law, bounds.lower, bounds.upper);
    return std::isfinite(log_total) ? std::make_shared<Truncated>(law, bounds, log_total) : nullptr;
}

} // namespace bip
