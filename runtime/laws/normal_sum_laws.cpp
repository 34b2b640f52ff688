// Sums of standard normals: of two, and of a Poisson number. Their variances are whole numbers.
#include "runtime/laws/families.hpp"
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/normal_sums.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/symmetric.hpp"
#include "runtime/operators/not_finite.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

using std::numbers::ln2;
using std::numbers::sqrt2;

double log_normal_density(double value, double variance) {
    return -(value * value / variance + std::log(variance)) / 2 - log_root_two_pi;
}

class DoubleMixing final : public MixingLaw {
public:
    double draw(Random&) const override { return 2; }
    double draw_given(double, Random&) const override { return 2; }
    double log_density(double variance) const override { return variance == 2 ? 0 : -infinity; }
    std::vector<Atom> atoms() const override { return {{.variance = 2}}; }
};

class DoubleNormal final : public ExactMixture<DoubleMixing> {
public:
    double log_density(double value) const override { return log_normal_density(value, 2); }
    double slope(double value) const override { return -value / 2; }
    double from_normal(double noise) const override { return sqrt2 * noise; }
    double to_normal(double value) const override { return value / sqrt2; }
    bool has_quick_map() const override { return true; }
    std::optional<double> stability() const override { return 2; }

private:
    double log_tail(double distance) const override { return log_normal_cdf(-distance / sqrt2); }
};

// The greatest of some terms over the counts from 1, whose logarithms are concave in the count.
struct Peak {
    double count = 1;
    double log_term = 0;
    double spread = 0; // in counts, of the terms P(count) · N(value; 0, count)

    Peak(const auto& log_term_of, double value) {
        const auto rises = [&](double at) {
            return log_term_of(at + std::ceil(1e-9 * at)) > log_term_of(at);
        };
        double low = 0;
        for (; rises(count); count *= 2)
            low = count;
        while (count - low > std::ceil(1e-9 * count)) {
            const double middle = std::floor((low + count) / 2);
            (rises(middle) ? low : count) = middle;
        }
        log_term = log_term_of(count);
        spread = std::sqrt(count / (1 + std::pow(value / count, 2)));
    }
};

// Where the terms vary slowly, every few of them give the sum to rounding.
double log_sum(const auto& log_term_of, double value) {
    const Peak peak(log_term_of, value);
    if (!(peak.log_term > -1e13))
        return peak.log_term;
    const double stride = std::max(std::floor(peak.spread / 4), 1.0);
    double sum = 1;
    for (const double step : {-stride, stride}) {
        double term = 1;
        for (int i = 1; peak.count + i * step >= 1 && term > 1e-17; ++i)
            sum += term = std::exp(log_term_of(peak.count + i * step) - peak.log_term);
    }
    return peak.log_term + std::log(sum * stride);
}

class PoissonMixing final : public MixingLaw {
public:
    explicit PoissonMixing(double rate) : rate_(rate), counts_(poisson_law(rate)) {}

    double draw(Random& random) const override { return counts_->draw(random); }
    double log_density(double variance) const override { return counts_->log_density(variance); }
    double log_joint(double value, double count) const {
        return log_density(count) + log_normal_density(value, count);
    }

    // By rejection, under a bound that is flat near the peak and geometric beyond.
    double draw_given(double value, Random& random) const override {
        if (value == 0 || rate_ == 0)
            return 0;
        const auto log_term = [&](double count) { return count < 1 ? -infinity : log_joint(value, count); };
        const Peak peak(log_term, value);
        const double reach = std::ceil(peak.spread);
        const double drop =
            peak.log_term - std::max(log_term(peak.count - reach), log_term(peak.count + reach));
        if (!(peak.log_term > -1e13))
            return peak.count;
        const double decay = std::max(drop, 0.01) / reach;
        const double tail = std::exp(-decay * reach) / -std::expm1(-decay);
        while (true) {
            const double place = random.uniform() * (reach - 0.5 + tail);
            const bool is_far = place > reach - 0.5;
            const double distance =
                is_far ? reach + std::floor(random.exponential() / decay) : std::round(place);
            const double count = peak.count + ((random.bits() & 1U) != 0 ? distance : -distance);
            if (log_term(count) - peak.log_term + (is_far ? decay * distance : 0) > -random.exponential())
                return count;
        }
    }

