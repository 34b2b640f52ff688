// Likelihoods and priors as graphs: values against formulas, adjoints against differences, and refused data.
#include "compiler/fault.hpp"
#include "runtime/plan/replay.hpp"
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>

#include <numbers>
#include <numeric>

namespace bip::testing {
namespace {

using std::numbers::pi;

DiscreteModel discretised(const std::string& text) {
    return discretise(compiled(text).compilation.model, 0);
}

std::string refusal_of(const std::string& text) {
    const Result<DiscreteModel> model = catching([&] { return discretised(text); });
    if (model)
        return "";
    return model.error().span ? model.error().message : "an error without a place";
}

// With the unknown `a` at this value.
double log_likelihood(const std::string& lines, double value) {
    const DiscreteModel model = discretised("prior a ~ normal()\n" + lines);
    Replacements state{{model.latents.front().input.get(), filled(value)}};
    return total(with_replaced(model.observations.front().log_likelihood, state))->entries.front();
}

// Of the likelihoods, the prior's terms and the unknowns, in the noise that gives the latents.
void check_gradient(const std::string& text) {
    INFO(text);
    const DiscreteModel model = discretised(text);
    Replacements entries;
    std::vector<Value> noise;
    for (const Latent& latent : model.latents) {
        EntryLaws laws = latent.laws;
        for (Value& parameter : laws.parameters)
            parameter = with_replaced(parameter, entries);
        entries[latent.input.get()] = from_normal(laws, noise.emplace_back(new_input(latent.input->size)));
    }
    std::vector<Value> parts = model.prior_terms;
    for (const Observation& observation : model.observations)
        parts.push_back(observation.log_likelihood);
    if (model.observations.empty())
        parts.push_back(entrywise("atan", {model.saved.back().value}));
    Evaluator evaluator =
        evaluator_of({.varying = noise, .wanted = {total(with_replaced(concatenate(parts), entries))}});

    Random random(1);
    Buffer state(concatenate(noise)->size);
    Buffer direction(state.size());
    random.fill_normal(state);
    random.fill_normal(direction);
    const auto height = [&](double step) {
        Buffer moved = state;
        add_scaled(moved, step, direction);
        evaluator.run(moved);
        return evaluator.output(0).front();
    };
    const double slope = (height(1e-6) - height(-1e-6)) / 2e-6;
    REQUIRE(std::isfinite(height(0)));
    Buffer gradient(state.size());
    evaluator.pull_back(0, std::array{1.0}, gradient);
    CHECK(dot(gradient, direction) == Approx(slope).epsilon(2e-6).margin(1e-7));
}

} // namespace

TEST_CASE("log likelihoods are normalised, and match their formulas") {
    const auto normal = [](double value) { return -value * value / 2 - std::log(2 * pi) / 2; };
    const double above_minus_one = std::erfc(-1 / std::numbers::sqrt2) / 2;
    const std::vector<std::tuple<std::string, double, double>> cases{
        {"observe [0, 3] ~ poisson(a * [0, 1])", 2, std::log(8 * std::exp(-2) / 6)},
        {"observe 2 ~ poisson(exp(a))", -800, -1600 - std::numbers::ln2},
        {"observe 5 ~ 2 * poisson(a) + 1", 3, std::log(4.5) - 3},
        {"observe 1 ~ truncated(poisson(a), 1, inf)", 2, std::log(2 / std::expm1(2))},
        {"observe [1, 0] ~ bernoulli(a)", 0.3, std::log(0.21)},
        {"observe [1, 0] ~ bernoulli(sigmoid(a))", 50, -50},
        {"observe [2, 0] ~ binomial([5, 1], a)", 0.3, std::log(10 * 0.09 * 0.343 * 0.7)},
        {"observe 2 ~ negative_binomial(3, a)", 1, std::log(0.25 * 0.75 * 0.75)},
        {"observe 2 ~ negative_binomial(3, a)", 1e18, std::log(4.5) - 3},
        {"noise e ~ lognormal(0, 2)\nobserve -6 = a * e", -2, normal(std::log(3) / 2) - std::log(12)},
        {"noise e ~ normal(0, 0.1)\nobserve 2.2 = a * (1 + e)", 2, normal(1) - std::log(0.2)},
        {"observe 3 ~ gamma(a, 2)", 2, std::log(12) - 6},
        {"observe [3, 1] ~ gamma(a * [1, 10], 2)", 2,
         std::log(12) - 8 + 20 * std::numbers::ln2 - std::lgamma(20)},
        {"observe [0.25, 0.5] ~ beta(a * [1, 0.25], [3, 0.5])", 2,
         std::log(12 * 0.25 * 0.75 * 0.75 * 2 / pi)},
        {"observe [0, 0] ~ truncated(normal([1, -7] * a, 1), 0, inf)", 1,
         normal(1) + normal(7) - std::log(above_minus_one * std::erfc(7 / std::numbers::sqrt2) / 2)},
        {"observe 0 ~ truncated(normal(a, 0.3), 0, inf)", 0.3, normal(1) - std::log(0.3 * above_minus_one)},
        {"observe [0, 1] ~ ordered(normal(a, 1), 2)", 1, std::numbers::ln2 + normal(1) + normal(0)},
        {"observe [-2, -1] ~ ordered(-exponential(a), 2)", 1, std::numbers::ln2 - 3},
        {"observe [1, 1] ~ mvnormal(0, [[a, 1], [1, a]])", 2,
         -std::log(2 * pi * std::numbers::sqrt3) - 1.0 / 3},
        {"observe [1, 2] ~ potential(y -> sum((y - a)^2) * y[2])", 3, -10}};
    for (const auto& [lines, value, expected] : cases) {
        INFO(lines);
        CHECK(log_likelihood(lines, value) == Approx(expected).epsilon(1e-12));
    }
}

TEST_CASE("a parameter out of range leaves no likelihood") {
    for (const char* lines :
         {"observe 0 ~ poisson(a)", "observe 0 ~ bernoulli(a)", "observe 1 ~ bernoulli(-2 * a)",
          "observe 0 ~ negative_binomial(a, 0.5)", "observe 0 ~ negative_binomial(3, a)",
          "observe [0.5, 0.5] ~ beta(a * [1, 2], 0.5)", "observe 1 ~ student_t(a)",
          "observe 1 ~ truncated(normal(), -2 * a, inf)", "observe [1, 2] ~ ordered(normal(), 2) * a"}) {
        INFO(lines);
        CHECK(log_likelihood(lines, -1) == -std::numeric_limits<double>::infinity());
    }
}

TEST_CASE("data that a likelihood cannot produce are refused, with their place") {
    for (const char* line :
         {"[1, -6] ~ poisson(a)", "[1, 2.5] ~ negative_binomial(a, a)", "[1, 2] ~ bernoulli(a)",
          "[4, 4] ~ binomial([4, 3], a)", "[0, 1] ~ poisson(0)", "[1, -1] ~ gamma(2, a)",
          "[1, 0] ~ gamma(a, 1)", "[1, 0] ~ lognormal(a, 1)", "[1, -1] ~ half_normal(a)",
          "[0.5, 1.5] ~ beta(a, 2)", "[1, -1] ~ uniform(0, a)", "[1, -1] ~ truncated(normal(a, 1), 0, inf)",
          "[1, 0] ~ truncated(poisson(a), 1, inf)", "[2, 1] ~ ordered(normal(a, 1), 2)"}) {
        INFO(line);
        CHECK_THAT(refusal_of(std::string("prior a ~ lognormal()\nobserve ") + line),
                   Catch::StartsWith("entry 2 of") && Catch::Contains("cannot produce"));
    }
    CHECK_THAT(refusal_of("prior a ~ uniform(0, 1)\nobserve 1 ~ binomial(2.5, a)"),
               Catch::Contains("out of range"));
    CHECK(refusal_of("prior a ~ normal()\nnoise e ~ gamma(2, 1)\nobserve -1 = a * e").empty());
    CHECK(refusal_of("prior a ~ lognormal()\nobserve [0, 1] ~ exponential(a)").empty());
}

TEST_CASE("the adjoints of likelihoods match differences") {
    const std::string unknowns = "prior a ~ lognormal(0, 0.2)\nprior v ~ iid(uniform(0.2, 0.8), 3)\n"
                                 "let y = [0.3, 0.5, 0.9]\nlet k = [0, 1, 4]\nobserve ";
    for (const char* line : {"k ~ poisson(v * k)",
                             "k ~ poisson(exp(v))",
                             "k ~ binomial(4, v)",
                             "k > 0 ~ bernoulli(sigmoid(v))",
                             "k ~ negative_binomial(v, a)",
                             "k ~ negative_binomial(a, 100 * v)",
                             "k ~ truncated(poisson(v), 0, 5)",
                             "y ~ student_t(3 * a, v, a)",
                             "y ~ student_t(v, 0, v)",
                             "y ~ laplace(v, a)",
                             "y ~ cauchy(a, v)",
                             "y ~ gamma(a, v)",
                             "y ~ gamma(20 * v, a)",
                             "y ~ inverse_gamma(v, a)",
                             "y ~ lognormal(v, a)",
                             "y ~ beta(v, a)",
                             "y ~ gpq(a, v)",
                             "y ~ wp(a)",
                             "y ~ horseshoe(v)",
                             "y ~ half_cauchy(a)",
                             "y ~ uniform(-v, 1 + a)",
                             "y ~ truncated(normal(v, a), [0, -inf, 0], 1 + a)",
                             "y ~ truncated(student_t(a, v, 2), 0, 1 + v)",
                             "y ~ truncated(-a * laplace(), 0, inf)",
                             "y ~ ordered(normal(a, v[1]), 3)",
                             "y ~ mvnormal(v, [[1 + a, 1, 0], [1, 2, v[1]], [0, v[1], 3]])",
                             "y ~ potential(z -> norm(z - v)^a)",
                             "y = v * e\nnoise e ~ gamma(3 * a, 3)",
                             "y = v * (1 + e)\nnoise e ~ normal(0, a)"})
        check_gradient(unknowns + line);
}

TEST_CASE("the adjoints of priors match differences") {
    const std::string unknowns = "domain I = interval(0, 2)\nprior a ~ uniform(0.5, 1.5)\nprior u ~ ";
    for (const char* law :
         {"iid(student_t(a), 5)", "iid(student_t(3 * a), 500)", "iid(gpq(a, a / 2), 5)",
          "gamma(a * [1, 1, 0.01], 1)", "iid(beta(a, 2), 5)", "iid(lognormal(0, a), 5)",
          "iid(inverse_gamma(a), 5)", "gpq([0.5, 0.5, 2], [0.5, 0.5, 3])",
          "iid(truncated(normal(a, a), 0, inf), 5)", "iid(truncated(gamma(a, 1), a / 2, 2 * a), 5)",
          "ordered(student_t(a), 4)", "ordered(-a * exponential(1), 4)", "ordered(normal() + gamma(a, 1), 4)",
          "levy(I, gamma(a, a), 10000)", "levy(I, gamma(1, a), 10000)",
          "levy(I, laplace(a, a) + cauchy(), 6)", "truncated(differences(I, cauchy(0, 0.3), 6), 0, inf)"})
        check_gradient(unknowns + law);
}

TEST_CASE("a replay gives each datum's log likelihood, and draws from it") {
    const auto model = std::make_shared<const DiscreteModel>(discretised(R"(
        prior a ~ normal()
        observe [1, 7] ~ negative_binomial(a * [1, 2], a)
        observe [1, 2] ~ potential(y -> a * sum(y))
        observe [-2, -1] ~ ordered(-gamma(a, 1), 2))"));
    constexpr std::size_t count = 4000;
    Buffer log_posterior(count);
    Matrix likelihoods(count, 6);
    Matrix predictions(count, 6);
    Random random(1);
    replays(model)()->assess(Buffer(count, 1), random, log_posterior, likelihoods.values, predictions.values);
    const double shared = std::numbers::ln2 / 2;
    const std::array expected{std::log(0.25), std::log(128.0 / 6561), -3.0, 0.0, shared - 2, shared - 1};
    CHECK(distance(likelihoods.row(0), expected) < 1e-12);
    CHECK(log_posterior[0] ==
          Approx(std::reduce(expected.begin(), expected.end()) - 0.5 - std::log(2 * pi) / 2));
    CHECK(std::isnan(predictions(0, 2)));
    const Matrix columns(predictions.transposed());
    for (const auto& [column, mean, variance] :
         {std::tuple(0UZ, 1.0, 2.0), {1, 2, 6}, {4, -1.5, 1.25}, {5, -0.5, 0.25}})
        CHECK(std::reduce(columns.row(column).begin(), columns.row(column).end()) / count ==
              Approx(mean).margin(4.5 * std::sqrt(variance / count)));
}

} // namespace bip::testing
