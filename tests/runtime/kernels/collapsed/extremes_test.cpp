// The collapsed kernel in far tails, under tiny noise and under vague priors, and what it declines.
#include "runtime/laws/special.hpp"
#include "tests/runtime/kernels/collapsed/examples.hpp"

#include <cmath>
#include <numbers>

namespace bip::testing {
namespace {

// P(ξ < level) for one latent seen directly, by quadrature over ± 10 noise scales about the centre.
double chance_by_quadrature(const StandardLaw& law, double datum, double noise, double centre, double level) {
    const auto log_density = [&](double value) {
        return law.log_density(value) - std::pow((value - datum) / noise, 2) / 2;
    };
    const auto density = [&](double value) { return std::exp(log_density(value) - log_density(centre)); };
    const double below = integrate(density, centre - 10 * noise, level);
    return below / (below + integrate(density, level, centre + 10 * noise));
}

TEST_CASE("data far in the prior's tail, and very small noise") {
    struct Case {
        LawRef law;
        double datum;
        double noise;
        double centre;
    };
    const Case one = GENERATE(
        Case{standard_law("laplace"), 300, 5, 275}, Case{standard_law("lp", {1.5}), 40, 0.5, 38.1},
        Case{standard_law("lp", {1.9}), 150, 1, 90.3}, Case{standard_law("cauchy"), 1e9, 1, 1e9},
        Case{standard_law("gpq", {0.5, 0.5}), 3, 1e-9, 3}, Case{standard_law("gpq", {1, 2}), -60, 0.1, -60},
        Case{standard_law("stable", {1.2, 0.7}), -1e7, 1e-2, -1e7},
        Case{standard_law("poisson_normal", {0.1}), 500, 0.5, 500});
    LinearFixture fixture(matrix_of(1, 1, {1}), {one.datum});
    fixture.model.laws = {one.law};
    fixture.set = [&](auto, Setting& setting) { setting.noise_scales = {one.noise}; };
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = sample(fixture, 4000, seed);
        for (const double level : {one.centre - one.noise, one.centre + one.noise / 2}) {
            CAPTURE(one.datum, seed, level);
            const double expected = chance_by_quadrature(*one.law, one.datum, one.noise, one.centre, level);
            CHECK(draws.chance_below(0, level).score(expected) < most_errors);
        }
    }
}

// With a square matrix and a prior that is flat on the noise's scale, the residuals are the noise.
// Most latents are 0, so the covariance of the data is nearly singular.
TEST_CASE("a sparse solution under noise of 1e-9") {
    constexpr std::size_t size = 12;
    constexpr double noise = 1e-9;
    const Matrix matrix = random_matrix(size, size, 1);
    std::vector<double> data(size);
    for (std::size_t i = 0; i < size; ++i)
        data[i] = 2 * matrix(i, 3) - matrix(i, 7);
    const auto scaled = [&](double signal, double scale) {
        LinearFixture fixture(matrix, data);
        for (double& datum : fixture.model.data)
            datum *= signal;
        fixture.model.laws.assign(size, standard_law("cauchy"));
        fixture.set = [=](auto, Setting& setting) {
            setting.scales.assign(size, 0.1 * scale);
            setting.noise_scales.assign(size, scale);
        };
        return fixture;
    };
    // Seen from the two large values, the posterior is the same whether they are 1e3 or 1e9 noise scales.
    const Draws mild = sample(scaled(1e3, 1), 2000, 1);
    for (const std::uint64_t seed : {2, 3}) {
        const Draws extreme = sample(scaled(1, noise), 2000, seed);
        for (std::size_t j = 0; j < size; ++j) {
            const double truth = (j == 3 ? 20 : 0) - (j == 7 ? 10 : 0);
            const Estimate expected = mild.chance_below(j, truth * 1e3 + 1);
            const Estimate found = extreme.chance_below(j, truth / noise + 1);
            CAPTURE(seed, j, expected.value, found.value);
            CHECK(std::abs(found.value - expected.value) <
                  most_errors * std::hypot(expected.error, found.error));
        }
    }
}

// Under priors this flat, each group's sum of squared deviations is σ² times a χ² variable.
TEST_CASE("vague priors on two noise scales") {
    constexpr std::size_t half = 21;
    Matrix matrix(2 * half, 2);
    std::vector<double> data(2 * half);
    for (std::size_t i = 0; i < data.size(); ++i) {
        matrix(i, i / half) = 1;
        data[i] = 5 + (static_cast<double>(i % 3) - 1) * (i < half ? 1 : 0.01);
    }
    LinearFixture fixture(matrix, data, 2);
    fixture.model.laws.assign(2, standard_law("cauchy"));
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.scales = {1e4, 1e4};
        for (std::size_t i = 0; i < 2 * half; ++i)
            setting.noise_scales[i] = std::exp(i < half ? 200 * (hyper[0] + 1) : 200 * (hyper[1] - 1));
    };
    const Draws draws = sample(fixture, 1600, GENERATE(1, 2));
    const double expected = gamma_survival(10, 7); // P(χ² on 20 degrees of freedom > 14)
    CHECK(draws.chance_below(0, -1).score(expected) < most_errors);
    CHECK(draws.chance_below(1, 1 + std::log(0.01) / 200).score(expected) < most_errors);
}

