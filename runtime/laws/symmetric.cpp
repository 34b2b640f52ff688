// The laws that are symmetric about 0, and the mixing laws of those that are scale mixtures of normals.
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

constexpr double infinity = std::numeric_limits<double>::infinity();

class SymmetricLaw : public StandardLaw {
public:
    double cdf(double value) const final { return survival(-value); }
    double survival(double value) const final { return value < 0 ? 1 - tail(-value) : tail(value); }

private:
    virtual double tail(double distance) const = 0; // P(ξ > distance), for distance ≥ 0
};

// A symmetric law that holds its own mixing law.
template <typename Mixing>
class ExactMixture : public SymmetricLaw {
public:
    explicit ExactMixture(Mixing mixing = {}) : mixing_(std::move(mixing)) {}

    double draw(Random& random) const override {
        const double variance = mixing_.draw(random);
        return std::sqrt(variance) * random.normal();
    }
    bool is_scale_mixture() const final { return true; }
    const MixingLaw* mixing() const final { return &mixing_; }

private:
    Mixing mixing_;
};

// V = 1. Its density is taken with respect to that atom.
class UnitMixing final : public MixingLaw {
public:
    double draw(Random&) const override { return 1; }
    double draw_given(double, Random&) const override { return 1; }
    double log_density(double variance) const override { return variance == 1 ? 0 : -infinity; }
};

class Normal final : public ExactMixture<UnitMixing> {
public:
    double log_density(double value) const override { return -value * value / 2 - log_root_two_pi; }
    bool is_normal() const override { return true; }
    std::optional<double> stability() const override { return 2; }

private:
    double tail(double distance) const override { return normal_cdf(-distance); }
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

class Laplace final : public ExactMixture<LaplaceMixing> {
public:
    explicit Laplace(double scale)
        : ExactMixture(LaplaceMixing(scale)), scale_(scale), log_constant_(-std::log(2 * scale)) {}

    double log_density(double value) const override { return log_constant_ - std::abs(value) / scale_; }

private:
    double tail(double distance) const override { return std::exp(-distance / scale_) / 2; }

    double scale_;
    double log_constant_;
};

// 1 / V is gamma with shape and rate ν / 2.
class StudentMixing final : public MixingLaw {
public:
    explicit StudentMixing(double degrees)
        : shape_(degrees / 2), log_constant_(shape_ * std::log(shape_) - log_gamma_function(shape_)) {}

    double draw(Random& random) const override { return shape_ / random.gamma(shape_); }

    double draw_given(double value, Random& random) const override {
        return (shape_ + value * value / 2) /
               (shape_ == 0.5 ? random.exponential() : random.gamma(shape_ + 0.5));
    }

    double log_density(double variance) const override {
        return variance <= 0 ? -infinity
                             : log_constant_ - (shape_ + 1) * std::log(variance) - shape_ / variance;
    }

    void draw_many(std::span<double> variances, Random& random) const override {
        random.fill_gamma(shape_, variances);
        for (double& variance : variances)
            variance = shape_ / variance;
    }

    void draw_many_given(std::span<const double> values, std::span<double> variances,
                         Random& random) const override {
        random.fill_gamma(shape_ + 0.5, variances);
        for (std::size_t i = 0; i < values.size(); ++i)
            variances[i] = (shape_ + values[i] * values[i] / 2) / variances[i];
    }

private:
    double shape_;
    double log_constant_;
};

class Student final : public ExactMixture<StudentMixing> {
public:
    explicit Student(double degrees)
        : ExactMixture(StudentMixing(degrees)), degrees_(degrees),
          log_constant_(-log_beta_function(degrees / 2, 0.5) - std::log(degrees) / 2) {}

    double log_density(double value) const override {
        return log_constant_ - (degrees_ + 1) / 2 * log_spread(value);
    }
    double density(double value) const override {
        return degrees_ == 1 ? 1 / (pi * (1 + value * value)) : StandardLaw::density(value);
    }
    double draw(Random& random) const override {
        if (degrees_ != 1)
            return ExactMixture::draw(random);
        const double numerator = random.normal();
        return numerator / random.normal();
    }
    // One logarithm serves many factors, unless their product overflows or each is too near 1.
    double log_density_sum(std::span<const double> values) const override {
        double sum = 0;
        for (std::size_t begin = 0; begin < values.size(); begin += 32) {
            const std::span part = values.subspan(begin, std::min(32UZ, values.size() - begin));
            double spread = 1;
            for (const double value : part)
                spread *= 1 + value * value * (1 / degrees_);
            sum += spread < infinity && degrees_ < 1e3 ? log_constant_ * static_cast<double>(part.size()) -
                                                             (degrees_ + 1) / 2 * std::log(spread)
                                                       : StandardLaw::log_density_sum(part);
        }
        return sum;
    }
    std::optional<double> stability() const override {
        return degrees_ == 1 ? std::optional(1.0) : std::nullopt;
    }

private:
    // log(1 + ξ² / ν), where the square may overflow.
    double log_spread(double value) const {
        return std::abs(value) < 1e100 ? std::log1p(value * value / degrees_)
                                       : 2 * std::log(std::abs(value)) - std::log(degrees_);
    }

