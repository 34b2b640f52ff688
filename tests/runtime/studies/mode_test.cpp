#include "compiler/fault.hpp"
#include "runtime/studies/mode/mode.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

using namespace bip;
using namespace bip::studies;
using namespace bip::testing;

namespace {

Mode mode_of(const std::string& model, const ModeRequest& request = {}) {
    Mode mode = find_mode(compiled(model).compilation.model, request);
    CHECK(mode.doubts.has_converged);
    return mode;
}

std::vector<double> values_of(const std::string& model, const ModeRequest& request = {}) {
    std::vector<double> values;
    for (const Estimate& estimate : mode_of(model, request).estimates)
        values.append_range(estimate.values);
    return values;
}

bool has_mode(const std::string& model, const std::vector<double>& expected, double tolerance = 1e-8) {
    const std::vector<double> values = values_of(model);
    UNSCOPED_INFO(Catch::Detail::stringify(values));
    return distance(values, expected) < tolerance;
}

std::string refusal_of(const std::string& model) {
    const Result<Mode> mode = catching([&] { return find_mode(compiled(model).compilation.model, {}); });
    return mode ? "" : mode.error().message + "; " + mode.error().help;
}

// Of a function of one number, on a fine grid that holds 0.
double lowest_point(const std::function<double(double)>& function) {
    double best = 0;
    for (int node = -80'000; node <= 80'000; ++node)
        best = function(node * 1e-4) < function(best) ? node * 1e-4 : best;
    return best;
}

const std::string sums = "let A = reshape(sin(linspace(1, 800, 800)^2), 20, 40)\n"
                         "let k = linspace(1, 40, 40)\n"
                         "data y = A @ (4 * (k == 5) - 3 * (k == 18) + 0.1 * sin(k))\n";

} // namespace

TEST_CASE("the mode of a Gaussian model solves its normal equations") {
    const Mode mode = mode_of(sums + "prior u ~ iid(normal(1, 2), 40)\nobserve y ~ normal(A @ u, 0.1)\n"
                                     "report slope = transpose(A) @ (y - A @ u) / 0.01 - (u - 1) / 4\n");
    CHECK(mode.is_convex);
    CHECK(distance(mode.estimates.back().values, std::vector<double>(40)) < 1e-9);
}

TEST_CASE("the l1 mode meets its optimality conditions, with exact zeros") {
    const double sd = GENERATE(1.0, 0.1, 0.01);
    const Mode mode =
        mode_of(sums + fmt::format("prior u ~ iid(laplace(0, 0.2), 40)\nobserve y ~ normal(A @ u, {0})\n"
                                   "report pull = transpose(A) @ (y - A @ u) / {0}^2\n",
                                   sd));
    const std::vector<double>& u = mode.estimates.front().values;
    const std::vector<double>& pull = mode.estimates.back().values;
    CHECK(std::ranges::count(u, 0.0) >= 20);
    for (std::size_t i = 0; i < u.size(); ++i)
        CHECK((u[i] == 0 ? std::abs(pull[i]) - 5 : std::abs(pull[i] - std::copysign(5, u[i]))) < 1e-8);
}

TEST_CASE("total variation shrinks each plateau by its sides over its length") {
    const std::string data = "data y = [1.1, 0.9, 1, 3, 3.1, 2.9, 3]\nobserve y ~ normal(cells(u, 7), 0.5)\n";
    const auto plateaus = [](double low, double high) {
        return std::vector{low, low, low, high, high, high, high};
    };
    const std::string prior = "differences(interval(), laplace(0, 1), modes = 7)";
    for (const std::string& law : {prior, "truncated(" + prior + ", 0, inf)"}) {
        const std::vector<double> u = values_of(fmt::format("{}prior u ~ {}", data, law));
        CHECK(distance(u, plateaus(1, 3 - 2 * 0.25 / 4)) < 1e-8);
        CHECK(u == plateaus(u.front(), u.back()));
    }
    // A block of 2 × 2 cells has 8 sides, and the zeros round it stay.
    const std::vector<double> image =
        values_of("data y = [[0, 0, 0, 0], [0, 2, 2.1, 0], [0, 1.9, 2, 0], [0, 0, 0, 0]]\n"
                  "prior u ~ differences(box([0, 1], [0, 1]), laplace(0, 1), modes = 16)\n"
                  "observe y ~ normal(cells(u, 4), 0.5)\n");
    CHECK(std::ranges::count(image, 0.0) == 12);
    CHECK(std::ranges::count(image, image[5]) == 4);
    CHECK(std::abs(image[5] - (2 - 8 * 0.25 / 4)) < 1e-8);
}

