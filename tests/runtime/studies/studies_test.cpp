#include "runtime/plan/plan.hpp"
#include "runtime/studies/calibration.hpp"
#include "runtime/studies/refinement.hpp"
#include "runtime/studies/stability.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

using namespace bip;
using namespace bip::studies;
using namespace bip::testing;

namespace {

Study study_from(const std::string& model, const Effort& effort) {
    return study_of(compiled(model).compilation.model, effort);
}

double errors_off(const Jackknifed& estimate, double truth) {
    return std::abs(estimate.value() - truth) / estimate.error();
}

// One datum y = S + noise, where S is a centred normal with this variance under the prior.
double log_evidence(double y, double variance) {
    return -y * y / (2 * variance) - std::log(2 * std::numbers::pi * variance) / 2;
}

// Between the posteriors given y ~ N(a·ξ, noise) and y ~ N(b·ξ, noise), for white ξ. The root of the two
// likelihoods' product is that of y ~ N((a + b)/2 · ξ) and 0 ~ N((a − b)/2 · ξ).
double hellinger_between(std::span<const double> a, std::span<const double> b, double y, double noise) {
    const double aa = dot(a, a);
    const double bb = dot(b, b);
    const double sum = (aa + bb + 2 * dot(a, b)) / 4 + noise;
    const double difference = (aa + bb - 2 * dot(a, b)) / 4 + noise;
    const double both = (aa - bb) / 4;
    const double overlap = log_evidence(y, sum - both * both / difference) + std::log(noise / difference) / 2;
    return std::sqrt(-std::expm1(overlap - (log_evidence(y, aa + noise) + log_evidence(y, bb + noise)) / 2));
}

} // namespace

TEST_CASE("distances under changed data match those of a Gaussian model") {
    const std::uint64_t seed = GENERATE(1, 2, 3);
    const std::array data{1.0, -2.0, 0.5};
    const std::array gains{3.0, 1.0, 0.2};
    const Stability stability =
        measure_stability(study_from("prior u ~ iid(normal(0, 1), 3)\nreport first = u[1]\n"
                                     "observe [1, -2, 0.5] ~ normal([3, 1, 0.2] * u, 0.5)",
                                     {.seed = seed}),
                          seed == 1 ? std::vector<double>() : std::vector{0.01, 0.1, 1.0, 3.0});
    CHECK(stability.doubts.reasons.empty());
    CHECK(stability.steps.back().is_bridged);
    CHECK_FALSE(stability.steps.front().is_bridged);
    for (const Perturbed& step : stability.steps) {
        std::array<double, 3> shifts{}; // in posterior sds
        double log_ratio = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const double variance = gains[i] * gains[i] + 0.25;
            shifts[i] = step.change[i] * gains[i] / (0.5 * std::sqrt(variance));
            log_ratio += log_evidence(data[i] + step.change[i], variance) - log_evidence(data[i], variance);
        }
        const double squared = dot(shifts, shifts);
        CHECK(step.size == Approx(std::sqrt(dot(step.change, step.change))));
        CHECK(errors_off(step.distance.hellinger, std::sqrt(-std::expm1(-squared / 8))) < 4);
        CHECK(errors_off(step.distance.total_variation, std::erf(std::sqrt(squared / 8))) < 4);
        CHECK(errors_off(step.distance.log_evidence_ratio, log_ratio) < 4);
        CHECK(errors_off(step.moves.back().in_spreads, std::abs(shifts[0])) < 4);
    }
    CHECK(std::abs(stability.law->exponent - 1) < std::min(4 * stability.law->error, 0.03) + 0.005);
}

TEST_CASE("bounded noise is stable only with the slope 1/2") {
    const Stability stability = measure_stability(
        study_from("prior u ~ normal(0, 10)\nobserve 1 ~ uniform(u - 1, u + 1)", {.draws = 2000, .seed = 1}),
        std::vector{0.02, 0.05, 0.1, 0.2});
    for (const Perturbed& step : stability.steps)
        CHECK(errors_off(step.distance.hellinger, std::sqrt(step.size / 2)) < 4);
    CHECK(std::abs(stability.law->exponent - 0.5) < 4 * stability.law->error);
}

