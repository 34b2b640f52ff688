// The laws of positive values.
#include "runtime/laws/families.hpp"
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/vector_law.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numbers>

namespace bip {
namespace {

using Limits = std::numeric_limits<double>;

// log(base^exponent) from log(base), with 0^0 = 1.
double log_power(double log_base, double exponent) {
    return exponent == 0 ? 0 : exponent * log_base;
}

// Its derivative in the base.
double log_power_slope(double base, double exponent) {
    return exponent == 0 ? 0 : exponent / base;
}

class HalfLineLaw : public LogTailLaw {
public:
    Support support() const final { return {.lower = 0}; }
};

class Gamma final : public VectorLaw<Gamma, HalfLineLaw> {
public:
    explicit Gamma(double shape) : shape_(shape), log_constant_(-log_gamma_function(shape)) {}

    double draw(Random& random) const override { return positive_exp(random.log_gamma(shape_)); }
    double log_density(double value) const override {
        const double mode = shape_ - 1;
        double inside = log_constant_ + log_power(std::log(std::abs(value)), mode) - value;
        // Near the mode of a large shape, those terms cancel.
        if (const double excess = (value - mode) / mode; mode > 1000 && std::abs(excess) < 0.5)
            inside = (log_constant_ + mode * std::log(mode) - mode) + mode * (std::log1p(excess) - excess);
        return value < 0 || value == infinity ? -infinity : inside;
    }
    double slope(double value) const override { return log_power_slope(value, shape_ - 1) - 1; }
    bool shape_slopes(std::size_t, std::span<const double> values, std::span<double> out) const override {
        fill_in_lanes(out, [mean = digamma(shape_)](double value) { return std::log(value) - mean; }, values);
        return true;
    }
    double log_cdf(double value) const override { return log_gamma_cdf(shape_, value); }
    double log_survival(double value) const override { return log_gamma_survival(shape_, value); }

    double from_normal(double noise) const override {
        return shape_ == 1 ? std::max(-log_normal_cdf(-noise), least_magnitude)
                           : solve_for_noise(*this, noise, std::exp(log_gamma_guess(shape_, noise)));
    }

private:
    double shape_;
    double log_constant_;
};

class InverseGamma final : public VectorLaw<InverseGamma, HalfLineLaw> {
public:
    explicit InverseGamma(double shape) : shape_(shape), log_constant_(-log_gamma_function(shape)) {}

    double draw(Random& random) const override { return positive_exp(-random.log_gamma(shape_)); }
    double log_density(double value) const override {
        const double inside = log_constant_ - (shape_ + 1) * std::log(std::abs(value)) - 1 / value;
        return value <= 0 ? -infinity : inside;
    }
    double slope(double value) const override { return (1 / value - shape_ - 1) / value; }
    bool shape_slopes(std::size_t, std::span<const double> values, std::span<double> out) const override {
        fill_in_lanes(
            out, [mean = digamma(shape_)](double value) { return -std::log(value) - mean; }, values);
        return true;
    }
    double log_cdf(double value) const override {
        return value <= 0 ? -infinity : log_gamma_survival(shape_, 1 / value);
    }
    double log_survival(double value) const override {
        return value <= 0 ? 0 : log_gamma_cdf(shape_, 1 / value);
    }

    double from_normal(double noise) const override {
        return solve_for_noise(*this, noise, std::exp(-log_gamma_guess(shape_, -noise)));
    }

private:
    double shape_;
    double log_constant_;
};

class Lognormal final : public VectorLaw<Lognormal, HalfLineLaw> {
public:
    explicit Lognormal(double sigma) : sigma_(sigma), log_constant_(-std::log(sigma) - log_root_two_pi) {}

    double draw(Random& random) const override { return positive_exp(sigma_ * random.normal()); }
    double log_density(double value) const override {
        const double logarithm = std::log(std::abs(value));
        const double inside = log_constant_ - logarithm - logarithm * logarithm / (2 * sigma_ * sigma_);
        return value <= 0 ? -infinity : inside;
    }
    double slope(double value) const override { return -(1 + std::log(value) / (sigma_ * sigma_)) / value; }
    bool shape_slopes(std::size_t, std::span<const double> values, std::span<double> out) const override {
        const auto in_sigma = [this](double value) {
            const double noise = std::log(value) / sigma_;
            return (noise * noise - 1) / sigma_;
        };
        fill_in_lanes(out, in_sigma, values);
        return true;
    }
    double log_cdf(double value) const override { return log_normal_cdf(to_normal(value)); }
    double log_survival(double value) const override { return log_normal_cdf(-to_normal(value)); }

