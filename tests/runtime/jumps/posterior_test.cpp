// Compound Poisson priors against their cumulants, and their posteriors against closed forms and importance
// sampling.
#include "runtime/laws/special.hpp"
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip::testing {
namespace {

constexpr double most_errors = 4.5;

const std::string domains = "domain I = interval(0, 2)\nbasis B = cosine(I)\n";

void check_means(const std::string& model, std::span<const Estimate> truths, std::size_t draws = 300) {
    INFO(model);
    const Target target = planned(domains + model).value();
    REQUIRE(target.sampler == "jumps");
    for (const std::uint64_t seed : {1U, 2U})
        CHECK(worst_score(last_report(target, draws, seed), truths) < most_errors);
}

void check_by_importance(const std::string& model) {
    check_means(model, by_importance(domains + model, 30'000));
}

// x is the sum of N jumps N(1, 0.5²), and the datum is x + N(0, variance). Gives the means of x and of N.
std::array<double, 2> mixture_means(double datum, double variance,
                                    const std::function<double(double)>& log_prior) {
    std::array<double, 2> sums{};
    double total = 0;
    for (int count = 0; count < 400; ++count) {
        const double n = count;
        const double spread = n / 4 + variance;
        const double weight =
            std::exp(log_prior(n) - std::pow(datum - n, 2) / (2 * spread)) / std::sqrt(spread);
        total += weight;
        sums[0] += weight * (n + n / 4 / spread * (datum - n));
        sums[1] += weight * n;
    }
    return {sums[0] / total, sums[1] / total};
}

std::function<double(double)> poisson_of(double rate) {
    return [rate](double n) { return n * std::log(rate) - log_gamma_function(n + 1); };
}

} // namespace

// The mean is rate · E(jump), and the variance rate · E(jump²).
TEST_CASE("draws of compound Poisson laws have the right cumulants") {
    struct Case {
        std::string law;
        std::string number;
        double mean;
        double variance;
    };
    for (const Case& tried : std::vector<Case>{
             {"compound_poisson(2, normal(0, 3))", "u", 0, 18},
             {"compound_poisson(2, 1 - 2 * exponential(1)) + normal(5, 1)", "u", 3, 11},
             {"iid(compound_poisson(3, normal(1, 1) + laplace()), 2)", "u[1] - 2 * u[2]", -3, 60},
             {"compound_poisson(3, iid(uniform(0, 1), 2))", "u[1] - u[2]", 0, 0.5},
             {"compound_poisson([1, 4], gamma([2, 3], 1))", "u[1] - u[2]", -10, 54},
             {"compound_poisson(2, mvnormal([1, 0], [[2, 1], [1, 2]]))", "sum(u)", 2, 14},
             {"compound_poisson(1, compound_poisson(2, uniform(0, 1)))", "u", 1, 5.0 / 3},
             {"series(B, 1, k -> compound_poisson(1 + k, laplace(k, 1)), 3)", "coefficients(u)[3]", 6, 18},
             {"compound_poisson(2, 1 + series(B, 2, laplace(), 3, shift = sqrt(2)))", "integral(u) / 2", 4,
              16},
             {"compound_poisson(2, levy(I, normal(), 4))", "u(2)", 0, 4},
             {"levy(I, compound_poisson(3, uniform(0, 1)), 2)", "u(0.3)", 0.45, 0.3},
             {"levy(I, normal() + 1 - 2 * compound_poisson(3, exponential(1)), 4)", "u(2)", -10, 50}}) {
        INFO(tried.law);
        const Problem problem = compiled(domains + "prior u ~ " + tried.law, {}, {tried.number});
        Discretiser discretiser;
        const Value value = discretiser.value(problem.compilation.answers.front());
        Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
        Draws of_latents{{Matrix(2000, 1)}};
        Draws seeded{{Matrix(2000, 1)}};
        Random random(1);
        for (std::size_t i = 0; i < 2000; ++i) {
            evaluator.run(draw_state(discretiser.latents, random).value_or(Buffer()));
            of_latents.chains[0](i, 0) = evaluator.output(0).front();
            seeded.chains[0](i, 0) =
                Discretiser(0, i).value(problem.compilation.answers.front())->entries.at(0);
        }
        for (const Draws& draws : {of_latents, seeded}) {
            CHECK(std::abs(draws.mean(0).score(tried.mean)) < most_errors);
            CHECK(std::abs(draws.second_moment(0, tried.mean).score(tried.variance)) < most_errors);
        }
    }
}

TEST_CASE("sums of normal jumps have their closed form") {
    const std::string jumps = "jumps = normal(1, 0.5)";
    const std::string seen = ")\nobserve 2.5 ~ normal(x, 0.2)\nreport q = ";
    const std::array<Estimate, 1> known_rate{{{mixture_means(2.5, 0.04, poisson_of(1.5))[0]}}};
    check_means("prior x ~ compound_poisson(1.5, " + jumps + seen + "x", known_rate);
    check_means("let x = u(0.75)\nprior u ~ levy(I, compound_poisson(2, " + jumps + "), 4" + seen + "x",
                known_rate);

    // With a gamma(3, 2) rate, N is negative binomial, and the rate given N is gamma(3 + N, 3).
    const auto [size, count] = mixture_means(2.5, 0.04, [](double n) {
        return log_gamma_function(n + 3) - log_gamma_function(n + 1) - n * std::log(3);
    });
    const std::array<Estimate, 2> unknown_rate{{{size}, {(3 + count) / 3}}};
    const std::string rate = "prior r ~ gamma(3, 2)\n";
    check_means(rate + "prior x ~ compound_poisson(r, " + jumps + seen + "[x, r]", unknown_rate);
    check_means(rate + "let x = u(1)\nprior u ~ levy(I, compound_poisson(r, " + jumps + "), 4" + seen +
                    "[x, r]",
                unknown_rate);
}

TEST_CASE("posteriors of numbers match importance sampling") {
    check_by_importance(R"(prior x ~ compound_poisson(1.5, gamma(2, 2) + laplace(0, 0.3))
        observe 1 ~ normal(x, 0.7)
        report q = [x, x^2, x == 0])");
    check_by_importance(R"(prior s ~ lognormal(0, 0.5)
        prior r ~ gamma(4, 4)
        prior u ~ series(B, k -> 1 / (1 + k)^2, k -> compound_poisson(r / (1 + k / 8), laplace(0.3, s)), 12)
        observe [1.2, 0.3] ~ normal(u([0.2, 1.5])^2, 0.5)
        let c = coefficients(u)
        report q = [s, r, c[1], c[2]^2, c[1] == 0, c[2] == 0, c[11] == 0])");
    check_by_importance(R"(prior s ~ lognormal(0, 0.5)
        prior x ~ iid(compound_poisson(4, cauchy(0.1, s / 4)), 2)
        observe [1, -2] ~ normal([x[1], sum(x)], 1)
        report q = concat(s, x))");
}

TEST_CASE("posteriors of function-valued jumps match importance sampling") {
    for (const std::string law : {"normal(0.2, 1)", "laplace()"})
        check_by_importance("prior u ~ 0.5 + matern(B, 1.5, 0.5, 6, sd = 0.4) + compound_poisson(1.5, "
                            "series(B, k -> 1 / (1 + k), " +
                            law + R"(, 4, shift = 0.1))
            observe [2.5, 0] ~ normal(u([0.2, 1.5]), 0.5)
            report q = concat(u([0.2, 0.9]), u([0.9, 1.5])^2))");
}

TEST_CASE("posteriors of paths match importance sampling") {
    const std::string report =
        "\nreport q = concat(u([0.3, 1]), u([0.1, 2])^2, norm(u, BV), u(0.8) == u(1.2))";
    check_by_importance(R"(prior u ~ levy(I, compound_poisson(2, normal(0.2, 1)), 4)
        observe [1, -0.5, 0.5] ~ normal(convolve(u, gaussian(0.2))([0.4, 1, 1.7]), 0.5))" +
                        report);
    check_by_importance(R"(prior s ~ lognormal(0, 0.4)
        prior u ~ levy(I, normal(0, s / 2) + compound_poisson(1, s * exponential(1) - uniform(0, 0.5)), 6)
        observe [0.3, 2] ~ normal(u([0.5, 1.5]), 0.4))" +
                        report + "\nreport last = concat(q[1:5], s)");
    check_by_importance(R"(prior first ~ normal()
        prior u ~ levy(I, compound_poisson(1, laplace(0, 0.7)), 4)
        observe [6, 1, 2] ~ poisson(cells(exp(first + u), 3)))" +
                        report);
}

