// The stable law against closed forms, Fourier inversion, its series and its draws; and the spike and slab.
#include "runtime/laws/normal_sums.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/stable/stable.hpp"
#include "runtime/operators/gauss_rule.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <thread>

namespace bip {
namespace {

using std::numbers::pi;

constexpr double unbounded = std::numeric_limits<double>::infinity();

Approx near(double value, double tolerance = 1e-8) {
    return Approx(value).epsilon(tolerance).margin(0);
}

// Of logarithms: the error is absolute up to 1, and relative beyond.
Approx near_log(double value, double tolerance = 1e-8) {
    return Approx(value).epsilon(tolerance).margin(tolerance);
}

double gauss_sum(const auto& function, double low, double high) {
    const GaussRule& rule = gauss_rule(16);
    double sum = 0;
    for (std::size_t i = 0; i < rule.nodes.size(); ++i)
        sum += rule.weights[i] * function(low + (high - low) * rule.nodes[i]);
    return sum * (high - low);
}

// The density and the cdf, from the characteristic function.
std::pair<double, double> inverted(double alpha, double beta, double value) {
    const auto phase = [&](double t) {
        const double bend = alpha == 1
                                ? 2 / pi * std::log(t)
                                : std::expm1((alpha - 1) * std::log(t)) / std::tan(pi / 2 * (alpha - 1));
        return t * (value + beta * bend);
    };
    const auto size = [&](double t) { return std::exp(-std::pow(t, alpha)) / pi; };
    std::pair sums{0.0, 0.5};
    double low = 1e-20;
    while (size(low) > 1e-14) {
        const double high = std::min(4 * low, low + 1);
        sums.first += gauss_sum([&](double t) { return size(t) * std::cos(phase(t)); }, low, high);
        sums.second += gauss_sum([&](double t) { return size(t) * std::sin(phase(t)) / t; }, low, high);
        low = high;
    }
    return sums;
}

// Bergström's series, which converges for α < 1 and is asymptotic for α > 1.
double series_density(double alpha, double beta, double value) {
    const double skew = beta * std::tan(pi * alpha / 2);
    const double power = std::hypot(1, skew) * std::pow(value + skew, -alpha);
    double sum = 0;
    for (int k = 1; k <= (alpha < 1 ? 60 : 8); ++k)
        sum -= std::pow(-power, k) * std::exp(log_gamma_function(alpha * k + 1) - log_gamma_function(k + 1)) *
               std::sin(k * (pi * alpha / 2 + std::atan(skew)));
    return sum / (pi * (value + skew));
}

// Kolmogorov's statistic, at 200 of the draws. It exceeds 2.5 with probability under 1e-5.
double ks_distance(const auto& cdf, const auto& draw) {
    std::vector<double> draws(20'000);
    std::ranges::generate(draws, draw);
    std::ranges::sort(draws);
    const auto count = static_cast<double>(draws.size());
    double worst = 0;
    for (std::size_t i = 0; i < draws.size(); i += 100) {
        const auto up_to = static_cast<double>(std::ranges::upper_bound(draws, draws[i]) - draws.begin());
        worst = std::max(worst, std::abs(cdf(draws[i]) - up_to / count));
    }
    return worst * std::sqrt(count);
}

// The distance of V given ξ from its law, which is found by summing over these variances.
double distance_of_conditional(const StandardLaw& law, double value, std::span<const double> variances,
                               std::span<const double> masses, Random& random) {
    std::vector<double> cumulative;
    cumulative.reserve(masses.size());
    double sum = 0;
    for (std::size_t i = 0; i < masses.size(); ++i)
        cumulative.push_back(sum += masses[i] * std::exp(-value * value / (2 * variances[i])) /
                                    std::sqrt(2 * pi * variances[i]));
    CHECK(sum == near(law.density(value), 1e-4));
    const auto cdf = [&](double variance) {
        const auto next = std::ranges::upper_bound(variances, variance) - variances.begin();
        return next == 0 ? 0 : cumulative[static_cast<std::size_t>(next - 1)] / sum;
    };
    return ks_distance(cdf, [&] { return law.mixing()->draw_given(value, random); });
}

TEST_CASE("the stable law refuses shapes out of range") {
    for (const auto& [alpha, beta] : {std::pair{0.0, 0.0}, {2.01, 0}, {1, 1.01}, {NAN, 0}, {1, NAN}})
        CHECK(stable_law(alpha, beta) == nullptr);
}

TEST_CASE("the stable law tends to the normal and to Cauchy's") {
    const double value = GENERATE(-5.0, -0.015, 0.0, 1.0, 3.0);
    for (const double alpha : {2.0, 2 - 1e-13}) {
        const LawRef law = stable_law(alpha, 0.7);
        CHECK(law->density(value) == near(std::exp(-value * value / 4) / std::sqrt(4 * pi)));
        CHECK(law->cdf(value) == near(normal_cdf(value / std::numbers::sqrt2)));
    }
    for (const auto& [alpha, beta] : {std::pair{1.0, 0.0}, {1 - 1e-11, 0}, {1 + 1e-11, 1e-11}, {1, -1e-11}})
        for (const double far : {value, 1e9 * value}) {
            CHECK(stable_law(alpha, beta)->density(far) == near(1 / (pi * (1 + far * far))));
            CHECK(stable_law(alpha, beta)->survival(far) == near(std::atan2(1, far) / pi));
        }
}

TEST_CASE("the stable law with α = 1/2 and β = ±1 is Lévy's, in its light tail too") {
    const double sign = GENERATE(-1.0, 1.0);
    const LawRef law = stable_law(0.5, sign);
    const auto inner = [&](double at) { return sign > 0 ? law->log_cdf(at) : law->log_survival(-at); };
    const auto outer = [&](double at) { return sign > 0 ? law->survival(at) : law->cdf(-at); };
    for (const double distance : {2e-7, 1e-5, 1e-3, 0.1, 1.0, 30.0, 1e10, 1e40, 1e200}) {
        CAPTURE(distance);
        const double value = distance - 1;
        CHECK(law->log_density(sign * value) ==
              near_log(-0.5 / distance - 1.5 * std::log(distance) - std::log(2 * pi) / 2));
        CHECK(inner(value) == near_log(std::log(2) + log_normal_cdf(-1 / std::sqrt(distance))));
        CHECK(outer(value) == near(std::erf(1 / std::sqrt(2 * distance))));
        if (distance > 1e-6)
            CHECK(sign * law->slope(sign * value) == near((0.5 / distance - 1.5) / distance, 1e-6));
    }
    CHECK(law->log_density(-1.5 * sign) == -unbounded);
    CHECK(inner(-1.5) == -unbounded);
    CHECK((sign > 0 ? law->support().lower : -law->support().upper) == near(-1, 1e-15));
}

TEST_CASE("the stable law inverts its characteristic function") {
    const double alpha = GENERATE(0.7, 0.8, 0.999, 1 - 1e-8, 1.0, 1 + 1e-8, 1.01, 1.025, 1.5, 1.999);
    const double beta = GENERATE(-1.0, -0.3, 0.0, 1e-4, 0.999);
    const LawRef law = stable_law(alpha, beta);
    for (const double value : {-9.0, -1.3, -0.015, 0.0, 0.6, 4.0}) {
        CAPTURE(alpha, beta, value);
        const auto [density, cdf] = inverted(alpha, beta, value);
        CHECK(law->density(value) == near(density).margin(1e-10));
        CHECK(law->cdf(value) == near(cdf).margin(1e-10));
        CHECK(law->survival(value) == near(1 - cdf).margin(1e-10));
    }
}

TEST_CASE("the stable law's heavy tails follow its series") {
    const double alpha = GENERATE(0.05, 0.3, 0.9, 1.2, 1.9, 1.999);
    const double beta = GENERATE(-0.99, 0.0, 1.0);
    for (const double value : {200.0, 1e5, 1e12, 1e30, 1e90}) {
        CAPTURE(alpha, beta, value);
        CHECK(stable_law(alpha, beta)->density(value) == near(series_density(alpha, beta, value)));
        CHECK(stable_law(alpha, -beta)->density(-value) == near(series_density(alpha, beta, value)));
    }
}

TEST_CASE("the stable law's light tails have the right Laplace transform") {
    const double alpha = GENERATE(0.8, 1.0, 1.3, 1.9);
    const double rate = GENERATE(1.0, 20.0);
    const LawRef law = stable_law(alpha, 1);
    const double log_transform =
        alpha == 1 ? 2 / pi * rate * std::log(rate)
                   : rate * std::tan(pi * alpha / 2) - std::pow(rate, alpha) / std::cos(pi * alpha / 2);
    const auto term = [&](double value) {
        return std::exp(law->log_density(value) - rate * value - log_transform);
    };
    double sum = 0;
    for (int piece = -500; piece < 250; ++piece)
        sum += gauss_sum(term, 0.1 * piece, 0.1 * (piece + 1));
    CAPTURE(alpha, rate);
    CHECK(sum == near(1, 1e-7));
}

TEST_CASE("stable draws, slopes and maps from noise agree with the cdf and the density") {
    const double alpha = GENERATE(0.15, 0.6, 1 - 1e-8, 1.0, 1.5, 1.99, 2.0);
    const double beta = GENERATE(-1.0, 0.0, 0.5);
    CAPTURE(alpha, beta);
    const LawRef law = stable_law(alpha, beta);
    for (std::uint64_t seed = 1; seed <= 2; ++seed) {
        Random random(seed);
        CHECK(ks_distance([&](double at) { return law->cdf(at); }, [&] { return law->draw(random); }) < 2.5);
    }
    for (const double noise : {-7.0, -1.0, 0.8}) {
        const double value = law->from_normal(noise);
        CHECK(law->cdf(value) == near(normal_cdf(noise), 1e-7));
        const double step = 1e-4 * (law->from_normal(noise + 0.1) - value);
        CHECK(law->slope(value) ==
              near((law->log_density(value + step) - law->log_density(value - step)) / (2 * step), 1e-4));
    }
}

TEST_CASE("the stable law of S0 with α = 1.5 and β = 0.5 has mean 0.5") {
    const LawRef law = stable_law(1.5, 0.5);
    double mean = 0;
    for (int piece = -30; piece < 70; ++piece)
        mean += gauss_sum([&](double at) { return law->survival(at) - law->cdf(-at); }, std::ldexp(1, piece),
                          std::ldexp(2, piece));
    CHECK(mean == near(0.5));
}

TEST_CASE("a stable law's tables do not depend on who fills them, or in what order") {
    std::vector<double> values(300);
    Random random(1);
    std::ranges::generate(values, [&] { return std::sinh(4 * random.normal()); });
    const LawRef shared = stable_law(1.3, 0.9);
    std::vector results(3, values);
    {
        std::vector<std::jthread> threads;
        threads.reserve(results.size());
        for (auto& result : results)
            threads.emplace_back([&] { shared->log_densities(values, result); });
    }
    const LawRef own = stable_law(1.3, 0.9);
    for (const double value : values | std::views::reverse)
        own->log_density(value);
    std::vector<double> expected(values.size());
    own->log_densities(values, expected);
    for (const auto& result : results)
        CHECK(result == expected);
}

TEST_CASE("a symmetric stable law mixes normals, and its variance is drawn rightly given its value") {
    const double alpha = GENERATE(0.4, 1.2, 1.9);
    const LawRef law = stable_law(alpha, 0);
    Random random(1);
    CHECK(ks_distance([&](double at) { return law->cdf(at); },
                      [&] { return std::sqrt(law->mixing()->draw(random)) * random.normal(); }) < 2.5);
    std::vector<double> variances;
    std::vector<double> masses;
    for (int cell = -40'000; cell < 40'000; ++cell) {
        variances.push_back(std::exp(1e-3 * cell));
        masses.push_back(1e-3 * variances.back() * std::exp(law->mixing()->log_density(variances.back())));
    }
    for (const double value : {0.0, 1.5, -5.0, 1e3}) {
        CAPTURE(alpha, value);
        CHECK(distance_of_conditional(*law, value, variances, masses, random) < 2.5);
    }
}

TEST_CASE("a Poisson sum of normals has exact zeros, and the law of its mixture elsewhere") {
    const double rate = GENERATE(0.05, 2.0, 400.0);
    CAPTURE(rate);
    const LawRef law = poisson_normal_law(rate);
    Random random(1);
    const auto cdf = [&](double at) { return law->cdf(at); };
    CHECK(ks_distance(cdf, [&] { return law->draw(random); }) < 2.5);
    CHECK(law->mass_at_zero() == near(std::exp(-rate)));
    CHECK(law->mixing()->draw_given(0, random) == 0);

    const double edge = -normal_quantile((1 - std::exp(-rate)) / 2);
    CHECK(law->from_normal(-0.999 * edge) == 0);
    for (const double noise : {edge + 0.001, 3.0, 12.0})
        CHECK(law->survival(law->from_normal(noise)) == near(normal_cdf(-noise), 1e-7));

    std::vector<double> counts;
    std::vector<double> masses;
    for (int count = 1; count < 800; ++count) {
        counts.push_back(count);
        masses.push_back(std::exp(count * std::log(rate) - rate - log_gamma_function(count + 1)));
    }
    for (const double value : {0.3, -6.0, 90.0}) {
        CHECK(distance_of_conditional(*law, value, counts, masses, random) < 2.5);
        CHECK(gauss_sum([&](double at) { return law->density(at); }, -std::abs(value) - 0.5,
                        -std::abs(value)) ==
              near(law->survival(std::abs(value)) - law->cdf(-std::abs(value) - 0.5)));
        CHECK(law->slope(value) ==
              near((law->log_density(value + 1e-3) - law->log_density(value - 1e-3)) / 2e-3, 1e-5));
    }
}

} // namespace
} // namespace bip