    double tail(double distance) const override {
        if (distance > 1e100)
            return std::exp(log_constant_ - degrees_ / 2 * log_spread(distance)) / std::sqrt(degrees_);
        const double square = distance * distance;
        if (square < degrees_)
            return beta_survival(0.5, degrees_ / 2, square / (degrees_ + square)) / 2;
        return beta_cdf(degrees_ / 2, 0.5, degrees_ / (degrees_ + square)) / 2;
    }

    double degrees_;
    double log_constant_;
};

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
        const double log_constant = -log_root_two_pi - std::log(pi);
        if (distance > 1e100)
            return log_constant + ln2 - 2 * std::log(distance);
        if (distance < 1e-100)
            return log_constant + std::log(ln2 - std::numbers::egamma - 2 * std::log(distance));
        return log_constant + std::log(scaled_exponential_integral(distance * distance / 2));
    }

private:
    // The trapezoid rule in log √V, whose density is 1 / (π cosh), is exact to rounding at this step.
    double tail(double distance) const override {
        if (distance < 1e-20)
            return 0.5;
        if (!(distance < 1e9))
            return 2 / (pi * std::sqrt(2 * pi) * distance);
        constexpr double step = 0.125;
        const double first = std::log(distance) - 3;
        const int count = static_cast<int>((std::max(-first, 0.0) + 42) / step);
        double sum = 0;
        for (int node = 0; node < count; ++node) {
            const double deviation = std::exp(first + node * step);
            sum += normal_cdf(-distance / deviation) / (deviation + 1 / deviation);
        }
        return 2 / pi * step * sum;
    }
};

// |ξ / a|^p is gamma with shape q / p.
class Gpq final : public SymmetricLaw {
public:
    Gpq(double power, double order)
        : power_(power), order_(order), shape_(order / power),
          log_width_((log_gamma_function(shape_) - log_gamma_function((order + 2) / power)) / 2),
          log_constant_(std::log(power / 2) - order * log_width_ - log_gamma_function(shape_)) {}

    double draw(Random& random) const override {
        const double distance = positive_exp(log_width_ + random.log_gamma(shape_) / power_);
        return (random.bits() & 1U) != 0 ? distance : -distance;
    }

    double log_density(double value) const override {
        if (std::isinf(value))
            return -infinity;
        const double log_distance = std::log(std::abs(value));
        const double near_zero = order_ == 1 ? 0 : (order_ - 1) * log_distance;
        return log_constant_ + near_zero - std::exp(power_ * (log_distance - log_width_));
    }

    // The density is then completely monotone in ξ².
    bool is_scale_mixture() const override { return order_ <= 1 && power_ <= 2; }

private:
    double tail(double distance) const override {
        const double log_level = power_ * (std::log(distance) - log_width_);
        if (log_level < -700) // the level underflows, though its power may not
            return -std::expm1(shape_ * log_level - log_gamma_function(shape_ + 1)) / 2;
        return gamma_survival(shape_, std::exp(log_level)) / 2;
    }

    double power_;
    double order_;
    double shape_;
    double log_width_;
    double log_constant_;
};

} // namespace

LawRef normal_law() {
    return std::make_shared<Normal>();
}

LawRef laplace_law(double scale) {
    return std::make_shared<Laplace>(scale);
}

LawRef student_law(double degrees) {
    return std::make_shared<Student>(degrees);
}

LawRef horseshoe_law() {
    return std::make_shared<Horseshoe>();
}

LawRef gpq_law(double power, double order) {
    if (order == 1 && power == 2)
        return normal_law();
    if (order == 1 && power == 1)
        return laplace_law(1 / std::numbers::sqrt2);
    return std::make_shared<Gpq>(power, order);
}

} // namespace bip
