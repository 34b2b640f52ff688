// The moves of a path's increments and of a sheet's jumps, against importance sampling.
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

// The report has levels, and measures of how they are shared among the increments.
TEST_CASE("exchanges alone leave the posterior invariant") {
    const auto [law, line] = GENERATE(table<std::string, std::string>({
        {"levy(D, cauchy(0, 0.5), 40)", "[1, 6] ~ poisson(2 * exp(atan(u([0.3, 0.8]))))"},
        {"levy(D, gamma(2, 2), 100)", "[0.2, 1.1] ~ normal(cells(u, 2), s)"},
        {"levy(D, laplace(), 30)", "[-0.4, 0.8] ~ normal(u([0.3, 0.8]), 0.5)"},
        {"levy(D, stable(1.2, 0.7), 12)", "[0.2, 0.8] ~ normal(cells(tanh(u), 2), 0.5)"},
        {"differences(D, cauchy(0, 0.05), 20)", "[0, 0.3] ~ normal(cells(tanh(u), 2), 0.5)"},
    }));
    const std::string model = "domain D = interval()\nprior s ~ uniform(0.3, 0.8)\nprior u ~ " + law +
                              "\nobserve " + line +
                              "\nlet v = cells(u, 10)\nlet steps = abs(v[2:10] - v[1:9])\n"
                              "report r = concat(atan(u([0.25, 0.55, 0.9])), atan(max(steps)), "
                              "mean(atan(30 * steps)), atan(100 * abs(u(0.01))), s)\n";
    INFO(model);
    const Result<Target> target = planned(model);
    REQUIRE(target);
    CHECK(target->sampler == "exchange");
    const std::vector<Estimate> truth = by_importance(model);
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(*target, 250, seed), truth) < 5);
}

TEST_CASE("the moves of a sheet's jumps leave the posterior invariant") {
    const std::string model = "prior u ~ levy(box([0, 1], [0, 2]), compound_poisson(1.5, normal()), 4)\n"
                              "observe [0.1, 1.5, 0.8, 0.2] ~ normal(radon(u, [0.3, 2], 2), 0.6)\n"
                              "let v = u([[0.3, 1.5], [0.8, 0.6], [0.9, 1.9]])\nreport r = concat(atan(v), "
                              "abs(v) < 1e-9, step(v[3] - v[1] - 1e-9))\n";
    const Result<Target> target = planned(model);
    REQUIRE(target);
    const std::vector<Estimate> truth = by_importance(model);
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(*target, 400, seed), truth) < 5);
}

TEST_CASE("a path that is entangled with other unknowns keeps its gradients") {
    const std::string law = GENERATE("normal() + levy(D, cauchy(), 20)", "levy(D, cauchy(0, s), 20)");
    const Result<Target> target = planned("domain D = interval()\nprior s ~ lognormal()\nprior u ~ " + law +
                                          "\nobserve [1, 6] ~ poisson(exp(atan(u([0.3, 0.8]))))\n");
    REQUIRE(target);
    CHECK(target->sampler == "hmc");
}

} // namespace bip::testing
