// Each feature of a path, with normal laws against quadrature, and with others against importance sampling.
#include "tests/runtime/kernels/markov/path_fixture.hpp"
#include "tests/support/normal_reference.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip {
namespace {

using testing::PathFixture;
using testing::Setting;
using testing::standard_law;
using Point = std::span<const double>;

enum class Feature { plain, irregular, zero_scales, pinned, loop, mean, unseen };

// θ₀ scales the steps after the first. θ₁ scales the noise, and moves the offsets.
PathFixture make_path(Feature feature) {
    PathFixture fixture(6, {0.5, 2.5, 2.0, -0.5, 0.3, 1.0}, 2);
    fixture.set = [feature](Point hyper, Setting& setting) {
        std::ranges::fill(setting.scales, -0.6 * std::exp(hyper[0] / 2));
        if (feature != Feature::pinned)
            setting.scales[0] = std::exp(hyper[1] / 2);
        if (feature == Feature::zero_scales)
            setting.scales[0] = setting.scales[3] = 0;
        std::ranges::fill(setting.noise_scales, std::exp(hyper[1] / 3));
        std::ranges::fill(setting.offsets, hyper[1] / 2);
    };
    MarkovPath& path = fixture.path;
    if (feature == Feature::irregular) {
        path.latents = {0, 3, 1, 4, 2, 5};
        path.gains = {1, 0.3, -2, 1, 0.5, 1.5};
        path.seen = {4, 1, 1, MarkovPath::nowhere, 3, 2};
        path.weights = {1, 2, -1, 1, 0.5, 0};
    }
    if (feature == Feature::pinned)
        fixture.model.zero_sums = {{0, 6}};
    if (feature == Feature::loop)
        fixture.model.zero_sums = {{2, 4}};
    if (feature == Feature::unseen)
        std::ranges::fill(path.seen, MarkovPath::nowhere);
    path.first_is_mean = feature == Feature::mean;
    fixture.fill_matrix();
    return fixture;
}

// Bounded functions of a state: of each entry, and of the sum of each two neighbours.
std::vector<double> statistics(Point state) {
    std::vector<double> result;
    for (std::size_t i = 0; i < state.size(); ++i)
        for (const double value : {state[i], state[i] + state[(i + 1) % state.size()]}) {
            result.push_back(value / (1 + std::abs(value)));
            result.push_back(1 / (1 + value * value));
        }
    return result;
}

// Draws a state from the prior, and returns its importance weight.
double draw_weighted(const PathFixture& fixture, Conditioner& conditioner, std::span<double> state,
                     Random& random) {
    const LinearModel& model = fixture.model;
    const std::span latents = state.subspan(model.hyper_count);
    conditioner.draw_from_prior(random, state.first(model.hyper_count));
    const Conditions conditions = conditioner.conditions(state.first(model.hyper_count));
    for (std::size_t j = 0; j < latents.size(); ++j)
        latents[j] = model.laws[j]->draw(random);
    double log_weight = 0;
    for (const auto [begin, size] : model.zero_sums) {
        latents[begin] -= std::ranges::fold_left(latents.subspan(begin, size), 0.0, std::plus{});
        log_weight += model.laws[begin]->log_density(latents[begin]);
    }
    for (std::size_t i = 0; i < model.data.size(); ++i) {
        double residual = model.data[i] - conditions.offsets[i];
        for (std::size_t j = 0; j < latents.size(); ++j)
            residual -= fixture.matrix(i, j) * conditions.scales[j] * latents[j];
        const double scale = conditions.noise_scales[i];
        log_weight += model.noise_laws[i]->log_density(residual / scale) - std::log(scale);
    }
    return std::exp(log_weight);
}

std::vector<testing::Estimate> importance_sample(const PathFixture& fixture) {
    const auto conditioner = fixture.build()->conditioner();
    Random random(7);
    std::vector<double> state(fixture.model.state_size);
    Matrix sums(4, 4 * state.size()); // of w f, w² f², w² f, and of w and w²
    for (int draw = 0; draw < 200'000; ++draw) {
        const double weight = draw_weighted(fixture, *conditioner, state, random);
        const std::vector<double> values = statistics(state);
        for (std::size_t k = 0; k < values.size(); ++k) {
            sums(0, k) += weight * values[k];
            sums(1, k) += weight * weight * values[k] * values[k];
            sums(2, k) += weight * weight * values[k];
        }
        sums(3, 0) += weight;
        sums(3, 1) += weight * weight;
    }
    std::vector<testing::Estimate> estimates;
    for (std::size_t k = 0; k < sums.columns; ++k) {
        const double mean = sums(0, k) / sums(3, 0);
        estimates.push_back(
            {mean, std::sqrt(sums(1, k) - 2 * mean * sums(2, k) + mean * mean * sums(3, 1)) / sums(3, 0)});
    }
    return estimates;
}

void check_against_importance_sampling(const PathFixture& fixture) {
    const std::vector<testing::Estimate> truth = importance_sample(fixture);
    for (const std::uint64_t seed : {1U, 2U}) {
        testing::Draws draws = fixture.sample(2000, seed);
        for (Matrix& chain : draws.chains) {
            Matrix mapped(chain.rows, truth.size());
            for (std::size_t i = 0; i < chain.rows; ++i)
                std::ranges::copy(statistics(chain.row(i)), mapped.row(i).begin());
            chain = std::move(mapped);
        }
        for (std::size_t k = 0; k < truth.size(); ++k) {
            const testing::Estimate found = draws.mean(k);
            CAPTURE(seed, k);
            CHECK(std::abs(found.value - truth[k].value) < 4.5 * std::hypot(found.error, truth[k].error));
        }
    }
}

TEST_CASE("paths of every form are sampled") {
    const Feature feature = GENERATE(Feature::plain, Feature::irregular, Feature::zero_scales,
                                     Feature::pinned, Feature::loop, Feature::mean, Feature::unseen);
    CAPTURE(feature);
    PathFixture fixture = make_path(feature);
    SECTION("with normal laws") {
        const testing::Moments truth = testing::normal_reference(fixture);
        for (const std::uint64_t seed : {1U, 2U})
            CHECK(testing::worst_score(fixture.sample(2000, seed), truth) < 5);
    }
    SECTION("with Cauchy steps and Student noise") {
        fixture.model.laws.assign(6, standard_law("cauchy"));
        fixture.model.noise_laws.assign(6, standard_law("student_t", {3}));
        check_against_importance_sampling(fixture);
    }
}

TEST_CASE("laws may differ from step to step and from datum to datum") {
    PathFixture fixture = make_path(GENERATE(Feature::irregular, Feature::loop));
    const LawRef laplace = standard_law("laplace");
    std::ranges::fill(std::span(fixture.model.laws).subspan(2), laplace);
    fixture.model.laws[1] = standard_law("horseshoe");
    fixture.model.noise_laws[1] = standard_law("student_t", {2.5});
    fixture.model.noise_laws[4] = laplace;
    check_against_importance_sampling(fixture);
}

TEST_CASE("a path of one step counts its prior once, and learns its prior mean") {
    const std::uint64_t seed = GENERATE(1U, 2U);
    const auto plain = PathFixture(1, {1.0}, 0).sample(2000, seed);
    CHECK(plain.mean(0).score(0.5) < 4.5);
    CHECK(plain.second_moment(0, 0.5).score(0.5) < 4.5);

    // mu = 5 + 3 θ and m = mu + ξ. A second step, which no datum sees, may call for the sweeps.
    PathFixture fixture(2, {0.0}, 1);
    fixture.model.laws[1] = standard_law(GENERATE("normal", "cauchy"));
    fixture.set = [](Point hyper, Setting& setting) { setting.offsets[0] = 5 + 3 * hyper[0]; };
    const auto draws = fixture.sample(2000, seed);
    CHECK(draws.expectation([](Point x) { return 5 + 3 * x[0]; }).score(10.0 / 11) < 4.5);
    CHECK(draws.expectation([](Point x) { return 5 + 3 * x[0] + x[1]; }).score(5.0 / 11) < 4.5);
}

TEST_CASE("the Markov kernel says why it does not apply") {
    PathFixture fixture = make_path(Feature::mean);
    std::string reason;
    SECTION("steps") {
        fixture.model.laws[2] = standard_law("gpq", {0.5, 0.5});
        reason = "law of the steps";
    }
    SECTION("noise") {
        fixture.model.noise_laws[2] = standard_law("gpq", {0.5, 0.5});
        reason = "law of the noise";
    }
    SECTION("two ties") {
        fixture.model.zero_sums = {{1, 5}};
        reason = "more than one condition";
    }
    SECTION("no data") {
        std::ranges::fill(fixture.path.weights, 0);
        reason = "no datum sees it";
    }
    const auto kernel = markov_kernel(fixture.build(), fixture.path);
    REQUIRE_FALSE(kernel);
    CHECK_THAT(kernel.error(), Catch::Contains(reason));
}

} // namespace
} // namespace bip
