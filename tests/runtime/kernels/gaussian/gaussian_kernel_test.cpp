#include "runtime/kernels/tuned.hpp"
#include "tests/support/normal_reference.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip {
namespace {

using testing::LinearFixture;
using testing::Setting;
using Point = std::span<const double>;

testing::Draws sample(const LinearFixture& fixture, std::uint64_t seed) {
    const auto kernel = gaussian_kernel(fixture.build());
    REQUIRE(kernel);
    return testing::run_chains(**kernel, fixture.model.state_size, 2000, seed);
}

bool is_spectral(const LinearFixture& fixture) {
    return gaussian_kernel(fixture.build()).value()->description().contains("singular");
}

void check_against_quadrature(const LinearFixture& fixture) {
    const testing::Moments truth = testing::normal_reference(fixture);
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(testing::worst_score(sample(fixture, seed), truth) < 5);
}

// A random matrix and random data.
LinearFixture random_model(std::size_t data, std::size_t latents, std::size_t hyper_count) {
    Random random(data, latents);
    Matrix matrix(data, latents);
    random.fill_normal(matrix.values);
    std::vector<double> values(data);
    random.fill_normal(values);
    return {matrix, values, hyper_count};
}

// Scales θ₀ on a decaying pattern of latents, and θ₁ on a pattern of noise.
void set_two_scales(Point hyper, Setting& setting) {
    for (std::size_t j = 0; j < setting.scales.size(); ++j)
        setting.scales[j] = (j % 2 == 0 ? -1 : 1) * std::exp(hyper[0]) / static_cast<double>(j + 1);
    for (std::size_t i = 0; i < setting.noise_scales.size(); ++i)
        setting.noise_scales[i] = std::exp(hyper[1]) * (i % 3 == 0 ? 2 : 1);
}

LinearFixture two_scales(std::size_t data, std::size_t latents) {
    LinearFixture fixture = random_model(data, latents, 2);
    fixture.set = set_two_scales;
    fixture.model.scale_groups.assign(latents, 1);
    fixture.model.noise_groups.assign(data, 2);
    fixture.model.offsets_vary = false;
    return fixture;
}

Matrix column_of_ones(std::size_t rows) {
    Matrix matrix(rows, 1);
    std::ranges::fill(matrix.values, 1);
    return matrix;
}

TEST_CASE("the prior is counted once") {
    const auto draws = sample({column_of_ones(1), {1.0}}, GENERATE(1U, 2U));
    CHECK(draws.mean(0).score(0.5) < 4.5);
    CHECK(draws.second_moment(0, 0.5).score(0.5) < 4.5);
}

TEST_CASE("an unknown prior mean is learnt") {
    // mu = 5 + 3 θ and m = mu + ξ
    LinearFixture fixture(column_of_ones(1), {0.0}, 1);
    fixture.set = [](Point hyper, Setting& setting) { setting.offsets[0] = 5 + 3 * hyper[0]; };
    const auto draws = sample(fixture, GENERATE(1U, 2U));
    CHECK(draws.expectation([](Point x) { return 5 + 3 * x[0]; }).score(10.0 / 11) < 4.5);
    CHECK(draws.expectation([](Point x) { return 5 + 3 * x[0] + x[1]; }).score(5.0 / 11) < 4.5);
}

TEST_CASE("models without hyperparameters get exact draws") {
    const auto [data, latents] =
        GENERATE(table<std::size_t, std::size_t>({{30, 4}, {5, 40}, {9, 9}, {0, 3}}));
    LinearFixture fixture = random_model(data, latents, 0);
    fixture.set = [](Point, Setting& setting) {
        set_two_scales(std::vector{0.3, -1.0}, setting);
        std::ranges::fill(setting.offsets, 2);
        setting.scales[1] = 0;
    };
    check_against_quadrature(fixture);
}

TEST_CASE("two unknown scales are sampled by the spectral solver") {
    const auto [data, latents] = GENERATE(table<std::size_t, std::size_t>({{20, 8}, {8, 20}}));
    LinearFixture fixture = two_scales(data, latents);
    SECTION("alone") {}
    SECTION("with a border, one of whose columns repeats another") {
        fixture.model.scale_groups[0] = fixture.model.scale_groups[3] = LinearModel::fixed;
        fixture.model.scale_groups[1] = LinearModel::ungrouped;
        for (std::size_t i = 0; i < data; ++i)
            fixture.matrix(i, 3) = fixture.matrix(i, 4);
        fixture.set = [](Point hyper, Setting& setting) {
            set_two_scales(hyper, setting);
            setting.scales[0] = setting.scales[3] = 3;
            setting.scales[1] = hyper[1];
        };
    }
    SECTION("with offsets that vary, and a factor that is often zero") {
        fixture.model.offsets_vary = true;
        fixture.set = [](Point hyper, Setting& setting) {
            set_two_scales(hyper, setting);
            std::ranges::fill(setting.offsets, hyper[0]);
            for (double& scale : setting.scales)
                scale *= std::pow(std::max(hyper[0], 0.0), 4);
        };
    }
    SECTION("with sums that are zero") {
        fixture.model.zero_sums = {{1, 3}, {4, 2}};
        fixture.set = [](Point hyper, Setting& setting) {
            set_two_scales(hyper, setting);
            std::ranges::fill(setting.scales, std::exp(hyper[0]));
        };
    }
    REQUIRE(is_spectral(fixture));
    check_against_quadrature(fixture);
}

TEST_CASE("other models are sampled by the dense solver") {
    const auto [data, latents] = GENERATE(table<std::size_t, std::size_t>({{24, 3}, {18, 10}, {6, 20}}));
    LinearFixture fixture = two_scales(data, latents);
    SECTION("with an unknown rate of decay") {
        fixture.model.scale_groups.assign(latents, LinearModel::ungrouped);
        fixture.set = [](Point hyper, Setting& setting) {
            set_two_scales(hyper, setting);
            for (std::size_t j = 0; j < setting.scales.size(); ++j)
                setting.scales[j] = std::pow(static_cast<double>(j + 1), hyper[0] / 2 - 1);
        };
    }
    SECTION("with two groups of noise, and a datum in neither") {
        fixture.model.offsets_vary = latents > 3;
        for (std::size_t i = 1; i < data; i += 2)
            fixture.model.noise_groups[i] = 1;
        fixture.model.noise_groups[2] = LinearModel::ungrouped;
        fixture.set = [varies = fixture.model.offsets_vary](Point hyper, Setting& setting) {
            set_two_scales(hyper, setting);
            for (std::size_t i = 1; i < setting.noise_scales.size(); i += 2)
                setting.noise_scales[i] *= std::exp(hyper[0] - hyper[1]);
            setting.noise_scales[2] = 1 + hyper[0] * hyper[0];
            setting.offsets[0] = varies ? hyper[1] : 1;
        };
    }
    SECTION("with a matrix that varies") {
        fixture.model.noise_groups[2] = LinearModel::ungrouped;
        fixture.change_matrix = [](Point hyper, Matrix& matrix) { matrix(0, 1) += hyper[1]; };
    }
    REQUIRE_FALSE(is_spectral(fixture));
    check_against_quadrature(fixture);
}

TEST_CASE("hyperparameters are sampled with no latents or no data") {
    const auto [data, latents] = GENERATE(table<std::size_t, std::size_t>({{9, 0}, {0, 4}, {0, 0}}));
    check_against_quadrature(two_scales(data, latents));
}

TEST_CASE("tiny noise on large data loses nothing") {
    // Every datum sees the sum of the latents, whose posterior is as good as that under a flat prior.
    const auto [data, latents] = GENERATE(table<std::size_t, std::size_t>({{12, 30}, {400, 3}}));
    const int group = GENERATE(LinearModel::fixed, LinearModel::ungrouped);
    constexpr double level = 1e6;
    constexpr double noise = 1e-4;
    LinearFixture fixture = random_model(data, latents, 1);
    std::ranges::fill(fixture.matrix.values, 1);
    const auto count = static_cast<double>(data);
    const double mean = std::ranges::fold_left(fixture.model.data, 0.0, std::plus{}) / count;
    const double scatter = dot(fixture.model.data, fixture.model.data) - count * mean * mean;
    for (double& datum : fixture.model.data)
        datum = level + noise * (datum - mean);
    fixture.model.scale_groups.assign(latents, group);
    fixture.model.noise_groups.assign(data, 1);
    fixture.model.offsets_vary = false;
    fixture.set = [=](Point hyper, Setting& setting) {
        setting.log_prior = std::abs(hyper[0]) < 14 ? 0 : -HUGE_VAL;
        std::ranges::fill(setting.scales, level);
        std::ranges::fill(setting.noise_scales, std::exp(hyper[0]));
    };

    const auto draws = sample(fixture, GENERATE(1U, 2U));
    const auto chi_squared = [&](Point x) { return scatter * noise * noise * std::exp(-2 * x[0]); };
    const auto standard_normal = [&](Point x) {
        const double sum = std::ranges::fold_left(x.subspan(1), 0.0, std::plus{});
        return (sum - 1) * level * std::sqrt(count) * std::exp(-x[0]);
    };
    CHECK(draws.expectation(chi_squared).score(count - 1) < 4.5);
    CHECK(draws.expectation(standard_normal).score(0) < 4.5);
    CHECK(draws.expectation([&](Point x) { return std::pow(standard_normal(x), 2); }).score(1) < 4.5);
    const double share = 1 / static_cast<double>(latents);
    CHECK(draws.second_moment(1, share).score(1 - share) < 4.5);
}

TEST_CASE("the Gaussian kernel says why it does not apply") {
    LinearFixture fixture = random_model(3, 2, 0);
    std::string reason;
    SECTION("prior") {
        fixture.model.laws[1] = testing::standard_law("cauchy");
        reason = "prior is not normal";
    }
    SECTION("noise") {
        fixture.model.noise_laws[1] = testing::standard_law("laplace");
        reason = "noise is not normal";
    }
    SECTION("matrix") {
        fixture.matrix(1, 1) = std::nan("");
        reason = "not finite";
    }
    SECTION("undefined") {
        fixture.set = [](Point, Setting& setting) { setting.log_prior = -HUGE_VAL; };
        reason = "undefined";
    }
    SECTION("size") {
        fixture = LinearFixture(20'000, std::vector<double>(20'000));
        reason = "over the limit";
    }
    const auto kernel = gaussian_kernel(fixture.build());
    REQUIRE_FALSE(kernel);
    CHECK_THAT(kernel.error(), Catch::Contains(reason));
}

} // namespace
} // namespace bip
