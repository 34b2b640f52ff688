// Student's laws, Cauchy's among them, and their mixing laws.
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
using std::numbers::pi;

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

class Student final : public VectorLaw<Student, ExactMixture<StudentMixing>> {
public:
    explicit Student(double degrees)
        : VectorLaw(StudentMixing(degrees)), degrees_(degrees), inverse_width_(1 / std::sqrt(degrees)),
          log_constant_(-log_beta_function(degrees / 2, 0.5) - std::log(degrees) / 2) {}

    double log_density(double value) const override {
        return log_constant_ - (degrees_ + 1) / 2 * log_spread(value);
    }
    double slope(double value) const override { return -(degrees_ + 1) / (value + degrees_ / value); }
    bool shape_slopes(std::size_t, std::span<const double> values, std::span<double> out) const override {
        const double of_constant = log_rising_ratio_slope(degrees_ / 2, 0.5);
        const auto in_degrees = [&](double value) {
            const double share = 1 / (1 + degrees_ / (value * value));
            return (of_constant - log_spread(value) + (1 + 1 / degrees_) * share) / 2;
        };
        fill_in_lanes(out, in_degrees, values);
        return true;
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

    // The guess is Wallace's.
    double from_normal(double noise) const override {
        if (has_quick_map())
            return first_from_normals(*this, noise);
        const double corrected = noise * (8 * degrees_ + 3) / (8 * degrees_ + 1);
        return solve_for_noise(*this, noise,
                               std::sqrt(degrees_ * std::expm1(corrected * corrected / degrees_)));
    }
    void from_normals(std::span<const double> noise, std::span<double> out) const override {
        const auto cotangent = [](double entry) {
            const double angle = pi / 2 * std::erfc(std::abs(entry) * (1 / std::numbers::sqrt2));
            return std::copysign(std::min(std::cos(angle) / std::sin(angle), greatest_magnitude), entry);
        };
        if (has_quick_map())
            fill_in_lanes(out, cotangent, noise);
        else
            StandardLaw::from_normals(noise, out);
    }
    void from_normal_slopes(std::span<const double> noise, std::span<const double> values,
                            std::span<double> out) const override {
        const auto of_cauchy = [](double entry, double value) {
            const double weight = pi * std::exp(-entry * entry / 2 - log_root_two_pi);
            return std::abs(value) < greatest_magnitude ? weight + (weight * value) * value : 0;
        };
        if (has_quick_map())
            fill_in_lanes(out, of_cauchy, noise, values);
        else
            StandardLaw::from_normal_slopes(noise, values, out);
    }
    bool has_quick_map() const override { return degrees_ == 1; }

private:
    // log(1 + ξ² / ν), where the square may overflow.
    double log_spread(double value) const {
        const double ratio = std::abs(value) * inverse_width_;
        const bool is_huge = ratio > 1e100;
        return (is_huge ? 2 : 1) * std::log1p(ratio * (is_huge ? 1 : ratio));
    }

    double log_tail(double distance) const override {
        if (degrees_ == 1)
            return std::log(std::atan2(1, distance) / pi);
        if (distance > 1e100)
            return log_constant_ - degrees_ / 2 * log_spread(distance) + std::log(inverse_width_);
        const double square = distance * distance;
        if (square < degrees_)
            return log_beta_survival(0.5, degrees_ / 2, square / (degrees_ + square)) - ln2;
        return log_beta_cdf(degrees_ / 2, 0.5, degrees_ / (degrees_ + square)) - ln2;
    }

    double degrees_;
    double inverse_width_; // 1 / √ν
    double log_constant_;
};

} // namespace

LawRef student_law(double degrees) {
    return std::make_shared<Student>(degrees);
}

extern std::vector<LawFamily> student_laws() {
    return {
        {.name = "student_t",
         .location = "location",
         .scale = "scale",
         .shapes = {"nu"},
         .standard = of_positive_shapes<[](Shapes s) { return student_law(s[0]); }>},
        {.name = "cauchy",
         .location = "location",
         .scale = "scale",
         .standard = [](Shapes) { return student_law(1); }},
        {.name = "half_cauchy",
         .scale = "scale",
         .standard = [](Shapes) { return truncated_law(student_law(1), 0, HUGE_VAL); }},
    };
}

} // namespace bip