TEST_CASE("distances under truncation match those of a Gaussian series") {
    const std::uint64_t seed = GENERATE(1, 2, 3);
    const Refinement refinement = measure_refinement(
        study_from("prior u ~ series(cosine(interval()), k -> (1 + k)^-1.5, normal(0, 1), 64)\n"
                   "observe 1.5 ~ normal(u(0), 0.3)",
                   {.seed = seed}),
        {});
    const auto weights = [&](std::size_t seen) {
        std::vector<double> all(refinement.reference.count);
        for (std::size_t k = 0; k < seen; ++k)
            all[k] = (k == 0 ? 1 : std::numbers::sqrt2) * std::pow(k + 1, -1.5);
        return all;
    };
    CHECK(refinement.doubts.reasons.empty());
    for (const Rung& rung : refinement.rungs) {
        const double truth =
            hellinger_between(weights(rung.count), weights(refinement.reference.count), 1.5, 0.09);
        CHECK(errors_off(rung.distance->hellinger, truth) < 4);
        CHECK((truth < 0.1) == (rung.count >= *refinement.enough));
    }
    CHECK(std::abs(refinement.law->exponent + 1) < 4 * refinement.law->error);
    CHECK(refinement.law->error < 0.04);
}

TEST_CASE("where a quarter of the reference is far, half of it makes up a rate") {
    const Refinement refinement = measure_refinement(
        study_from("prior u ~ series(cosine(interval()), k -> (1 + k)^-1, normal(0, 1), 16)\n"
                   "observe [0, 0, 0, 0] ~ normal(u([0.1, 0.35, 0.6, 0.85]), 0.05)",
                   {.seed = 1}),
        {.reference = 256});
    REQUIRE(std::ranges::equal(refinement.rungs, std::array{16UZ, 64UZ, 128UZ}, {}, &Rung::count));
    CHECK(refinement.rungs[1].distance->hellinger.value() > 0.5);
    CHECK(refinement.law);
}

TEST_CASE("coarser cells of a process, and fewer modes in the plane, keep the prior of the rest") {
    const auto check = [](const std::string& model, double count, const std::vector<double>& coarse,
                          const std::vector<double>& fine) {
        const Refinement refinement =
            measure_refinement(study_from(model, {.seed = 1}),
                               {.counts = {count}, .reference = static_cast<double>(fine.size())});
        CHECK(errors_off(refinement.rungs.front().distance->hellinger,
                         hellinger_between(coarse, fine, 1, 0.25)) < 4);
    };
    check("prior u ~ levy(interval(0, 8), normal(0, 1), 4)\nobserve 1 ~ normal(u(4.5), 0.5)", 2,
          {1, 1, 1, 1, 1, 1, 1, 1}, {1, 1, 1, 1, 1, 0, 0, 0});
    std::vector<double> fine;
    std::vector<double> coarse;
    for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
            fine.push_back(std::sqrt((i > 0 ? 2 : 1) * (j > 0 ? 2 : 1)) * std::pow(1 + std::hypot(i, j), -2));
            coarse.push_back(i < 2 && j < 2 ? fine.back() : 0);
        }
    }
    check("prior u ~ series(cosine(box([0, 1], [0, 1])), k -> (1 + k)^-2, normal(0, 1), 9)\n"
          "observe [1] ~ normal(u([[0, 0]]), 0.5)",
          4, coarse, fine);
}

TEST_CASE("the test of uniformity has its stated false-alarm rate") {
    constexpr std::size_t trials = 20'000;
    const UniformityTest test(100, rank_bins);
    const RankBand band = test.band(0.05);
    Random random(1);
    double alarms = 0;
    for (std::size_t trial = 0; trial < trials; ++trial) {
        std::vector<std::size_t> ranks(100);
        std::ranges::generate(ranks, [&] { return random.below(rank_bins); });
        const std::vector<std::size_t> counts = cumulative_counts(ranks, rank_bins);
        bool leaves = false;
        for (std::size_t rank = 0; rank < rank_bins; ++rank)
            leaves = leaves || counts[rank] < band.least[rank] || counts[rank] > band.most[rank];
        alarms += leaves ? 1 : 0;
        if (trial < 100)
            CHECK(leaves == (test.p_value(counts) <= 0.05));
    }
    CHECK(alarms / trials == Approx(0.05).margin(0.008));
}

TEST_CASE("calibration passes a right kernel on any threads, and catches one that counts the prior twice") {
    const std::uint64_t seed = GENERATE(1, 2, 3);
    Study study = study_from("prior u ~ iid(normal(0, 1), 8)\nobserve 0 * midpoints(8) ~ normal(u, 1)",
                             {.draws = 64, .seed = seed});
    const Calibration right = calibrate(study, {});
    CHECK(right.is_uniform);
    study.effort.threads = 3;
    CHECK(calibrate(study, {}).quantities.front().ranks == right.quantities.front().ranks);

    study.effort.threads = 1;
    study.sampler_for = [](const DiscreteRef& model) {
        const auto doubled = std::make_shared<DiscreteModel>(*model);
        doubled->prior_terms.push_back(
            log_densities(model->latents.front().laws, model->latents.front().input));
        return choose_sampler(doubled, "hmc");
    };
    const Calibration wrong = calibrate(study, {});
    CHECK_FALSE(wrong.is_uniform);
    CHECK_FALSE(wrong.quantities.front().is_uniform);
}