    double from_normal(double noise) const override { return first_from_normals(*this, noise); }
    void from_normals(std::span<const double> noise, std::span<double> out) const override {
        const double most = std::log(greatest_magnitude);
        fill_in_lanes(
            out, [this, most](double entry) { return std::exp(std::clamp(sigma_ * entry, -most, most)); },
            noise);
    }
    double to_normal(double value) const override {
        return value <= 0 ? -infinity : std::log(value) / sigma_;
    }
    bool has_quick_map() const override { return true; }

private:
    double sigma_;
    double log_constant_;
};

class Beta final : public VectorLaw<Beta, LogTailLaw> {
public:
    Beta(double first, double second)
        : first_(first), second_(second), log_constant_(-log_beta_function(first, second)) {}

    double draw(Random& random) const override {
        const double log_first = random.log_gamma(first_);
        const double share = 1 / (1 + std::exp(random.log_gamma(second_) - log_first));
        return std::clamp(share, Limits::min(), std::nextafter(1.0, 0.0));
    }
    double log_density(double value) const override {
        const double inside = log_constant_ + log_power(std::log(value), first_ - 1) +
                              log_power(std::log1p(-value), second_ - 1);
        return value < 0 || value > 1 ? -infinity : inside;
    }
    double slope(double value) const override {
        return log_power_slope(value, first_ - 1) - log_power_slope(1 - value, second_ - 1);
    }
    bool shape_slopes(std::size_t shape, std::span<const double> values,
                      std::span<double> out) const override {
        const double mean = digamma(shape == 0 ? first_ : second_) - digamma(first_ + second_);
        fill_in_lanes(
            out, [shape, mean](double value) { return std::log(shape == 0 ? value : 1 - value) - mean; },
            values);
        return true;
    }
    double log_cdf(double value) const override { return log_beta_cdf(first_, second_, value); }
    double log_survival(double value) const override { return log_beta_survival(first_, second_, value); }
    Support support() const override { return {0, 1}; }

    double from_normal(double noise) const override {
        if (has_quick_map())
            return first_from_normals(*this, noise);
        const double log_odds = std::log(first_ / second_) + noise * std::sqrt(1 / first_ + 1 / second_);
        return solve_for_noise(*this, noise, 1 / (1 + std::exp(-log_odds)));
    }
    void from_normals(std::span<const double> noise, std::span<double> out) const override {
        const auto uniform = [](double entry) {
            return std::clamp(std::erfc(entry * (-1 / std::numbers::sqrt2)) / 2, least_magnitude,
                              1 - 0x1p-53);
        };
        if (has_quick_map())
            fill_in_lanes(out, uniform, noise);
        else
            StandardLaw::from_normals(noise, out);
    }
    bool has_quick_map() const override { return first_ == 1 && second_ == 1; }

private:
    double first_;
    double second_;
    double log_constant_;
};

} // namespace

extern std::vector<LawFamily> positive_laws() {
    return {
        {.name = "gamma",
         .scale = "rate",
         .scale_is = LawFamily::ScaleIs::reciprocal,
         .shapes = {"shape"},
         .standard = of_positive_shapes<[](Shapes s) -> LawRef { return std::make_shared<Gamma>(s[0]); }>},
        {.name = "exponential",
         .scale = "rate",
         .scale_is = LawFamily::ScaleIs::reciprocal,
         .standard = [](Shapes) -> LawRef { return std::make_shared<Gamma>(1.0); }},
        {.name = "inverse_gamma",
         .scale = "scale",
         .shapes = {"shape"},
         .standard =
             of_positive_shapes<[](Shapes s) -> LawRef { return std::make_shared<InverseGamma>(s[0]); }>},
        {.name = "lognormal",
         .scale = "mu",
         .scale_is = LawFamily::ScaleIs::exponential,
         .shapes = {"sigma"},
         .standard =
             of_positive_shapes<[](Shapes s) -> LawRef { return std::make_shared<Lognormal>(s[0]); }>},
        {.name = "beta",
         .shapes = {"a", "b"},
         .standard =
             of_positive_shapes<[](Shapes s) -> LawRef { return std::make_shared<Beta>(s[0], s[1]); }>},
        {.name = "uniform",
         .location = "lower",
         .scale = "upper",
         .scale_is = LawFamily::ScaleIs::less_location,
         .standard = [](Shapes) -> LawRef { return std::make_shared<Beta>(1.0, 1.0); }},
    };
}

} // namespace bip
