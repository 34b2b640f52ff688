// The laws of positive values.
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"

#include <algorithm>
#include <cmath>

namespace bip {
namespace {

using Limits = std::numeric_limits<double>;

// log(base^exponent) from log(base), with 0^0 = 1.
double log_power(double log_base, double exponent) {
    return exponent == 0 ? 0 : exponent * log_base;
}

class HalfLineLaw : public StandardLaw {
public:
    Support support() const final { return {.lower = 0}; }
};

class Gamma final : public HalfLineLaw {
public:
    explicit Gamma(double shape) : shape_(shape), log_constant_(-log_gamma_function(shape)) {}

    double draw(Random& random) const override { return positive_exp(random.log_gamma(shape_)); }
    double log_density(double value) const override {
        if (value < 0 || std::isinf(value))
            return -Limits::infinity();
        return log_constant_ + log_power(std::log(value), shape_ - 1) - value;
    }
    double cdf(double value) const override { return gamma_cdf(shape_, value); }
    double survival(double value) const override { return gamma_survival(shape_, value); }

private:
    double shape_;
    double log_constant_;
};

class InverseGamma final : public HalfLineLaw {
public:
    explicit InverseGamma(double shape) : shape_(shape), log_constant_(-log_gamma_function(shape)) {}

    double draw(Random& random) const override { return positive_exp(-random.log_gamma(shape_)); }
    double log_density(double value) const override {
        return value <= 0 ? -Limits::infinity() : log_constant_ - (shape_ + 1) * std::log(value) - 1 / value;
    }
    double cdf(double value) const override { return value <= 0 ? 0 : gamma_survival(shape_, 1 / value); }
    double survival(double value) const override { return value <= 0 ? 1 : gamma_cdf(shape_, 1 / value); }

private:
    double shape_;
    double log_constant_;
};

class Lognormal final : public HalfLineLaw {
public:
    explicit Lognormal(double sigma) : sigma_(sigma), log_constant_(-std::log(sigma) - log_root_two_pi) {}

    double draw(Random& random) const override { return positive_exp(sigma_ * random.normal()); }
    double log_density(double value) const override {
        if (value <= 0)
            return -Limits::infinity();
        const double logarithm = std::log(value);
        return log_constant_ - logarithm - logarithm * logarithm / (2 * sigma_ * sigma_);
    }
    double cdf(double value) const override { return value <= 0 ? 0 : normal_cdf(std::log(value) / sigma_); }
    double survival(double value) const override {
        return value <= 0 ? 1 : normal_cdf(-std::log(value) / sigma_);
    }

private:
    double sigma_;
    double log_constant_;
};

class Beta final : public StandardLaw {
public:
    Beta(double first, double second)
        : first_(first), second_(second), log_constant_(-log_beta_function(first, second)) {}

    double draw(Random& random) const override {
        const double log_first = random.log_gamma(first_);
        const double share = 1 / (1 + std::exp(random.log_gamma(second_) - log_first));
        return std::clamp(share, Limits::min(), std::nextafter(1.0, 0.0));
    }
    double log_density(double value) const override {
        if (value < 0 || value > 1)
            return -Limits::infinity();
        return log_constant_ + log_power(std::log(value), first_ - 1) +
               log_power(std::log1p(-value), second_ - 1);
    }
    double cdf(double value) const override { return beta_cdf(first_, second_, value); }
    double survival(double value) const override { return beta_survival(first_, second_, value); }
    Support support() const override { return {0, 1}; }

private:
    double first_;
    double second_;
    double log_constant_;
};

} // namespace

double positive_exp(double logarithm) {
    return std::clamp(std::exp(logarithm), Limits::min(), Limits::max());
}

LawRef gamma_law(double shape) {
    return std::make_shared<Gamma>(shape);
}

LawRef inverse_gamma_law(double shape) {
    return std::make_shared<InverseGamma>(shape);
}

LawRef lognormal_law(double sigma) {
    return std::make_shared<Lognormal>(sigma);
}

LawRef beta_law(double first, double second) {
    return std::make_shared<Beta>(first, second);
}

} // namespace bip
