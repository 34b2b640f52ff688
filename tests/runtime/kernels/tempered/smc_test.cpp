// Tempered populations: the evidence against closed forms, and the modes' weights against quadrature.
#include "tests/runtime/kernels/tempered/whole_runs.hpp"

namespace bip::testing {
namespace {

void check_evidence(const RunOutcome& outcome, double truth) {
    REQUIRE(outcome.estimates.size() == 1);
    const KernelEstimate& estimate = outcome.estimates.front();
    CAPTURE(estimate.value, estimate.standard_error, truth);
    CHECK(estimate.name == "log_evidence");
    CHECK(std::abs(estimate.value - truth) < 4.5 * estimate.standard_error);
    CHECK(estimate.standard_error < 0.15);
}

} // namespace

TEST_CASE("the evidence matches closed forms") {
    const auto [model, evidence] = GENERATE(table<std::string, std::string>({
        {"prior mu ~ normal(5, 3)\nprior m ~ normal(mu, 1)\nobserve 0 ~ normal(m, 1)",
         "exp(-25 / 22) / sqrt(22 * pi)"},
        {"prior u ~ iid(normal(), 3)\nobserve [1, 0, -1] ~ normal(u, 0.1)",
         "exp(-1 / 1.01) / (2.02 * pi)^1.5"},
        {"prior rate ~ gamma(2, 1)\nobserve 7 ~ poisson(rate)", "8 / 2^9"},
        {"prior u ~ cauchy(0, 1e4)\nobserve 3 ~ normal(u, 0.01)", "1 / (1e4 * pi)"},
        // Where the model is undefined, the prior's mass counts as giving the data no density.
        {"prior u ~ normal()\nobserve 0 ~ normal(sqrt(u)^2, 1)", "1 / (4 * sqrt(pi))"},
        {"prior s ~ uniform(-3, 1)\nobserve 0 ~ normal(0, 1 / s)", "1 / (8 * sqrt(2 * pi))"},
        // The steps x and −x have the density exp(−2 |x|), whose constant bip does not know.
        {"prior u ~ differences(interval(), laplace(), 1)\nobserve 0 ~ laplace(u(0.5), 1)", "1 / 3"},
    }));
    INFO(model);
    const std::uint64_t seed = GENERATE(1U, 2U);
    check_evidence(sampled(model + "\n", "smc", {.seed = seed, .draws = 32, .warm_up = 16}),
                   std::log(evaluated(evidence).front()));
}

TEST_CASE("tempering weighs two modes") {
    const LineModel model = GENERATE(from_range(two_mode_models));
    INFO(model.text);
    const std::uint64_t seed = GENERATE(1U, 2U);
    const RunOutcome outcome =
        sampled(model.with_report(), "smc", {.seed = seed, .draws = 100, .warm_up = 16});
    CHECK(std::abs(score_of_chance(outcome, model.chance())) < 4.5);
    check_evidence(outcome, std::log(model.evidence()));
}

TEST_CASE("tempered draws repeat on any number of threads") {
    const auto on = [](std::size_t threads) {
        return sampled(two_mode_models.front().with_report(), "smc",
                       {.threads = threads, .draws = 20, .warm_up = 8});
    };
    const RunOutcome one = on(1);
    const RunOutcome three = on(3);
    CHECK(one.summaries.front().mean == three.summaries.front().mean);
    CHECK(one.estimates.front().value == three.estimates.front().value);
}

TEST_CASE("tempering says so if the prior never reaches the data") {
    const Result<RunOutcome> outcome =
        try_sampling("prior u ~ normal()\nobserve 30 ~ uniform(u - 1, u + 1)\n", "smc", {.chains = 1});
    REQUIRE_FALSE(outcome);
    CHECK_THAT(outcome.error().message, Catch::Contains("no draw from the prior"));
}

} // namespace bip::testing
