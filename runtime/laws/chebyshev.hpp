// Interpolation at Chebyshev's nodes, for the laws' tables.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace bip {

template <std::size_t size>
double chebyshev_node(std::size_t i) {
    return std::cos(std::numbers::pi * static_cast<double>(i) / (size - 1));
}

// Of the polynomial through these values at the nodes.
template <std::size_t size>
std::array<double, size> chebyshev_coefficients(const std::array<double, size>& values) {
    constexpr auto last = static_cast<double>(size - 1);
    const auto halved_at_ends = [](std::size_t i) { return i == 0 || i == size - 1 ? 0.5 : 1.0; };
    std::array<double, size> coefficients{};
    for (std::size_t degree = 0; degree < size; ++degree) {
        for (std::size_t i = 0; i < size; ++i)
            coefficients[degree] += halved_at_ends(i) * (values[i] - values[0]) *
                                    std::cos(std::numbers::pi * static_cast<double>(degree * i) / last);
        coefficients[degree] *= 2 * halved_at_ends(degree) / last;
    }
    coefficients[0] += values[0];
    return coefficients;
}

template <std::size_t size>
std::array<double, size> in_powers(const std::array<double, size>& coefficients) {
    std::array<double, size> powers{};
    std::array<double, size> before{0, 1}; // T₋₁ = T₁
    std::array<double, size> present{1};
    for (const double coefficient : coefficients) {
        for (std::size_t i = 0; i < size; ++i) {
            powers[i] += coefficient * present[i];
            before[i] = (i == 0 ? 0 : 2 * present[i - 1]) - before[i];
        }
        std::swap(before, present);
    }
    return powers;
}

// By Horner's rule on the even and the odd terms side by side. Their number must be even.
[[gnu::always_inline]] inline double polynomial(std::size_t terms, auto coefficient, double place) {
    const double square = place * place;
    double even = 0;
    double odd = 0;
#pragma GCC unroll 8
    for (std::size_t power = terms; power > 0; power -= 2) {
        even = even * square + coefficient(power - 2);
        odd = odd * square + coefficient(power - 1);
    }
    return even + place * odd;
}

// The derivative of that polynomial.
[[gnu::always_inline]] inline double polynomial_slope(std::size_t terms, auto coefficient, double place) {
    const auto derived = [&](std::size_t power) {
        return power + 1 < terms ? static_cast<double>(power + 1) * coefficient(power + 1) : 0;
    };
    return polynomial(terms, derived, place);
}

} // namespace bip
