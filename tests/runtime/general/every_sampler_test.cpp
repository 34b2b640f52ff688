// Every sampler that applies, against importance sampling and closed forms.
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

// Those that do not apply must say why.
void check_every_sampler(const std::string& model, const std::vector<Estimate>& truth) {
    INFO(model);
    std::size_t applied = 0;
    for (const std::string& sampler : sampler_names()) {
        INFO(sampler);
        const Result<Target> target = planned(model, sampler);
        if (!target) {
            CHECK_THAT(target.error().message, Catch::Contains("does not apply"));
            CHECK(target.error().notes.size() == 1);
            continue;
        }
        ++applied;
        const std::size_t draws = sampler == "smc" ? 400 : 1000; // it tempers a population for every four
        for (const std::uint64_t seed : {1U, 2U})
            CHECK(worst_score(last_report(*target, draws, seed), truth) < 5);
    }
    CHECK(applied >= 2);
}

void check_every_sampler(const std::string& model) {
    check_every_sampler(model, by_importance(model));
}

} // namespace

TEST_CASE("every scalar law, under every sampler") {
    const std::string law =
        GENERATE("normal(0.3, 2)", "laplace()", "cauchy()", "student_t(3, -1)", "horseshoe(0.5)",
                 "gpq(0.5, 0.5)", "gpq(1, 2)", "gpq(4, 3)", "lp(0.7)", "wp(0.5)", "stable(0.7)",
                 "stable(1.5, 0.5)", "stable(1, -0.8)", "stable(0.6, 1)", "uniform(-1, 2)", "gamma(0.3, 1)",
                 "inverse_gamma(2, 1)", "exponential(2)", "lognormal()", "beta(0.5, 0.5)", "half_normal()",
                 "half_cauchy()", "truncated(cauchy(), -1, 0.5)", "truncated(gpq(0.5, 0.5), -2, 1)",
                 "compound_poisson(0.7, normal())", "compound_poisson(1.5, uniform(-1, 2))",
                 "normal(0, 0.3) + cauchy(0, 0.2)", "1 - 2 * gamma(2, 3) + compound_poisson(1, laplace())");
    check_every_sampler("prior u ~ " + law +
                        "\nobserve 0.8 ~ normal(u, 0.6)\nreport r = [atan(u), atan(u)^2]\n");
}

TEST_CASE("laws of vectors and functions, under every sampler") {
    const std::string law = GENERATE(
        "series(haar(D), j -> 2^-j, stable(1.2), 4)", "levy(D, gamma(2, 2), 4)", "levy(D, laplace(), 4)",
        "levy(D, stable(1.5, 0.5), 4)", "levy(D, normal() + compound_poisson(1, normal()), 4)",
        "differences(D, laplace(), 3)", "differences(D, normal(), 3)",
        "matern(sine(D), 1, 0.5, 3) + compound_poisson(1, series(sine(D), k -> 1 / k, normal(), 3))");
    check_every_sampler(
        "domain D = interval()\nprior u ~ " + law +
        "\nobserve [0.2, 1.1] ~ normal(u([0.3, 0.8]), 0.7)\nreport r = atan(u([0.1, 0.55, 0.9]))\n");
}

TEST_CASE("likelihoods of every kind, under every sampler") {
    const std::string line = GENERATE(
        "[3, 0] ~ poisson(exp(u))", "[1, 0] ~ bernoulli(sigmoid(u))", "[4, 1] ~ binomial(5, sigmoid(u))",
        "[6, 1] ~ negative_binomial(exp(u), s)", "[1.5, 0.4] = exp(u) * eta", "[1, 0] ~ student_t(1 + s, u)",
        "[1, 0] ~ uniform(u - 1, u + 1)", "[1, 0] ~ normal(step(u), 0.5)", "[1, 0.5] ~ normal(sqrt(u), s)",
        "[1, 0] ~ potential(y -> sum(abs(y - u)) / s)", "[1, 0] ~ stable(1.3, 0, s, u)");
    check_every_sampler(
        "prior u ~ iid(laplace(), 2)\nprior s ~ gamma(4, 4)\nnoise eta ~ lognormal(0, 0.5)\nobserve " + line +
        "\nreport r = concat(atan(u), [s])\n");
}

TEST_CASE("no sampler counts the prior twice, or forgets its mean") {
    check_every_sampler("prior u ~ normal(0, 1)\nobserve 1 ~ normal(u, 1)\nreport r = [u, (u - 0.5)^2]\n",
                        {{0.5}, {0.5}});
    check_every_sampler(
        "prior mu ~ normal(5, 3)\nprior m ~ normal(mu, 1)\nobserve 0 ~ normal(m, 1)\nreport r = [mu, m]\n",
        {{10.0 / 11}, {5.0 / 11}});
    check_every_sampler("prior m ~ normal(5, 1)\nobserve 0 ~ normal(m, 1)\nreport r = m\n", {{2.5}});
}

TEST_CASE("mirror modes get equal weights, under every sampler") {
    check_every_sampler("prior u ~ iid(laplace(), 2)\nobserve [4, 1] ~ normal([u[1]^2, u[1] * u[2]], 0.5)\n"
                        "report r = [atan(u[1]), atan(u[1] * u[2])]\n");
}

} // namespace bip::testing
