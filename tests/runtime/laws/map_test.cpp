// Walks the families: slopes against differences, maps from noise against tails, and tables against maps.
#include "runtime/laws/normal_map.hpp"
#include "runtime/laws/special.hpp"
#include "runtime/laws/standard.hpp"
#include "tests/runtime/laws/examples.hpp"

#include <algorithm>
#include <numbers>

namespace bip {
namespace {

using namespace examples_of_laws;
using Doubles = std::vector<double>;

const Doubles all_noise{-300, -45, -36, -20, -7.5, -4.2, -2, -0.7, -0.01,
                        1e-4, 0.3, 1.1, 2.6, 5,    9,    31, 40,   120};

std::vector<std::pair<std::string, LawRef>> with_extremes() {
    std::vector laws = examples();
    laws.insert(laws.end(), {{"gamma, tiny", make("gamma", {1e-3})},
                             {"gamma, of a short cell", make("gamma", {1e-6})},
                             {"gamma, huge", make("gamma", {1e5})},
                             {"inverse gamma, tiny", make("inverse_gamma", {1e-3})},
                             {"beta, tiny", make("beta", {1e-3, 1e-3})},
                             {"beta, narrow", make("beta", {300, 2000})},
                             {"gpq, small q", make("gpq", {2, 1e-3})},
                             {"gpq, small p", make("gpq", {0.1, 0.1})},
                             {"normal, cut far away", truncated_law(make("normal"), -1e9, infinity)},
                             {"gpq, cut around the pole", truncated_law(make("gpq", {1, 0.5}), -1, 3)},
                             {"laplace, shifted", shifted_law(make("laplace"), 0.3)}});
    return laws;
}

Doubles applied(const auto& map, const Doubles& noise) {
    Doubles values(noise.size());
    map.from_normals(noise, values);
    return values;
}

Doubles slopes_of(const auto& map, const Doubles& noise) {
    Doubles slopes(noise.size());
    map.from_normal_slopes(noise, applied(map, noise), slopes);
    return slopes;
}

// Whether the value is still resolved: away from the ends of the doubles, and from the support's bounds.
bool is_resolved(const StandardLaw& law, double value) {
    const double size = std::abs(value);
    const double room = std::min(value - law.support().lower, law.support().upper - value);
    return size > 1e-290 && size < 1e290 && room > 1e-7 * size;
}

void check_against_tails(const StandardLaw& law, double noise, double value) {
    CHECK(std::isfinite(law.log_density(value)));
    if (!is_resolved(law, value))
        return;
    const double log_tail = noise < 0 ? law.log_cdf(value) : law.log_survival(value);
    CHECK(log_tail == Approx(log_normal_cdf(-std::abs(noise))).epsilon(1e-8));
    CHECK(law.to_normal(value) == Approx(noise).epsilon(1e-8).margin(1e-10));
}

TEST_CASE("the map from noise rises, stays where the density is finite, and meets the tails") {
    for (const auto& [name, law] : with_extremes()) {
        CAPTURE(name);
        const Doubles values = applied(*law, all_noise);
        CHECK(std::ranges::is_sorted(values));
        for (std::size_t i = 0; i < values.size(); ++i) {
            CAPTURE(all_noise[i], values[i]);
            CHECK(law->from_normal(all_noise[i]) == Approx(values[i]).epsilon(1e-10));
            check_against_tails(*law, all_noise[i], values[i]);
        }
    }
}

TEST_CASE("log tails integrate the density, where the tails themselves underflow") {
    for (const auto& [name, law] : with_extremes())
        for (const double noise : {-45.0, 45.0}) {
            const double near = law->from_normal(noise);
            const double far = law->from_normal(noise * 1.0005);
            if (!is_resolved(*law, far))
                continue;
            CAPTURE(name, noise);
            const auto relative = [&](double value) {
                return std::exp(law->log_density(value) - log_normal_cdf(-45));
            };
            CHECK(integrate(relative, std::min(near, far), std::max(near, far)) ==
                  Approx(-std::expm1(log_normal_cdf(-45 * 1.0005) - log_normal_cdf(-45))).epsilon(1e-6));
        }
}

void check_slopes(const StandardLaw& law, double noise, double slope) {
    const double value = law.from_normal(noise);
    // Short enough for a map that grows very fast.
    const double step = 1e-4 * std::min({std::abs(noise), 1 / std::abs(noise), std::abs(value) / slope});
    const double before = law.from_normal(noise - step);
    const double after = law.from_normal(noise + step);
    CHECK((std::isfinite(slope) && slope >= 0));
    if (!is_resolved(law, value) || after - before < 1e-10 * std::abs(value))
        return;
    CHECK(slope == Approx((after - before) / (2 * step)).epsilon(2e-4));
    CHECK(law.slope(value) * slope == Approx((law.log_density(after) - law.log_density(before)) / (2 * step))
                                          .epsilon(2e-4)
                                          .margin(1e-14 * (1 + noise * noise) / step));
}

TEST_CASE("the slopes of the map and of the log density match differences") {
    for (const auto& [name, law] : with_extremes()) {
        const Doubles values = applied(*law, all_noise);
        const Doubles slopes = slopes_of(*law, all_noise);
        Doubles log_densities(values.size());
        Doubles density_slopes(values.size());
        law->log_densities(values, log_densities);
        law->slopes(values, density_slopes);
        for (std::size_t i = 0; i < values.size(); ++i) {
            CAPTURE(name, all_noise[i], values[i]);
            check_slopes(*law, all_noise[i], slopes[i]);
            CHECK(log_densities[i] == Approx(law->log_density(values[i])).epsilon(1e-12).margin(1e-9));
            CHECK(density_slopes[i] == Approx(law->slope(values[i])).epsilon(1e-9).scale(1e-6));
        }
    }
}

TEST_CASE("a table gives the law's map and its slope") {
    Doubles noise = all_noise;
    Random random(1);
    for (int i = 0; i < 60; ++i)
        noise.push_back(2 * random.normal());
    noise.insert(noise.end(), {0, 1e-9, 2000});
    for (const auto& [name, law] : with_extremes()) {
        const MapTable table(law);
        const Doubles values = applied(table, noise);
        const Doubles slopes = slopes_of(table, noise);
        const Doubles exact = applied(*law, noise);
        const Doubles exact_slopes = slopes_of(*law, noise);
        for (std::size_t i = 0; i < noise.size(); ++i) {
            CAPTURE(name, noise[i], values[i] - exact[i]);
            const double shift = 1e-9 * (1 + std::abs(noise[i])); // of the noise
            CHECK(values[i] == Approx(exact[i]).epsilon(1e-12).margin(shift * exact_slopes[i]));
            CHECK(std::isfinite(slopes[i]));
            if (is_resolved(*law, exact[i]))
                CHECK(slopes[i] == Approx(exact_slopes[i]).epsilon(1e-5).margin(1e-300));
        }
    }
}

TEST_CASE("a law says that it is symmetric exactly if it is") {
    for (const auto& [name, law] : with_extremes()) {
        CAPTURE(name);
        const auto is_mirrored = [&](double value) {
            return law->log_density(value) == law->log_density(-value);
        };
        const bool has_even_support = law->support().lower == -law->support().upper;
        CHECK(law->is_symmetric() == (has_even_support && is_mirrored(law->from_normal(0.9))));
    }
}

TEST_CASE("a Laplace map reaches a thousand scales, and a Cauchy map has the known quartile") {
    CHECK(make("laplace")->from_normal(-normal_quantile_of_log(-1000 - std::numbers::ln2)) ==
          Approx(1000).epsilon(1e-13));
    CHECK(make("cauchy")->from_normal(normal_quantile(0.75)) == Approx(1).epsilon(1e-14));
    CHECK(log_normal_cdf(-40) == Approx(-804.6084420137538).epsilon(1e-15));
}

// Sums the probabilities upwards, against the cdf, the draws and the map.
void check_counts(const StandardLaw& law) {
    constexpr double draw_count = 4000;
    Random random(2);
    Doubles draws(static_cast<std::size_t>(draw_count));
    std::ranges::generate(draws, [&] { return law.draw(random); });
    double sum = 0;
    for (int whole = 0; sum < 1 - 1e-9; ++whole) {
        const double count = whole;
        CAPTURE(count);
        sum += law.density(count);
        CHECK(law.cdf(count + 0.5) == Approx(sum).epsilon(1e-9).margin(1e-300));
        CHECK(law.survival(count) == Approx(1 - sum).margin(1e-9));
        const auto below = std::ranges::count_if(draws, [&](double draw) { return draw <= count; });
        CHECK(std::abs(static_cast<double>(below) / draw_count - sum) < 2.5 / std::sqrt(draw_count));
        if (std::isfinite(law.log_density(count)))
            CHECK(law.from_normal(law.to_normal(count)) == count);
    }
    CHECK(law.log_density(-1) == -infinity);
    CHECK(law.log_density(0.5) == -infinity);
}

TEST_CASE("counts agree with their cdf, their draws and their map") {
    const std::vector<LawRef> laws{make("poisson", {0}),
                                   make("poisson", {0.3}),
                                   make("poisson", {900}),
                                   make("bernoulli", {0.2}),
                                   make("bernoulli", {1}),
                                   make("binomial", {40, 0.7}),
                                   make("negative_binomial", {3, 0.5}),
                                   make("negative_binomial", {20, 1e5}),
                                   truncated_law(make("poisson", {2}), 0.5, infinity),
                                   truncated_law(make("poisson", {2}), 300, 302)};
    for (std::size_t i = 0; i < laws.size(); ++i) {
        CAPTURE(i);
        check_counts(*laws[i]);
    }
    CHECK(make("poisson", {-1}) == nullptr);
    CHECK(make("binomial", {2.5, 0.5}) == nullptr);
}

} // namespace
} // namespace bip
