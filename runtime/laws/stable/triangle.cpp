#include "runtime/laws/stable/triangle.hpp"

#include "runtime/laws/standard.hpp"
#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <numbers>

namespace bip::stable {
namespace {

using std::numbers::pi;

// Every angle is a sum of positive terms, and its sine is that of the other two together if they are less.
[[gnu::always_inline]] inline double bend_of(double alpha, double excess, double cosine, double least_corner,
                                             double before, double after) {
    const double first = alpha * (excess < 0 ? before : after);
    const double second = excess < 0 ? after : before;
    const double third = least_corner + std::abs(excess) * before;
    const double first_sine = std::sin(std::min(first, second + third));
    const double second_sine = std::sin(std::min(second, first + third));
    const double third_sine = std::sin(std::min(third, first + second));
    const double gap = 2 * std::sin(third / 2) * std::sin((second - first) / 2); // sin B − sin A
    const double log_ratio = std::log1p(std::abs(gap) / std::min(first_sine, second_sine));
    return alpha / excess * std::copysign(log_ratio, gap) + std::log(third_sine / second_sine / cosine);
}

} // namespace

// The formulas are continuous in α and lose no digits, so α = 1 is taken as 1 − 2⁻¹⁰⁰.
Triangle::Triangle(double alpha, double beta) : alpha_(alpha), excess_(alpha == 1 ? -0x1p-100 : alpha - 1) {
    const double sign = excess_ < 0 ? 1 : -1;
    const double cosine = std::sin(pi / 2 * std::abs(excess_)); // of πα / 2, times that sign
    const double sine = std::sin(pi / 2 * std::min(alpha, 2 - alpha));
    const double radius = std::hypot(cosine, beta * sine);
    cosine_ = cosine / radius;
    sine_ = sign * beta * sine / radius;
    sine_deficit_ = sine_ > 0 ? cosine_ * cosine_ / (1 + sine_) : 1 - sine_;

    // The angles πα / 2 ± φ, and π − αL, as arguments of products of complex numbers.
    const auto along = [&](double skew) { return sign * (cosine * cosine - skew * sine * sine); };
    const auto across = [&](double skew) { return sine * cosine * (1 + skew); };
    length_ = std::atan2(across(beta), along(beta)) / alpha;
    length_below_ = std::atan2(across(-beta), along(-beta)) / alpha;
    least_corner_ = excess_ < 0 ? length_below_ : std::atan2(across(beta), -along(beta));
}

double Triangle::height(double offset) const {
    return offset * cosine_ + (is_centred_on_pivot() ? 0 : sine_);
}

Triangle::Level Triangle::level(double offset, double least) const {
    const double y = std::max(height(offset), least);
    const bool is_near_one = !is_centred_on_pivot() && std::abs(y - 1) < 0.5;
    const double log_height = is_near_one ? std::log1p(offset * cosine_ - sine_deficit_) : std::log(y);
    return {alpha_ / excess_ * log_height, std::log(alpha_ * cosine_ / std::abs(excess_)) - log_height};
}

double Triangle::offset_at(double level) const {
    const double log_height = level * excess_ / alpha_;
    if (is_centred_on_pivot())
        return positive_exp(log_height - std::log(cosine_));
    return (std::expm1(log_height) + sine_deficit_) / cosine_;
}

double Triangle::bend(double before, double after) const {
    return bend_of(alpha_, excess_, cosine_, least_corner_, before, after);
}

void Triangle::bends(std::span<const double> before, std::span<const double> after,
                     std::span<double> out) const {
    const double alpha = alpha_;
    const double excess = excess_;
    const double cosine = cosine_;
    const double least_corner = least_corner_;
#pragma omp simd
    for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = bend_of(alpha, excess, cosine, least_corner, before[i], after[i]);
}

} // namespace bip::stable
