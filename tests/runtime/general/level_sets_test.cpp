// Level sets of unknown fields: their areas against closed forms, and a posterior.
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

#include <numbers>

namespace bip::testing {

TEST_CASE("a level set has its area, to second order") {
    using std::numbers::pi;
    constexpr double level = 0.31;
    const auto [expression, area] = GENERATE_COPY(table<std::string, double>({
        {"integral(step(wave - a))", std::acos(level) / pi},
        {"integral(wave < a)", 1 - std::acos(level) / pi},
        {"integral(max(line - a, 0) >= 0)", 1},
        {"integral(min(line - a, 0) > 0)", 0},
        {"integral(bowl <= a^2)", pi * level * level},
        {"mean(radon(bowl > a^2, [0], 7, extent = 1))", 1 - pi * level * level},
    }));
    CAPTURE(expression);
    const Problem problem = compiled(R"(prior a ~ normal()
let line = field(interval(), x -> x)
let wave = field(interval(), x -> cos(pi * x))
let bowl = field(box([0, 1], [0, 1]), (x, y) -> (x - 0.47)^2 + (y - 0.52)^2)
)",
                                     {}, {expression});
    Discretiser discretiser(2);
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    evaluator.run(std::array{level});
    CHECK(evaluator.output(0).front() == Approx(area).margin(1e-4));
}

// The set is [0, x] or [x, 1], where x solves a + b x = 0, so importance sampling needs no mesh.
TEST_CASE("slices sample a level set's posterior") {
    const std::string priors = "prior a ~ normal()\nprior b ~ normal(0, 2)\n";
    const std::string report = ", 0.1)\nreport r = [a, b, tanh(a * b), a > 0, a + b > 0]\n";
    const std::vector<Estimate> truth =
        by_importance(priors + "observe 0.25 ~ normal((max(a + b, 0) - max(a, 0)) / b" + report);
    const Result<Target> target =
        planned(priors + "observe 0.25 ~ normal(integral(step(a + b * field(interval(), x -> x)))" + report);
    REQUIRE(target);
    CHECK(target->sampler == "slice");
    for (const std::uint64_t seed : {1U, 2U, 3U})
        CHECK(worst_score(last_report(*target, 1000, seed), truth) < 4.5);
}

} // namespace bip::testing
