// Lévy processes, ordered laws and `differences` priors, against the laws that parts of them must have.
#include "compiler/fault.hpp"
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace bip::testing {
namespace {

const std::string domains = "domain I = interval()\ndomain T = circle()\n";

struct WeightedDraw {
    double value;
    double weight;
};

// Of an expression in u: draws of the latents, weighted by the prior's terms.
std::vector<WeightedDraw> draws_of(const std::string& priors, const std::string& expression,
                                   std::size_t count) {
    const Problem problem = compiled(domains + priors, {}, {expression});
    Discretiser discretiser;
    const Value value = discretiser.value(problem.compilation.answers.front());
    discretiser.prior_terms.push_back(filled(0));
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents),
                                        .wanted = {value, total(concatenate(discretiser.prior_terms))}});
    Random random(1);
    std::vector<WeightedDraw> draws(count);
    for (WeightedDraw& draw : draws) {
        evaluator.run(draw_state(discretiser.latents, random).value());
        draw = {evaluator.output(0).front(), std::exp(evaluator.output(1).front())};
    }
    return draws;
}

// Kolmogorov's statistic exceeds 2.3 with probability 5e-5.
void check_law(const std::string& priors, const std::string& expression, std::string_view family,
               const std::vector<double>& shapes = {}) {
    INFO(priors << "; " << expression);
    constexpr std::size_t count = 5000;
    std::vector<WeightedDraw> draws = draws_of(priors, expression, count);
    std::ranges::sort(draws, {}, &WeightedDraw::value);
    const LawRef law = law_family(family)->standard(shapes);
    double worst = 0;
    for (std::size_t i = 0; i < count; i += 50)
        worst = std::max(worst, std::abs(law->cdf(draws[i].value) - static_cast<double>(i) / count));
    CHECK(worst * std::sqrt(count) < 2.3);
}

// A mean and its squared error.
std::pair<double, double> mean_of(std::span<const WeightedDraw> draws) {
    double mass = 0;
    double sum = 0;
    for (const auto& [value, weight] : draws) {
        mass += weight;
        sum += weight * value;
    }
    double squares = 0;
    for (const auto& [value, weight] : draws)
        squares += std::pow(weight * (value - sum / mass), 2);
    return {sum / mass, squares / (mass * mass)};
}

} // namespace

TEST_CASE("after unit length, a Lévy process has the law of its increments") {
    const auto process = [](const std::string& increments) {
        return "prior a ~ uniform(0.69999, 0.70001)\nprior u ~ levy(interval(0, 2), " + increments + ", 14)";
    };
    check_law(process("gamma(0.7, 2)"), "2 * u(0.99)", "gamma", {0.7});
    check_law(process("gamma(a, 1) + gamma(2, 1)"), "u(0.99)", "gamma", {2.7});
    check_law(process("laplace(1, 3)"), "(u(0.99) - 1) / 3", "laplace");
    check_law(process("gamma(1, 1) - gamma(1, 1)"), "u(0.99)", "laplace");
    check_law(process("2 * cauchy() + cauchy(1, 1) + 4"), "(u(0.99) - 5) / 3", "cauchy");
    check_law(process("stable(1.5, 0.8, 2, 1)"), "(u(0.99) - 1) / 2", "stable", {1.5, 0.8});
    check_law(process("stable(1, -1)"), "u(0.99)", "stable", {1, -1});
    check_law(process("stable(a, a)"), "u(0.99)", "stable", {0.7, 0.7});
}

TEST_CASE("an ordered law gives the order statistics") {
    check_law("prior u ~ ordered(uniform(1, 3), 5)", "(u[2] - 1) / 2", "beta", {2, 4});
    check_law("prior u ~ ordered(-2 * uniform(0, 1), 5)", "1 + u[2] / 2", "beta", {2, 4});
    check_law("prior u ~ ordered(uniform(0, 1), 5)", "u[5] - u[1]", "beta", {4, 2});
    check_law("prior u ~ ordered(gamma(0.5, 1) + gamma(0.5, 1), 3)", "3 * u[1]", "exponential");
}

TEST_CASE("differences of any law add up to 0") {
    check_law("prior u ~ differences(I, uniform(-1, 2), 1)", "(u(0.5) + 1) / 2", "uniform");
    check_law("prior u ~ differences(I, normal(3, 2), 1)", "u(0.5) / sqrt(2)", "normal");
    // The density is ∝ (1 + u)² (1 − u)².
    check_law("prior u ~ differences(I, 2 * (gamma(3, 1) - 1), 1)", "(u(0.5) / 2 + 1) / 2", "beta", {3, 3});
    CHECK_THAT(faults_of(domains + "prior u ~ differences(I, gamma(2, 1), 4)\ndata y = simulate()\n"
                                   "observe y ~ normal(u(0.5), 1)",
                         "y"),
               Catch::Contains("all one sign"));
}

TEST_CASE("the latents of truncated differences agree with draws that are kept if inside") {
    for (const std::string law :
         {"truncated(differences(I, laplace(0, 1), 3), 0, inf)",
          "truncated(differences(I, cauchy(0.3, 0.5), 3, level = normal(1, 1)), 0, 2)",
          "truncated(differences(T, laplace(0, 1), 3, level = gamma(2, 2)), 0, 3)",
          "truncated(truncated(1 - 2 * differences(I, normal(), 2), -inf, 2), -1, 5)"}) {
        INFO(law);
        const std::string expression = "atan(u(0.1) + 3 * abs(u(0.9) - u(0.1)))";
        const Problem problem = compiled(fmt::format("{}prior u ~ {}", domains, law), {}, {expression});
        std::vector<WeightedDraw> kept;
        kept.reserve(2000);
        for (std::uint64_t seed = 0; seed < 2000; ++seed)
            kept.push_back(
                {Discretiser(0, seed).value(problem.compilation.answers.front())->entries.front(), 1});
        const auto [expected, variance] = mean_of(kept);
        const auto [found, own_variance] = mean_of(draws_of("prior u ~ " + law, expression, 20000));
        CHECK(found == Approx(expected).margin(4 * std::sqrt(variance + own_variance)));
        CHECK(own_variance < 2 * variance);
    }
}

TEST_CASE("a truncation whose mass would vary, or whose entries are not independent, is refused") {
    for (const char* law : {"truncated(differences(I, laplace(), 4), a, inf)",
                            "truncated(a * differences(I, laplace(), 4), 0, 1)",
                            "truncated(differences(I, laplace(), 4, level = normal(a, 1)), 0, 1)",
                            "truncated(differences(I, laplace(), 4) + field(I, x -> x), 0, 1)",
                            "truncated(2 * mvnormal(0, [[2, 1], [1, 2]]), 0, 1)",
                            "truncated(ordered(normal(), 2) + 1, 0, 1)"}) {
        INFO(law);
        CHECK_THAT(faults_of(domains + "prior a ~ normal()\nprior u ~ " + law),
                   Catch::Contains("`truncated` cuts"));
    }
}

} // namespace bip::testing