TEST_CASE("modes lie in the coordinates in which the prior is stated") {
    CHECK(has_mode("prior s ~ lognormal(1, 0.5)", {std::exp(0.75)}));
    // −log density = 2 log t + (log t)² / 2 + u² / 2t², and no data pull u from 0.
    CHECK(has_mode("prior t ~ lognormal(0, 1)\nprior u ~ normal(0, t)", {std::exp(-2), 0}));
    // A series' scale is outside its ξ, unless their law holds it.
    const std::string series = "prior t ~ lognormal(0, 1)\nprior u ~ series(canonical(naturals()), ";
    CHECK(has_mode(series + "k -> t / k, normal(0, 1), 2)", {std::exp(-1), 0, 0}));
    CHECK(has_mode(series + "k -> 1 / k, normal(0, t), 2)", {std::exp(-3), 0, 0}));
    CHECK(
        has_mode("prior v ~ ordered(normal(0, 1), 3)\nobserve [-2, 3, 1] ~ normal(v, 1)", {-1, 1, 1}, 1e-7));
}

TEST_CASE("modes respect walls and kinks of priors and of noise") {
    CHECK(has_mode("prior u ~ iid(uniform(0, 1), 3)\nobserve [-1, 0.3, 2] ~ normal(u, 1)", {0, 0.3, 1}));
    CHECK(has_mode("prior u ~ iid(exponential(2), 2)\nobserve [1, 3] ~ normal(u, 1)", {0, 1}));
    CHECK(has_mode("prior m ~ normal(0, 100)\nobserve [1, 2, 7, 8, 50] ~ laplace(m, 1)", {7}));
    CHECK(has_mode("prior m ~ normal(0, 1)\nobserve [3, 3.5] ~ uniform(m - 1, m + 1)", {2.5}));
    // The likelihood vanishes at the prior's pole.
    CHECK(has_mode("prior r ~ gamma(0.5, 1)\nobserve [3, 4] ~ poisson(r)", {6.5 / 3}));
}

TEST_CASE("a search that is not convex finds the highest mode") {
    const std::vector<double> data{0.5, 1.5, 2, 2.3, 2.6, 3, -4};
    const std::string observed = "observe [0.5, 1.5, 2, 2.3, 2.6, 3, -4] ~ normal(u, 1)\n";
    const auto check = [&](const std::string& law, double epsilon,
                           const std::function<double(double)>& penalty) {
        const std::vector<double> u =
            values_of(observed + "prior u ~ iid(" + law + ", 7)", {.epsilon = epsilon});
        for (std::size_t i = 0; i < data.size(); ++i) {
            const double expected =
                lowest_point([&](double t) { return std::pow(t - data[i], 2) / 2 + penalty(std::abs(t)); });
            CHECK(std::abs(u[i] - expected) <= (expected == 0 ? 0 : 1e-4));
        }
    };
    check("lp(0.5)", 0, [](double t) { return std::sqrt(t * std::sqrt(120)); });
    check("cauchy(0, 0.2)", 0, [](double t) { return std::log1p(25 * t * t); });
    check("wp(0.5)", 0.1, [](double t) { return std::sqrt(t * std::sqrt(24)) + 0.5 * std::log(0.1 + t); });

    // At 0 there is a saddle, and the data slightly prefer the negative root.
    const std::vector<double> root =
        values_of("prior u ~ normal(0, 1)\nobserve [4, -0.1] ~ normal([u^2, u], 1)");
    CHECK(root.front() == Approx(lowest_point([](double t) {
                              return t * t + std::pow(t * t - 4, 2) + std::pow(t + 0.1, 2);
                          })).margin(1e-4));
}

TEST_CASE("poles, atoms and funnels have no mode") {
    using Catch::Contains;
    const std::string observed = "observe 2 ~ normal(u, 1)\n";
    for (const std::string law : {"wp(0.5)", "gpq(1, 0.9)", "horseshoe(1)", "gamma(0.5, 1)", "beta(2, 0.5)"})
        CHECK_THAT(refusal_of(fmt::format("{}prior u ~ {}", observed, law)),
                   Contains("no mode") && Contains("pole") && Contains("Hosseini's ε-regularised"));
    for (const std::string jumps : {"normal(0, 1)", "laplace(0, 1)"})
        CHECK_THAT(refusal_of(fmt::format("{}prior u ~ compound_poisson(1, {})", observed, jumps)),
                   Contains("atom"));
    CHECK_THAT(refusal_of(observed + "prior t ~ half_cauchy(1)\nprior u ~ normal(0, t)"),
               Contains("without bound as `t`"));
}
