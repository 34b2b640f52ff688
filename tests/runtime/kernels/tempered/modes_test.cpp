// Separated modes under the sampler that bip chooses itself.
#include "tests/runtime/kernels/tempered/whole_runs.hpp"

namespace bip::testing {
namespace {

RunOutcome check_chance(const std::string& model, double truth, std::uint64_t seed,
                        const std::optional<std::string>& sampler = std::nullopt) {
    CAPTURE(model, truth, seed);
    RunOutcome outcome = sampled(model, sampler, {.seed = seed});
    CAPTURE(outcome.summaries.back().mean, outcome.shortfall);
    CHECK(outcome.converged);
    CHECK(std::abs(score_of_chance(outcome, truth)) < 4.5);
    return outcome;
}

} // namespace

TEST_CASE("two modes are weighed with no tuning") {
    const LineModel model = GENERATE(from_range(two_mode_models));
    const double truth = model.chance();
    for (const std::uint64_t seed : {1U, 2U, 3U}) {
        check_chance(model.with_report(), truth, seed);
        check_chance(model.with_report(), truth, seed, "pcn");
    }
}

TEST_CASE("a frequency is weighed against its alias, among many lower modes") {
    // The data cannot tell f from 30 − f, so the prior gives the odds.
    const std::string noise = GENERATE("normal(wave, 0.05)", "laplace(wave, 0.05)");
    check_chance("let t = linspace(1, 30, 30) / 30\n"
                 "prior f ~ truncated(exponential(1 / 20), 0, 30)\nprior phase ~ uniform(0, 2 * pi)\n"
                 "prior size ~ lognormal()\nlet wave = size * sin(2 * pi * f * t + phase)\n"
                 "observe sin(2 * pi * 7.3 * t + 1) ~ " +
                     noise + "\nreport high = step(f - 15)\n",
                 1 / (1 + std::exp((22.7 - 7.3) / 20)), GENERATE(1U, 2U));
}

TEST_CASE("unordered peaks take each order equally often") {
    // Peaks that are declared one by one are found as six modes, and those of a vector as one.
    const std::string unknowns = GENERATE("prior x ~ iid(uniform(0, 1), 3)\nprior h ~ iid(lognormal(), 3)\n",
                                          "prior a ~ uniform(0, 1)\nprior b ~ uniform(0, 1)\nprior c ~ "
                                          "uniform(0, 1)\nprior h ~ iid(lognormal(), 3)\n"
                                          "let x = [a, b, c]\n");
    check_chance(unknowns + "let peak = (place, size) -> size * exp(-((midpoints(30) - place) / 0.08)^2)\n"
                            "observe peak(0.2, 1) + peak(0.5, 2) + peak(0.8, 1.5) ~ "
                            "laplace(peak(x[1], h[1]) + peak(x[2], h[2]) + peak(x[3], h[3]), 0.05)\n"
                            "report sorted = step(x[2] - x[1]) * step(x[3] - x[2])\n",
                 1.0 / 6, GENERATE(1U, 2U));
}

TEST_CASE("a shifted field that is seen through a square takes both signs") {
    // The data fix ±u, with the constant term at ±1, where the prior's densities are as exp(0.8) to 1.
    const std::string modes = GENERATE("17", "101");
    check_chance("let x = midpoints(12)\n"
                 "prior u ~ series(fourier(circle()), k -> (1 + k^2)^-2, normal(), " +
                     modes +
                     ", shift = k -> 0.4 * step(0.5 - k))\n"
                     "observe (1 + 0.2 * cos(2 * pi * x))^2 ~ normal(u(x)^2, 0.02)\n"
                     "report positive = step(integral(u))\n",
                 1 / (1 + std::exp(-0.8)), GENERATE(1U, 2U));
}

TEST_CASE("tempering takes over where the modes are too many to list") {
    // Noises that differ a little keep the entries from being reordered.
    const std::string model =
        "prior u ~ iid(normal(0.25, 1), 9)\n"
        "observe linspace(1, 1, 9) ~ normal(u^2, linspace(0.1, 0.1001, 9))\nreport positive = step(u[1])\n";
    const LineModel each{"", "bell(u - 0.25, 1) * bell(1 - u^2, 0.1)", 2, 0};
    const RunOutcome outcome = sampled(model, std::nullopt, {.chains = 2, .seed = 1, .draws = 48});
    REQUIRE(outcome.estimates.size() == 1);
    const KernelEstimate& evidence = outcome.estimates.front();
    CHECK(std::abs(evidence.value - 9 * std::log(each.evidence())) < 4.5 * evidence.standard_error);
    CHECK(std::abs(score_of_chance(outcome, each.chance())) < 4.5);
}

TEST_CASE("with no gradient to search by, chains in a negligible mode start again") {
    const RunOutcome outcome = sampled("prior a ~ normal(0, 3)\nprior v ~ iid(normal(), 40)\n"
                                       "observe 20 ~ normal(sum(step(v)), 9)\nobserve 4 ~ normal(a^2, 0.01)\n"
                                       "observe 2 ~ normal(a, 0.05)\nreport positive = step(a)\n",
                                       std::nullopt, {.chains = 6, .seed = GENERATE(1U, 2U), .draws = 16});
    CHECK(outcome.summaries.back().mean == 1);
}

// It has a mode whose log likelihood is lower by 5, little more than two draws from one mode may differ.
TEST_CASE("no chain stays in a minor mode of Hosseini's Example 4") {
    const RunOutcome outcome = sampled(text_of_file("models/hosseini_4_quadratic.bip"), std::nullopt,
                                       {.seed = GENERATE(1U, 14U, 19U, 33U), .draws = 100});
    CHECK(outcome.max_r_hat < 1.2);
}

// Both readings hold a chain. By a fine grid over b and the path, the log odds of b > 0.15 are −14 and 41.
TEST_CASE("under an unknown scale of the steps, a burst is read the far likelier way") {
    const int length = GENERATE(10, 18);
    const std::string model =
        "let t = linspace(1, 400, 400)\nlet y = 1.4 * sin(t^2) + 20 * (t > 80) * (t <= 80 + " +
        std::to_string(length) +
        ")\nprior b ~ lognormal(-2, 1.5)\n"
        "prior u ~ differences(interval(0, 400), laplace(0, b), 400, level = normal(0, 20))\n"
        "observe y ~ student_t(3, cells(u, 400), 1)\nreport jumps = b > 0.15\n";
    const RunOutcome outcome =
        sampled(model, "markov", {.seed = GENERATE(1U, 2U), .draws = 16, .warm_up = 24});
    CHECK(outcome.summaries.back().mean == (length > 10 ? 1 : 0));
}

TEST_CASE("a short warm-up leaves out the search") {
    const std::size_t warm_up = GENERATE(0U, 1U, 5U, 21U, 26U);
    const std::string noise = GENERATE("normal", "laplace");
    const RunOutcome outcome = sampled("prior u ~ normal()\nobserve 1 ~ " + noise + "(exp(u), 1)\n",
                                       std::nullopt, {.draws = 16, .warm_up = warm_up});
    CHECK(outcome.draws == 16);
    CHECK(outcome.summaries.front().sd > 0);
}

} // namespace bip::testing
