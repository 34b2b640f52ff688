// Choosing moves, sign flips, starts, and sampling the prior.
#include "runtime/kernels/general/flips.hpp"
#include "runtime/plan/general.hpp"
#include "runtime/problem.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip::testing {
namespace {

Result<PlannedRun> planned_with(const std::string& model, const SamplingChoices& choices) {
    Problem problem = compiled(model);
    return plan_run(problem, problem.certificate(), choices);
}

// The count of a chain after its warm-up.
std::uint64_t not_finite_in(const Kernel& kernel) {
    Random random(1);
    Chain chain = kernel.start(random);
    std::size_t number = 0;
    for (const std::size_t length : kernel.warm_up_rounds(std::nullopt)) {
        Lane lane{&chain, Random(1, 0, number + 1)};
        const Round round{.number = number++, .draws = length, .warm_up = true};
        kernel.advance({&lane, 1}, round);
        kernel.pool({&chain, 1}, round);
    }
    return chain.not_finite;
}

} // namespace

TEST_CASE("signs are flipped only where the posterior is even") {
    const auto [prior, prediction, flips] = GENERATE(table<std::string, std::string, bool>({
        {"laplace()", "sum(u)^2", true},
        {"laplace()", "abs(u[1]) + u[2]", true},
        {"laplace()", "a * u[1]", true},
        {"laplace(0.1)", "sum(u)^2", false},
        {"laplace()", "sum(u)^2 + 0.001 * u[1]", false},
        {"laplace()", "u[1]^3", false},
    }));
    CAPTURE(prior, prediction);
    const Result<Target> target = planned("prior a ~ normal()\nprior u ~ iid(" + prior +
                                              ", 3)\nobserve 2 ~ normal(" + prediction + ", 0.1)\n",
                                          "slice");
    CHECK(target->kernel->description().contains("sign flips") == flips);
}

TEST_CASE("entries that the data hardly see do not decide which mirror image a chain is in") {
    const Problem problem =
        compiled("prior u ~ iid(normal(), 3)\nobserve 4 ~ normal(dot([2, 0.01, 0.01], u)^2, 0.1)\n");
    const PosteriorRef posterior =
        posterior_of(std::make_shared<const DiscreteModel>(discretise(problem.compilation.model, 0)));
    BlockHeight height(posterior, posterior->all());
    const double sign = GENERATE(1, -1);
    Buffer position{sign, sign * 1.5, sign * 1.5};
    Flips(posterior).align(position, std::array{1.0, -1.0, -1.0}, height);
    CHECK(position == Buffer{1, 1.5, 1.5});
}

TEST_CASE("entries that flip alone visit all their modes") {
    const Result<Target> target =
        planned("prior u ~ iid(normal(), 20)\nobserve linspace(2, 4, 20) ~ normal(u^2, 0.05)\n"
                "report r = [u[1] > 0, u[20] > 0, u[3] * u[11] > 0]\n");
    for (const std::uint64_t seed : {1U, 2U, 3U})
        CHECK(worst_score(last_report(*target, 500, seed), std::vector<Estimate>(3, {0.5})) < 4.5);
}

TEST_CASE("a map that is NaN on part of the prior is rejected there, and counted") {
    const std::string sampler = GENERATE("gaussian", "slice", "pcn", "nuts");
    const Result<Target> target =
        planned("prior u ~ normal()\nobserve 0.2 ~ normal(sqrt(u), 0.5)\n", sampler);
    CHECK(not_finite_in(*target->kernel) > 0);
    const Result<Target> sound = planned("prior u ~ normal()\nobserve 0.2 ~ normal(atan(u), 0.5)\n", sampler);
    CHECK(not_finite_in(*sound->kernel) == 0);
}

TEST_CASE("a start is found inside narrow bounded noise") {
    const Result<Target> target =
        planned("prior u ~ iid(normal(), 30)\nlet y = linspace(-2, 2, 30)\n"
                "observe y ~ uniform(u - 0.01, u + 0.01)\nreport r = max(abs(u - y))\n");
    CHECK(target->sampler == "slice");
    CHECK(last_report(*target, 100, 1).chance_below(0, 0.01).value == 1);
}

TEST_CASE("--init places a chain") {
    const std::string model = "domain D = interval()\nprior s ~ lognormal()\nprior b ~ beta(2, 2)\n"
                              "prior u ~ series(cosine(D), k -> s / (1 + k)^2, laplace(), 16)\n"
                              "observe 1 ~ normal(u(0.5)^3 + b)\n";
    const auto refusal = [&](const std::string& start) {
        return planned_with(model, {.starts = {start}}).error().message;
    };
    CHECK_THAT(refusal("b=1.5"), Catch::Contains("no draw of the prior of `b`"));
    CHECK_THAT(refusal("c=1"), Catch::Contains("takes an unknown"));
    CHECK_THAT(refusal("b=[1, 2]"), Catch::Contains("`b` is a number"));
    CHECK_THAT(refusal("b=s"), Catch::Contains("must be known"));

    const Target target =
        planned_with(model, {.sampler = "pcn", .starts = {"b = 0.9", "u=x -> 3 * cos(pi * x)"}})->target;
    Random random(1);
    Chain chain = target.kernel->start(random);
    Buffer state(target.state_size);
    Lane lane{&chain, random, state};
    target.kernel->advance({&lane, 1}, {.draws = 1, .thinning = 0});
    Buffer saved(18);
    target.replay()->saved_entries(state, saved);
    CHECK(distance(std::span(saved).subspan(1), evaluated("concat([0.9], 3 * cos(pi * midpoints(16)))")) <
          1e-3);
}

TEST_CASE("--prior leaves the data out") {
    const std::string data = "\nobserve 9 ~ normal(u(0.5), 0.1)\n";
    const Result<PlannedRun> free = planned_with(
        "prior u ~ levy(interval(), gamma(3, 2), 4)" + data + "report r = u(0.9)\n", {.prior_only = true});
    CHECK(free->target.sampler == "direct");
    // Two differences add up to 0, so the cell's density is ∝ exp(−2|x|).
    const Result<PlannedRun> tied =
        planned_with("prior u ~ differences(interval(), laplace(), 1)" + data + "report r = abs(u(0.5))\n",
                     {.prior_only = true});
    for (const std::uint64_t seed : {1U, 2U, 3U}) {
        CHECK(std::abs(last_report(free->target, 1000, seed).mean(0).score(1.5)) < 4.5);
        CHECK(std::abs(last_report(tied->target, 1000, seed).mean(0).score(0.5)) < 4.5);
    }
}

TEST_CASE("Cauchy modes that the data do not see keep their prior's tails") {
    const std::string sampler = GENERATE("collapsed", "hmc");
    const Result<Target> target = planned(
        "prior u ~ iid(cauchy(), 256)\nobserve linspace(-3, 3, 10) ~ normal(u[1:10], 0.1)\n"
        "let rest = u[11:256]\nreport r = [mean(rest < -tan(0.49 * pi)), mean(rest > tan(0.49 * pi))]\n",
        sampler);
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(*target, 500, seed), std::vector<Estimate>(2, {0.01})) < 4.5);
}

} // namespace bip::testing