TEST_CASE("chains find a sparse solution of an underdetermined system") {
    const Matrix matrix = random_matrix(40, 150, 1);
    std::vector<double> truth(150);
    for (const std::size_t j : {3, 50, 51, 90, 140})
        truth[j] = j % 2 == 0 ? 2e5 : -1e5;
    std::vector<double> data(40);
    add_product(data, matrix.view(), truth);
    LinearFixture fixture(matrix, data);
    fixture.model.laws.assign(150, standard_law("cauchy"));
    const Draws draws = sample(fixture, 32, GENERATE(1, 2));
    for (std::size_t j = 0; j < truth.size(); ++j)
        CHECK(std::abs(draws.mean(j).value - truth[j]) < 1e3);
}

TEST_CASE("Cauchy modes that no datum sees keep their prior's far quantiles") {
    Matrix matrix(10, 256);
    for (std::size_t i = 0; i < 10; ++i)
        matrix(i, i) = 10;
    LinearFixture fixture(matrix, std::vector(10, 5.0));
    fixture.model.laws.assign(256, standard_law("cauchy"));
    const double quantile = std::tan(0.49 * std::numbers::pi);
    const Draws draws = sample(fixture, 640, GENERATE(1, 2));
    for (const double sign : {-1.0, 1.0}) {
        const Estimate beyond = draws.expectation([&](std::span<const double> state) {
            return static_cast<double>(std::ranges::count_if(
                       state.subspan(10), [&](double value) { return sign * value > quantile; })) /
                   246;
        });
        CHECK(beyond.score(0.01) < most_errors);
    }
}

// Every value of the prior's bulk is lost in the noise, so a low rank seems to do until the spike is found.
TEST_CASE("a spike is found under a prior of tiny scale") {
    constexpr std::size_t size = 300;
    Matrix matrix(size, size);
    for (std::size_t i = 0; i < size; ++i)
        matrix(i, i) = 1e-4 / (1 + static_cast<double>(i) / size);
    std::vector<double> data(size);
    data[280] = 9;
    LinearFixture fixture(matrix, data);
    fixture.model.laws.assign(size, standard_law("cauchy"));
    const KernelOrReason kernel = collapsed_kernel(fixture.build());
    const Draws draws = run_chains(**kernel, size, 32, 1, 1);
    CHECK(draws.chance_below(280, 3 / matrix(280, 280)).value == 0);
}

TEST_CASE("a normal prior, with a mean of 0 or of a million") {
    const double mean = GENERATE(0.0, 1e6);
    LinearFixture fixture(matrix_of(1, 1, {1}), {mean + 1});
    fixture.set = [=](auto, Setting& setting) { setting.offsets = {mean}; };
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = sample(fixture, 4000, seed);
        CHECK(draws.mean(0).score(0.5) < most_errors);
        CHECK(draws.second_moment(0, 0.5).score(0.5) < most_errors);
    }
}

TEST_CASE("what cannot be served is declined, with the reason") {
    const auto reason = [](const LinearFixture& fixture) {
        return collapsed_kernel(fixture.build()).error_or("");
    };
    CHECK_THAT(reason(three_latents(standard_law("lp", {3}))), Catch::Contains("lighter tail"));
    CHECK_THAT(reason(three_latents(standard_law("exponential"))), Catch::Contains("whole line"));
    CHECK_THAT(reason(three_latents(standard_law("gpq", {1, 0.005}))), Catch::Contains("pole"));
    CHECK_THAT(reason(three_latents(standard_law("student_t", {0.005}))), Catch::Contains("tail"));

    LinearFixture fixture = three_latents(standard_law("laplace"), 1);
    fixture.model.noise_laws[1] = standard_law("lp", {0.5});
    CHECK_THAT(reason(fixture), Catch::Contains("noise law"));
    fixture.change_matrix = [](auto, Matrix&) {};
    CHECK_THAT(reason(fixture), Catch::Contains("matrix depends"));
    CHECK_THAT(reason(LinearFixture(10'000, std::vector<double>(10'000))), Catch::Contains("too large"));
}

} // namespace
} // namespace bip::testing