    // One count stands for its neighbours where no value of ξ could tell them apart, or they are out of
    // reach.
    std::vector<Atom> atoms() const override {
        std::vector<Atom> all{{0, -rate_}};
        const auto stride_at = [&](double count) {
            const double spread = std::sqrt(count / (1 + 2 * std::max(std::log(count / rate_), 0.0)));
            return std::floor(
                std::max({1.0, count < 40 ? 0 : spread, log_density(count) < -1000 ? count / 20 : 0}));
        };
        double before = 1;
        double count = std::max(std::floor(rate_ - 10 * std::sqrt(rate_)), 1.0);
        while (log_density(count) > -1e8) {
            const double after = stride_at(count);
            all.push_back({count, log_density(count) + std::log((before + after) / 2)});
            before = after;
            count += after;
        }
        return all;
    }

private:
    double rate_;
    LawRef counts_;
};

// The sum, given that it has at least one term.
class Slab final : public SymmetricLaw {
public:
    explicit Slab(double rate) : mixing_(rate), log_mass_(std::log(-std::expm1(-rate))) {}

    double draw(Random& random) const override { return from_normal(random.normal()); }
    double log_density(double value) const override {
        return log_sum([&](double count) { return mixing_.log_joint(value, count); }, value) - log_mass_;
    }
    double slope(double value) const override {
        const auto log_term = [&](double count) { return mixing_.log_joint(value, count) - std::log(count); };
        return -value * std::exp(log_sum(log_term, value) - log_mass_ - log_density(value));
    }

private:
    double log_tail(double distance) const override {
        const auto log_term = [&](double count) {
            return mixing_.log_density(count) + log_normal_cdf(-distance / std::sqrt(count));
        };
        return distance == 0 ? -ln2 : log_sum(log_term, distance) - log_mass_;
    }

    PoissonMixing mixing_;
    double log_mass_;
};

class PoissonNormal final : public LogTailLaw {
public:
    explicit PoissonNormal(double rate)
        : rate_(rate), log_slab_mass_(std::log(-std::expm1(-rate))), mixing_(rate),
          slab_(rate > 0 ? std::make_shared<Slab>(rate) : normal_law()), slab_map_(slab_) {}

    double draw(Random& random) const override {
        const double count = mixing_.draw(random);
        return count == 0 ? 0 : std::sqrt(count) * random.normal();
    }
    double log_density(double value) const override {
        return value == 0 ? -rate_ : log_slab_mass_ + slab_->log_density(value);
    }
    double slope(double value) const override { return slab_->slope(value); }

    double log_cdf(double value) const override {
        return value < 0 ? log_tail(value) : std::log1p(-std::exp(log_tail(value)));
    }
    double log_survival(double value) const override {
        return value < 0 ? std::log1p(-std::exp(log_tail(value))) : log_tail(value);
    }

    double from_normal(double noise) const override {
        const double log_slab_tail = log_normal_cdf(-std::abs(noise)) - log_slab_mass_;
        if (log_slab_tail >= -ln2)
            return 0;
        const double slab_noise = std::copysign(normal_quantile_of_log(log_slab_tail), noise);
        double value = 0;
        slab_map_.from_normals({&slab_noise, 1}, {&value, 1});
        return value;
    }
    void from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                            std::span<double> out) const override {
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = values[i] == 0 ? 0 : std::exp(log_normal_density(noise[i], 1) - log_density(values[i]));
    }
    double to_normal(double value) const override { return value == 0 ? 0 : StandardLaw::to_normal(value); }
    bool has_quick_map() const override { return true; }

    double mass_at_zero() const override { return std::exp(-rate_); }
    bool is_scale_mixture() const override { return true; }
    const MixingLaw* mixing() const override { return &mixing_; }

private:
    double log_tail(double value) const { return log_slab_mass_ + slab_->log_survival(std::abs(value)); }

    double rate_;
    double log_slab_mass_;
    PoissonMixing mixing_;
    LawRef slab_;
    MapTable slab_map_;
};

} // namespace

LawRef double_normal_law() {
    return std::make_shared<DoubleNormal>();
}

LawRef poisson_normal_law(double rate) {
    return rate >= 0 && rate <= 1e12 ? std::make_shared<PoissonNormal>(rate) : nullptr;
}

extern std::vector<LawFamily> normal_sum_laws() {
    return {
        {.name = "poisson_normal",
         .shapes = {"rate"},
         .standard = [](Shapes s) { return poisson_normal_law(s[0]); }},
    };
}

} // namespace bip
