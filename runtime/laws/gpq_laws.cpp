// Hosseini's G_{p,q} laws.
#include "runtime/laws/families.hpp"
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "runtime/laws/symmetric.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numbers>

namespace bip {
namespace {

using std::numbers::ln2;

// |ξ / a|^p is gamma with shape q / p.
class Gpq final : public VectorLaw<Gpq, SymmetricLaw> {
public:
    Gpq(double power, double order)
        : power_(power), order_(order), shape_(order / power),
          log_width_((log_gamma_function(shape_) - log_gamma_function((order + 2) / power)) / 2),
          log_constant_(std::log(power / 2) - order * log_width_ - log_gamma_function(shape_)) {}

    double draw(Random& random) const override {
        const double distance = positive_exp(log_width_ + random.log_gamma(shape_) / power_);
        return (random.bits() & 1U) != 0 ? distance : -distance;
    }

    // A gamma draw of shape a is one of shape a + 1 times U^(1/a).
    void draw_many(std::span<double> values, Random& random) const override {
        const double boost = shape_ < 1 ? 1 / shape_ : 0;
        random.fill_gamma(shape_ < 1 ? shape_ + 1 : shape_, values);
        std::vector<double> uniforms(values.size());
        random.fill_uniform(uniforms);
        const auto value_of = [&](double level, double uniform) {
            const double either_way = 2 * uniform - 1; // never 0
            const double log_level = std::log(level) + boost * std::log(std::abs(either_way));
            return std::copysign(positive_exp(log_width_ + log_level / power_), either_way);
        };
        fill_in_lanes(values, value_of, values, std::span(uniforms));
    }

    double log_density(double value) const override {
        const double log_distance = std::log(std::abs(value));
        const double near_zero = order_ == 1 ? 0 : (order_ - 1) * log_distance;
        const double finite = log_constant_ + near_zero - level_at(log_distance);
        return std::abs(value) == infinity ? -infinity : finite;
    }
    double slope(double value) const override {
        const double away = (order_ - 1 - power_ * level_at(std::log(std::abs(value)))) / value;
        return value == 0 ? 0 : away;
    }

    double from_normal(double noise) const override {
        const double folded = -normal_quantile_of_log(log_normal_cdf(-std::abs(noise)) + ln2);
        const double log_level = log_gamma_guess(shape_, folded);
        return solve_for_noise(*this, noise, std::exp(log_width_ + log_level / power_));
    }

    // The density is then completely monotone in ξ².
    bool is_scale_mixture() const override { return order_ <= 1 && power_ <= 2; }

private:
    double level_at(double log_distance) const { return std::exp(power_ * (log_distance - log_width_)); }

    double log_tail(double distance) const override {
        const double log_level = power_ * (std::log(distance) - log_width_);
        if (log_level < -700) // the level underflows, though its power may not
            return std::log(-std::expm1(shape_ * log_level - log_gamma_function(shape_ + 1))) - ln2;
        return log_gamma_survival(shape_, std::exp(log_level)) - ln2;
    }

    double power_;
    double order_;
    double shape_;
    double log_width_;
    double log_constant_;
};

// ∝ |t|^(order − 1) · exp(−|t / a|^power), of variance 1
LawRef gpq_law(double power, double order) {
    if (order == 1 && power == 2)
        return normal_law();
    if (order == 1 && power == 1)
        return laplace_law(1 / std::numbers::sqrt2);
    return std::make_shared<Gpq>(power, order);
}

} // namespace

extern std::vector<LawFamily> gpq_laws() {
    return {
        {.name = "gpq",
         .shapes = {"p", "q"},
         .standard = of_positive_shapes<[](Shapes s) { return gpq_law(s[0], s[1]); }>},
        {.name = "lp",
         .shapes = {"p"},
         .standard = of_positive_shapes<[](Shapes s) { return gpq_law(s[0], 1); }>},
        {.name = "wp",
         .shapes = {"p"},
         .standard = of_positive_shapes<[](Shapes s) { return gpq_law(s[0], s[0]); }>},
    };
}

} // namespace bip
