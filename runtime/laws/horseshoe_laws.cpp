// The horseshoe law, and its mixing law.
#include "runtime/laws/families.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/symmetric.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numbers>

namespace bip {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

// √V is half-Cauchy.
class HorseshoeMixing final : public MixingLaw {
public:
    double draw(Random& random) const override { return std::pow(std::tan(pi / 2 * random.uniform()), 2); }

    // The precision η has density ∝ exp(−rate · η) / (1 + η). Its envelope keeps the second factor
    // below the bend, and the first above it.
    double draw_given(double value, Random& random) const override {
        const double rate = std::clamp(value * value / 2, 1e-300, 1e300);
        const double bend = std::max(1 / rate - 1, 0.0);
        const double mass_below = std::log1p(bend);
        const double mass_above = std::exp(-rate * bend) / (rate * (1 + bend));
        while (true) {
            const double place = random.uniform() * (mass_below + mass_above);
            const bool below = place < mass_below;
            const double precision = below ? std::expm1(place) : bend + random.exponential() / rate;
            if (random.uniform() < (below ? std::exp(-rate * precision) : (1 + bend) / (1 + precision)))
                return 1 / precision;
        }
    }

    double log_density(double variance) const override {
        return variance < 0 ? -infinity : -std::log(pi * std::sqrt(variance)) - std::log1p(variance);
    }
};

class Horseshoe final : public ExactMixture<HorseshoeMixing> {
public:
    // exp(ξ² / 2) · E₁(ξ² / 2) / √(2π³), with its limits where the square leaves the range of doubles.
    double log_density(double value) const override {
        const double distance = std::abs(value);
        if (distance > 1e100)
            return log_constant + ln2 - 2 * std::log(distance);
        if (distance < 1e-100)
            return log_constant + std::log(ln2 - std::numbers::egamma - 2 * std::log(distance));
        return log_constant + std::log(scaled_exponential_integral(distance * distance / 2));
    }
    double slope(double value) const override {
        const double level = value * value / 2;
        if (level > 1e4)
            return -2 / value * (1 - (1 - 3 / level) / level);
        return value == 0 ? 0 : value - 2 / (value * std::exp(log_density(value) - log_constant));
    }

private:
    static constexpr double log_constant = -log_root_two_pi - 1.14472988584940017414; // less log π

    // The trapezoid rule in log √V, whose density is 1 / (π cosh), is exact to rounding at this step.
    double log_tail(double distance) const override {
        if (distance < 1e-20)
            return -ln2;
        if (!(distance < 1e9))
            return log_constant + ln2 - std::log(distance);
        constexpr double step = 0.125;
        const double first = std::log(distance) - 3;
        const int count = static_cast<int>((std::max(-first, 0.0) + 42) / step);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int node = 0; node < count; ++node) {
            const double deviation = std::exp(first + node * step);
            sum += std::erfc(distance / (std::numbers::sqrt2 * deviation)) / (deviation + 1 / deviation);
        }
        return std::log(step / pi * sum);
    }
};

} // namespace

extern std::vector<LawFamily> horseshoe_laws() {
    return {
        {.name = "horseshoe",
         .scale = "scale",
         .standard = [](Shapes) -> LawRef { return std::make_shared<Horseshoe>(); }},
    };
}

} // namespace bip
