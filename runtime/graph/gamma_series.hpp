// log Γ and its derivative, by Stirling's series and without branches, so that loops of them take vector
// instructions. An argument under 8 is first raised by 8. The error is about 10⁻¹⁴, or a rounding if greater.
#pragma once

#include "runtime/operators/vector_math.hpp"

#include <numbers>

namespace bip {

// x (x + 1) … (x + 7), which is a polynomial in x (x + 7), and its derivative.
struct RisingProduct {
    double value;
    double slope;

    [[gnu::always_inline]] explicit RisingProduct(double x) {
        const double y = x * (x + 7);
        value = y * (720 + y * (252 + y * (28 + y)));
        slope = (2 * x + 7) * (720 + y * (504 + y * (84 + 4 * y)));
    }
};

// +∞ unless x > 0.
[[gnu::always_inline]] inline double log_gamma_by_series(double x) {
    const bool is_small = x < 8;
    const double z = is_small ? std::abs(x) + 8 : x;
    const double r = 1 / (z * z);
    const double series =
        1. / 12 -
        r * (1. / 360 - r * (1. / 1260 - r * (1. / 1680 - r * (1. / 1188 - r * (691. / 360360 - r / 156)))));
    const double value = (z - 0.5) * (std::log(z) - 1) + (std::log(2 * std::numbers::pi) - 1) / 2 +
                         series / z - std::log(is_small ? RisingProduct(std::abs(x)).value : 1);
    return x <= 0 ? HUGE_VAL : value;
}

// For x > 0.
[[gnu::always_inline]] inline double digamma_by_series(double x) {
    const bool is_small = x < 8;
    const double z = is_small ? std::abs(x) + 8 : x;
    const double r = 1 / (z * z);
    const double series =
        1. / 12 -
        r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r * (1. / 132 - r * (691. / 32760 - r / 12)))));
    const RisingProduct product(x);
    return std::log(z) - 0.5 / z - r * series - (is_small ? product.slope / product.value : 0);
}

} // namespace bip
