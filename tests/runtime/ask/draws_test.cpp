// Draws of expressions, against closed forms and against the summary of the run that they replay.
#include "runtime/ask/draws.hpp"
#include "runtime/problem.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace bip::testing {
namespace {

Problem asked(const std::string& model, const std::vector<std::string>& questions) {
    Problem problem = compile_problem("m.bip", model, {}, questions);
    REQUIRE(problem.compilation.diagnostics.empty());
    return problem;
}

JointDraws drawn(const Problem& problem, std::uint64_t seed, const KeptRun* run = nullptr) {
    Result<JointDraws> draws =
        draws_of({.quantities = problem.compilation.answers, .run = run, .seed = seed});
    INFO((draws ? "" : draws.error().message));
    REQUIRE(draws);
    return *std::move(draws);
}

void check_mean(const JointDraws& draws, std::size_t quantity, double mean) {
    const EntrySummary summary = summarise(draws.entry(quantity, 0), draws.chains);
    INFO("quantity " << quantity << ": " << summary.mean << " against " << mean);
    CHECK(summary.ess_bulk > 100);
    CHECK(std::abs(summary.mean - mean) < 4 * summary.sd / std::sqrt(summary.ess_bulk));
}

} // namespace

TEST_CASE("draws under the prior have its moments") {
    const std::uint64_t seed = GENERATE(1, 2, 3);
    const auto [model, question, mean] = GENERATE(table<std::string, std::string, double>({
        {"prior a ~ normal(1, 2)\nprior b ~ normal(1, 2)", "(a - b)^2", 8},
        {"prior k ~ uniform(1, 3)\nprior g ~ gamma(k, 2)", "g * k", 13.0 / 6},
        {"prior w ~ levy(interval(), normal(), 4)", "w(0.4) * w(0.9)", 0.5},
        // Not exact on any mesh: E exp(ξ·√2 sin πx) = exp(sin² πx), whose mean is √e · I₀(1/2).
        {"prior u ~ series(sine(interval()), 1, normal(), 1)", "integral(exp(u))",
         std::exp(0.5) * std::cyl_bessel_i(0, 0.5)},
        // The guard on the sd leaves s half-normal.
        {"prior s ~ normal()\nprior v ~ normal(0, s)", "s + v", std::sqrt(2 / std::numbers::pi)},
        // The two differences are d and −d, so d has the density exp(−2|d|).
        {"prior u ~ differences(circle(), laplace(), 2, normal())", "abs(u(0.7) - u(0.2))", 0.5},
    }));
    INFO(model);
    check_mean(drawn(asked(model, {question}), seed), 0, mean);
}

TEST_CASE("unrelated quantities share their random numbers, unless one needs both") {
    const std::string model =
        "domain I = interval()\nprior a ~ series(sine(I), 1, normal(), 4)\nprior s ~ lognormal()\n"
        "prior b ~ series(sine(I), s, cauchy(), 8)\n";
    const JointDraws apart = drawn(asked(model, {"coefficients(a)", "coefficients(b) / s"}), 5);
    for (std::size_t draw = 0; draw < 20; ++draw) {
        const double level = std::erfc(-apart.quantities[0].values(draw, 3) / std::numbers::sqrt2) / 2;
        CHECK(std::atan(apart.quantities[1].values(draw, 3)) / std::numbers::pi + 0.5 ==
              Approx(level).margin(1e-6));
    }
    const JointDraws joined = drawn(asked(model, {"a(0.3)", "b(0.3)", "a(0.3) * b(0.3) > 0"}), 5);
    check_mean(joined, 2, 0.5);
    CHECK(drawn(asked(model, {"a"}), 5).entry(0, 1) == drawn(asked(model, {"a"}), 5).entry(0, 1));
    CHECK(drawn(asked(model, {"a"}), 5).entry(0, 1) != drawn(asked(model, {"a"}), 6).entry(0, 1));
}

TEST_CASE("a question sees the very draws of the run, whichever unknowns it names") {
    const std::string sampler = GENERATE(as<std::string>(), "gaussian", "slice");
    Problem problem =
        asked("prior u ~ levy(interval(), normal(0, s), 4)\nprior c ~ normal(3, 1)\nprior s ~ lognormal()\n"
              "observe [1, 2] ~ normal(c + u([0.2, 0.8]), 0.5)\nreport q = c * integral(u)",
              {"c * integral(u)"});
    const ScratchFolder folder;
    const RunOptions options{.seed = 1, .draws = 150, .folder = folder.path / "out"};
    const PlannedRun planned = plan_run(problem, certify(problem).value(), {.sampler = sampler}).value();
    const RunOutcome outcome = run(planned.target, options, planned.subject, {}).value();
    const KeptRun kept = keep_run(problem.compilation.model, *planned.model, options, outcome);

    const JointDraws draws = drawn(problem, 1, &kept);
    CHECK(draws.count() == 600);
    const EntrySummary summary = summarise(draws.entry(0, 0), draws.chains);
    CHECK(summary.mean == Approx(outcome.summaries.back().mean).epsilon(1e-10));
    // ESS depends on the draws' order. So does R-hat, but its folded ranks turn on the last bits.
    CHECK(summary.ess_bulk == Approx(outcome.summaries.back().ess_bulk).epsilon(1e-10));

    CHECK(
        !draws_of({.quantities = problem.compilation.answers, .run = &kept, .stopped = [] { return true; }}));
    std::filesystem::resize_file(kept.folder / "log/chain-2.log", 200);
    CHECK_THAT(draws_of({.quantities = problem.compilation.answers, .run = &kept}).error().message,
               Catch::Contains("damaged"));
}

} // namespace bip::testing