// No move is then refused by the likelihood, so each one's ratio shows in the count and in the sizes.
TEST_CASE("a path that the data do not see keeps its prior") {
    check_means(
        R"(prior u ~ levy(I, compound_poisson(1.5, uniform(-1, 2)), 4)
        observe 0 ~ normal(u(0), 1)
        report q = [u(2) == 0, norm(u, BV) - norm(u, L1), u(0.5), u(0.6) == u(1), (u(1.1) - u(1))^2])",
        std::array<Estimate, 5>{{{std::exp(-3)}, {2.5}, {0.375}, {std::exp(-0.6)}, {0.15 + 0.075 * 0.075}}},
        1500);
}

// The prior alone calls for 12 slots, and the data for about 16 jumps. Their bounds are too far out to
// matter.
TEST_CASE("slots grow when the data call for more jumps, and a draw that fills them stops the run") {
    check_means("prior x ~ compound_poisson(1, truncated(normal(1, 0.5), -9, 11))\n"
                "observe 25 ~ normal(x, 0.5)\nreport q = x",
                std::array<Estimate, 1>{{{mixture_means(25, 0.25, poisson_of(1))[0]}}});

    const Target target = planned("prior x ~ compound_poisson(1, laplace())\nreport q = x").value();
    Buffer state(target.state_size);
    state.front() = static_cast<double>(target.state_size - 1);
    Buffer saved(2);
    CHECK_THROWS_WITH(target.replay()->saved_entries(state, saved), Catch::Contains("cut the posterior off"));
}

TEST_CASE("too many jumps are refused at once") {
    CHECK_THAT(faults_of("data y = simulate(seed = 1)\nprior x ~ compound_poisson(1e9, laplace())\n"
                         "observe y ~ normal(x, 1)",
                         "y"),
               Catch::Contains("more than the limit"));
}

} // namespace bip::testing
