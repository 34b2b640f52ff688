// The normal and Laplace laws, and their mixing laws.
#include "runtime/laws/families.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/symmetric.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numbers>

namespace bip {
namespace {

using std::numbers::ln2;

// V = 1. Its density is taken with respect to that atom.
class UnitMixing final : public MixingLaw {
public:
    double draw(Random&) const override { return 1; }
    double draw_given(double, Random&) const override { return 1; }
    double log_density(double variance) const override { return variance == 1 ? 0 : -infinity; }
};

class Normal final : public VectorLaw<Normal, ExactMixture<UnitMixing>> {
public:
    double log_density(double value) const override { return -value * value / 2 - log_root_two_pi; }
    double slope(double value) const override { return -value; }

    double from_normal(double noise) const override { return noise; }
    void from_normal_slopes(std::span<const double>, std::span<const double>,
                            std::span<double> out) const override {
        std::ranges::fill(out, 1);
    }
    double to_normal(double value) const override { return value; }
    bool has_quick_map() const override { return true; }

    bool is_normal() const override { return true; }
    std::optional<double> stability() const override { return 2; }

private:
    double log_tail(double distance) const override { return log_normal_cdf(-distance); }
};

// V is exponential with mean 2 · scale².
class LaplaceMixing final : public MixingLaw {
public:
    explicit LaplaceMixing(double scale) : scale_(scale), mean_(2 * scale * scale) {}

    double draw(Random& random) const override { return mean_ * random.exponential(); }

    // 1 / V is inverse Gaussian (Michael, Schucany and Haas), here in a form that holds at ξ = 0.
    double draw_given(double value, Random& random) const override {
        const double distance = std::abs(value) / scale_;
        const double deviate = random.normal();
        const double half_square = deviate * deviate / 2;
        const double root = distance + half_square + std::sqrt(half_square * (half_square + 2 * distance));
        const bool larger = random.uniform() * (root + distance) <= root;
        return scale_ * scale_ * (larger ? root : distance * (distance / root));
    }

    double log_density(double variance) const override {
        return variance < 0 ? -infinity : -variance / mean_ - std::log(mean_);
    }

private:
    double scale_;
    double mean_;
};

class Laplace final : public VectorLaw<Laplace, ExactMixture<LaplaceMixing>> {
public:
    explicit Laplace(double scale)
        : VectorLaw(LaplaceMixing(scale)), scale_(scale), log_constant_(-std::log(2 * scale)) {}

    double log_density(double value) const override { return log_constant_ - std::abs(value) / scale_; }
    double slope(double value) const override { return value == 0 ? 0 : std::copysign(1 / scale_, -value); }

    double from_normal(double noise) const override {
        return std::copysign(scale_ * (log_normal_cdf(-std::abs(noise)) + ln2), noise);
    }
    void from_normals(std::span<const double> noise, std::span<double> out) const override {
        constexpr double farthest = 30; // erfc underflows soon after
        const auto nearby = [this](double entry) {
            const double both_tails = std::erfc(std::abs(entry) * (1 / std::numbers::sqrt2));
            return std::copysign(scale_ * std::log(both_tails), entry);
        };
        fill_in_lanes(out, nearby, noise);
        for (std::size_t i = 0; i < out.size(); ++i)
            if (std::abs(noise[i]) > farthest)
                out[i] = from_normal(noise[i]);
    }
    void from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                            std::span<double> out) const override {
        const auto slope_at = [rate = 1 / scale_, offset = log_constant_ + log_root_two_pi](double entry,
                                                                                            double value) {
            return std::exp(std::abs(value) * rate - entry * entry / 2 - offset);
        };
        fill_in_lanes(out, slope_at, noise, values);
    }
    bool has_quick_map() const override { return true; }

private:
    double log_tail(double distance) const override { return -distance / scale_ - ln2; }

    double scale_;
    double log_constant_;
};

} // namespace

LawRef normal_law() {
    return std::make_shared<Normal>();
}

LawRef laplace_law(double scale) {
    return std::make_shared<Laplace>(scale);
}

extern std::vector<LawFamily> normal_and_laplace_laws() {
    return {
        {.name = "normal",
         .location = "mean",
         .scale = "sd",
         .standard = [](Shapes) { return normal_law(); }},
        {.name = "half_normal",
         .scale = "sd",
         .standard = [](Shapes) { return truncated_law(normal_law(), 0, HUGE_VAL); }},
        {.name = "laplace",
         .location = "location",
         .scale = "scale",
         .standard = [](Shapes) { return laplace_law(); }},
    };
}

} // namespace bip
