#include "runtime/studies/mode/penalty.hpp"

#include <algorithm>
#include <cmath>

namespace bip::studies {
namespace {

// One-sided slopes are taken this far from a kink or a bound.
constexpr double beside = 1e-12;
constexpr double tiny = 1e-300;

} // namespace

std::optional<double> pole_of(const StandardLaw& law) {
    for (const double place : {0.0, law.support().lower, law.support().upper})
        if (std::isfinite(place) && law.log_density(place) == INFINITY)
            return place;
    return std::nullopt;
}

Penalty::Penalty(LawRef law, double epsilon)
    : law_(std::move(law)), support_(law_->support()), pole_(pole_of(*law_)) {
    if (pole_ == 0.0 && epsilon > 0 && support_.upper > 0) {
        const auto order_at = [&](double at) { return -at * law_->slope(at); };
        const bool is_power = std::abs(order_at(tiny) / order_at(std::sqrt(tiny)) - 1) < 0.1;
        order_ = is_power ? order_at(tiny) : 0;
        epsilon_ = epsilon;
        pole_.reset();
    }
    constexpr double least_kink = 1e-7;
    has_kink_ = support_.lower <= 0 && support_.upper > 0 && plain_slope(beside) > least_kink &&
                (support_.lower == 0 || plain_slope(-beside) < -least_kink);
    is_convex_ = !pole_ && !is_regularised();
    double before = -HUGE_VAL;
    for (int node = -20; node < 20 && is_convex_; ++node) {
        const double here = plain_slope(law_->from_normal((node + 0.5) / 4));
        is_convex_ = here >= before - 1e-9 * std::abs(before);
        before = here;
    }
    softens_ = !is_convex_ && !pole_ && (has_kink_ || law_->is_scale_mixture());
}

double Penalty::plain_value(double at) const {
    if (!is_regularised())
        return -law_->log_density(at);
    const double distance = std::max(std::abs(at), tiny);
    const double side = at < 0 ? -1 : 1;
    if (order_ == 0)
        return -law_->log_density(side * std::min(epsilon_ + distance, support_.upper));
    return -law_->log_density(side * distance) +
           order_ * (std::log(epsilon_ + distance) - std::log(distance));
}

double Penalty::plain_slope(double at) const {
    if (at <= support_.lower)
        at = support_.lower + beside * std::max(1.0, std::abs(support_.lower));
    else if (at >= support_.upper)
        at = support_.upper - beside * std::max(1.0, std::abs(support_.upper));
    if (!is_regularised())
        return -law_->slope(at);
    const double from_pole = at + std::copysign(epsilon_, at);
    return order_ == 0 ? -law_->slope(from_pole) : order_ / from_pole - (law_->slope(at) + order_ / at);
}

double Penalty::moved(double at, double softening) const {
    return softens_ ? std::clamp(at < 0 ? at - softening : at + softening, support_.lower, support_.upper)
                    : at;
}

double Penalty::value(double at, double softening) const {
    return plain_value(moved(at, softening));
}

double Penalty::slope(double at, double softening) const {
    if (!has_kink_ && !softens_)
        return plain_slope(at);
    const double place = moved(at, softening);
    if (pole_ || std::abs(place) > beside)
        return at == 0 ? 0 : plain_slope(place);
    return at == 0 || !has_kink_ ? 0 : plain_slope(std::copysign(beside, at));
}

double Penalty::kink(double softening) const {
    if (softens_ && softening > 0)
        return std::max(plain_slope(moved(0, softening)), 0.0);
    return has_kink_ ? plain_slope(beside) : 0;
}

bool Penalty::has_wall() const {
    const auto is_wall = [&](double bound) { return std::isfinite(bound) && plain_value(bound) < INFINITY; };
    return is_wall(support_.lower) || is_wall(support_.upper);
}

} // namespace bip::studies
