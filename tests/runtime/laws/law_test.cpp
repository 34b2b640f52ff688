// Walks the families: draws against the cdf, the density against the cdf, and mixing laws against the
// density.
#include "runtime/laws/special.hpp"
#include "tests/runtime/laws/examples.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bip {
namespace {

using namespace examples_of_laws;

// One by one for an odd seed, and all at once for an even one.
std::vector<double> sorted_draws(const StandardLaw& law, std::size_t count, std::uint64_t seed) {
    Random random(seed);
    std::vector<double> draws(count);
    if (seed % 2 == 0)
        law.draw_many(draws, random);
    else
        std::ranges::generate(draws, [&] { return law.draw(random); });
    std::ranges::sort(draws);
    return draws;
}

// Kolmogorov's statistic, at 100 of the draws. It exceeds 2.5 with probability under 1e-5.
double distance_from(const std::function<double(double)>& cdf, std::vector<double> draws) {
    std::ranges::sort(draws);
    const auto count = static_cast<double>(draws.size());
    double worst = 0;
    for (std::size_t i = 0; i < draws.size(); i += draws.size() / 100)
        worst = std::max(worst, std::abs(cdf(draws[i]) - static_cast<double>(i) / count));
    return worst * std::sqrt(count);
}

// For a function with a peak somewhere in a long interval.
double integrate_in_pieces(const std::function<double(double)>& function, double lower, double upper) {
    double sum = 0;
    for (int piece = 0; lower + 4 * piece < upper; ++piece)
        sum += integrate(function, lower + 4 * piece, std::min(lower + 4 * piece + 4, upper));
    return sum;
}

TEST_CASE("draws follow the cdf") {
    for (const auto& [name, law] : examples())
        for (const std::uint64_t seed : {1, 2}) {
            CAPTURE(name, seed);
            const auto draws =
                sorted_draws(*law, name.contains(", ") && !name.contains('{') ? 1000 : 20000, seed);
            CHECK(distance_from([&](double value) { return law->cdf(value); }, draws) < 2.5);
            CHECK(draws.front() >= law->support().lower);
            CHECK(draws.back() <= law->support().upper);
        }
}

TEST_CASE("the density integrates to the cdf and to the survival function") {
    for (const auto& [name, law] : examples()) {
        const auto points = sorted_draws(*law, 12, 3);
        const auto density = [&](double value) { return std::exp(law->log_density(value)); };
        for (std::size_t i = 1; i < points.size(); ++i) {
            const double lower = points[i - 1];
            const double upper = points[i];
            CAPTURE(name, lower, upper);
            const double middle = std::clamp(0.0, lower, upper);
            const double mass = integrate(density, lower, middle) + integrate(density, middle, upper);
            CHECK(law->cdf(upper) - law->cdf(lower) == Approx(mass).epsilon(1e-7));
            CHECK(law->survival(lower) - law->survival(upper) == Approx(mass).epsilon(1e-7));
        }
        CAPTURE(name);
        CHECK(law->cdf(-infinity) == 0);
        CHECK(law->cdf(infinity) == Approx(1).epsilon(1e-12));
        CHECK(law->log_density(law->support().lower - 1) == -infinity);
        CHECK(law->log_density(law->support().upper + 1) == -infinity);
    }
}

TEST_CASE("a mixing law gives the density, and its conditional draws follow Bayes's rule") {
    for (const auto& [name, law] : examples()) {
        if (law->mixing() == nullptr || law->is_normal() || name.contains("1000000"))
            continue;
        for (const double value : {0.01, -1.0, 7.0}) {
            CAPTURE(name, value);
            const auto joint = [&](double log_variance) {
                const double variance = std::exp(log_variance);
                return std::exp(law->mixing()->log_density(variance) - value * value / (2 * variance) -
                                law->log_density(value)) *
                       std::sqrt(variance / (2 * std::numbers::pi));
            };
            CHECK(integrate_in_pieces(joint, -20, 50) == Approx(1).epsilon(1e-8));
            Random random(4);
            std::vector<double> draws(20000);
            std::ranges::generate(draws, [&] { return std::log(law->mixing()->draw_given(value, random)); });
            CHECK(distance_from([&](double upper) { return integrate_in_pieces(joint, -20, upper); }, draws) <
                  2.5);
        }
    }
}

TEST_CASE("gpq, lp and wp have variance 1, and are scale mixtures when q <= 1 and p <= 2") {
    for (const double power : {0.5, 1.0, 2.0, 3.0})
        for (const double order : {0.3, 1.0, 2.0}) {
            CAPTURE(power, order);
            const LawRef law = make("gpq", {power, order});
            const auto moment = [&](double logarithm) {
                return 2 * std::exp(3 * logarithm + law->log_density(std::exp(logarithm)));
            };
            CHECK(integrate_in_pieces(moment, -20, 8) == Approx(1).epsilon(1e-8));
            CHECK(law->is_scale_mixture() == (order <= 1 && power <= 2));
        }
    CHECK(make("lp", {2})->is_normal());
    CHECK(make("wp", {1})->mixing() != nullptr);
    CHECK(make("wp", {0.5})->log_density(2) == make("gpq", {0.5, 0.5})->log_density(2));
}

TEST_CASE("tails keep their relative accuracy") {
    CHECK(make("cauchy")->survival(1e200) == Approx(1e-200 / std::numbers::pi).epsilon(1e-10));
    CHECK(make("cauchy")->log_density(1e200) ==
          Approx(-std::log(std::numbers::pi) - 400 * std::numbers::ln10));
    CHECK(make("horseshoe")->survival(1e8) == Approx(100 * make("horseshoe")->survival(1e10)).epsilon(1e-10));
    // Mills's ratio: the density at a cut c is c + 1/c − 2/c³ + …
    CHECK(std::exp(truncated_law(make("normal"), 1000, infinity)->log_density(1000)) ==
          Approx(1000.001).epsilon(1e-8));
    CHECK(truncated_law(make("exponential"), 5000, infinity)->survival(5002) ==
          Approx(std::exp(-2)).epsilon(1e-9));
}

TEST_CASE("tiny shapes give draws of finite density") {
    for (const LawRef& law : {make("gamma", {1e-3}), make("inverse_gamma", {1e-3}),
                              make("beta", {1e-3, 1e-3}), make("gpq", {2, 1e-3})})
        for (const std::uint64_t seed : {5, 6})
            CHECK(std::ranges::all_of(sorted_draws(*law, 1000, seed),
                                      [&](double value) { return std::isfinite(law->log_density(value)); }));
}

TEST_CASE("what has no law gives null") {
    CHECK(law_family("gauss") == nullptr);
    CHECK(make("student_t", {0}) == nullptr);
    CHECK(make("gpq", {1, std::nan("")}) == nullptr);
    CHECK(truncated_law(make("exponential"), -2, -1) == nullptr);
    CHECK(truncated_law(make("normal"), 1, 1) == nullptr);
}

TEST_CASE("streams repeat, and differ by seed, chain and round") {
    std::vector<std::uint64_t> firsts(512);
    for (std::uint64_t key = 0; key < firsts.size(); ++key)
        firsts[key] = Random(key % 8, key / 8 % 8, key / 64).bits();
    CHECK(firsts[0] == Random(0).bits());
    std::ranges::sort(firsts);
    CHECK(std::ranges::adjacent_find(firsts) == firsts.end());
}

TEST_CASE("values filled at once have the right law, tails and independence") {
    const std::size_t length = GENERATE(5, 1000);
    Random random(length);
    std::vector<double> values(1'000'000);
    for (std::size_t begin = 0; begin < values.size(); begin += length)
        random.fill_normal(std::span(values).subspan(begin, length));
    CHECK(distance_from(normal_cdf, values) < 2.5);
    const double expected = 2e6 * normal_cdf(-3.5);
    const auto far = std::ranges::count_if(values, [](double value) { return std::abs(value) > 3.5; });
    CHECK(std::abs(static_cast<double>(far) - expected) < 4.5 * std::sqrt(expected));
    for (const std::size_t lag : {1, 8, 128}) {
        double squares = 0;
        for (std::size_t i = lag; i < values.size(); ++i)
            squares += (values[i] * values[i] - 1) * (values[i - lag] * values[i - lag] - 1) / 2;
        CHECK(std::abs(squares) < 4.5 * 1000);
    }
    random.fill_uniform(values);
    CHECK(distance_from([](double value) { return value; }, values) < 2.5);
}

} // namespace
} // namespace bip
