#include "tests/runtime/equations/gradient.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

using Catch::Contains;

TEST_CASE("an ODE's solution matches closed forms") {
    const auto [solution, exact] = GENERATE(table<std::string, std::string>({
        {"ode((t, x) -> -x, 2, ts)", "2 * exp(-ts)"},
        {"ode((t, x) -> -x, 2, ts, start = 1)", "2 * exp(1 - ts)"},
        {"ode((t, x) -> x * (1 - x), 0.1, ts)", "1 / (1 + 9 * exp(-ts))"},
        {"ode((t, x) -> [x[2], -9 * x[1]], [0, 3], ts)[:, 1]", "sin(3 * ts)"},
        {"ode((t, x) -> [[0, 1], [-9, 0]] @ x, [0, 3], ts)[:, 2]", "3 * cos(3 * ts)"},
        {"ode((t, x) -> exp(-x), 0, ts)", "log1p(ts)"},
        {"ode((t, x) -> -x * linspace(0, 1, 40), linspace(1, 1, 40), ts)[:, 40]", "exp(-ts)"},
        {"1e12 * ode((t, x) -> -x, 1e-12, ts)", "exp(-ts)"},
        // Mass action, in three and four entries.
        {"ode((t, x) -> [-x[1] * x[2], -x[1] * x[2], x[1] * x[2]], [1, 2, 0], ts)[:, 3]",
         "1 - 1 / (2 * exp(ts) - 1)"},
        {"ode((t, x) -> [x[2], -x[1], 1, x[1]^2 + x[2] * x[3]], [0, 1, 0, 0], ts)[:, 4]",
         "ts / 2 - sin(2 * ts) / 4 + ts * sin(ts) + cos(ts) - 1"},
        // Stiff.
        {"ode((t, x) -> [-x[1], 1e7 * (x[1]^2 - x[2]) - 2 * x[1]^2], [1, 1], ts)[:, 2]", "exp(-2 * ts)"},
        {"ode((t, x) -> -1e7 * (x - cos(t)) - sin(t), 1, ts)", "cos(ts)"},
        // A short pulse, a forcing on cells, and a jump that the state sets off.
        {"ode((t, x) -> 1e4 * (t > 0.7) * (t < 0.7001), 0, ts)", "ts > 0.7"},
        {"ode((t, x) -> field(interval(0, 4), [1, 1, 0, 0])(t), 0, ts)", "min(ts, 2)"},
        {"ode((t, x) -> 1 + (x > 1), 0, ts)", "max(ts, 2 * ts - 1)"},
        // Smooth pulses, and a switch that shows only where another changes.
        {"ode((t, x) -> 1e3 * (sigmoid(1e5 * (t - 0.7)) - sigmoid(1e5 * (t - 0.701))), 1, ts)",
         "1 + (ts > 0.7)"},
        {"ode((t, x) -> 1e4 * exp(-1e8 * (t - 0.7) * (t - 0.7)), 1, ts)", "1 + sqrt(pi) * (ts > 0.7)"},
        {"ode((t, x) -> exp(1e6 * (cos(2 * pi * (t - 0.3)) - 1)), 1, 2020 + ts, start = 2020)",
         "1 + [3, 1, 0, 4, 1, 1] / sqrt(2e6 * pi)"},
        {"ode((t, x) -> 5e4 * (abs(t - 0.7) < 1e-5), 1, ts)", "1 + (ts > 0.7)"},
        // A gentle start from 0.
        {"ode((t, x) -> 1 - cos(t) - x, 0, ts)", "1 - (cos(ts) + sin(ts) + exp(-ts)) / 2"},
        {"ode((t, x) -> 6 * (t / 4)^5, 0, ts)", "4 * (ts / 4)^6"},
    }));
    INFO(solution);
    const std::string times = "let ts = [3, 0.5, 0, 4, 0.5, 1.25]";
    CHECK(distance(evaluated(solution, times), evaluated(exact, times)) < 1e-8);
}

// The values are those of SciPy's Radau method, at a tolerance of 1e-12.
TEST_CASE("Robertson's stiff reactions are followed over ten decades") {
    const std::string model = R"(
let rate = (t, y) -> [1e4 * y[2] * y[3] - 0.04 * y[1], 0.04 * y[1] - 1e4 * y[2] * y[3] - 3e7 * y[2]^2, 3e7 * y[2]^2]
let y = ode(rate, [1, 0, 0], [40, 4e9]))";
    CHECK(distance(evaluated("y[:, 1] / [0.7158270687, 5.208276611e-07]", model), std::array{1.0, 1.0}) <
          1e-6);
}

TEST_CASE("an ODE's gradient matches differences") {
    const std::string model = R"(
prior k ~ iid(lognormal(0, 0.2), 4)
prior v ~ iid(lognormal(0, 0.2), 20)
prior u ~ matern(cosine(interval(0, 3)), 1.5, 1, 8)
let ts = [3, 0.5, 0, 1.25])";
    const std::string solution =
        GENERATE("ode((t, z) -> [(k[1] - k[2] * z[2]) * z[1], (z[1] - k[3]) * z[2]], k[3:4], ts)",
                 "ode((t, z) -> [-k[1] * z[1] * z[2], (k[1] * z[1] - k[2]) * z[2], k[2] * z[2]], k[2:4], ts)",
                 "ode((t, z) -> v[1:4] * (1 - z) * sum(z) / 9, k, ts, start = 1)",
                 "ode((t, x) -> k[1] * exp(-k[2] * t) - k[3] * x / (k[4] + x), 0, ts)",
                 "ode((t, x) -> -k[1] * x^2, k[2], ts * k[3] + 1, start = k[4] / 2)",
                 "ode((t, x) -> sin(t * k[1]) - x, k[2], ts, start = 1)",
                 "ode((t, x) -> mean(x) - v * tanh(x), v, ts)", "ode((t, x) -> u(t) - k[1] * x, 1, ts)",
                 "ode((t, x) -> [-1e6 * k[1] * (x[1] - x[2]^2), k[2] - x[1]], k[3:4], ts)");
    INFO(solution);
    CHECK(gradient_error(model, solution, 5) < 1e-5);
}

TEST_CASE("an ODE that blows up is refused") {
    CHECK_THAT(faults_of("", "ode((t, x) -> x^2, 1, [0.5, 2])"), Contains("no solution up to the time 2"));
}

// At the first tolerance each error is a twentieth of the noise, and together they move `w` by about its sd.
TEST_CASE("an ODE is solved more finely where many data add its errors up") {
    const Target target = planned(R"(
prior w ~ normal(2, 0.01)
let ts = linspace(0.01, 20, 1000)
observe cos(2 * ts) ~ normal(ode((t, z) -> [z[2], -w^2 * z[1]], [1, 0], ts)[:, 1], 0.0004)
report r = 1e6 * (w - 2))")
                              .value();
    CHECK(worst_score(last_report(target, 600, 1), std::array{Estimate{}}) < 4.5);
}

TEST_CASE("the posterior under an ODE is that under its closed form") {
    const auto [solution, exact] = GENERATE(table<std::string, std::string>({
        {"ode((t, x) -> -k * x, a, ts)", "a * exp(-k * ts)"},
        {"ode((t, x) -> -a * (t > k), 1, ts)", "1 - a * max(ts - k, 0)"},
    }));
    const auto model = [](const std::string& forward) {
        return "prior k ~ lognormal(0, 0.5)\nprior a ~ normal(1, 0.5)\nlet ts = [0.3, 1, 2]\n"
               "observe [0.9, 0.5, 0.1] ~ normal(" +
               forward + ", 0.2)\nreport r = [k, a, k * a]";
    };
    const std::vector<Estimate> truth = by_importance(model(exact));
    const Target target = planned(model(solution)).value();
    for (const std::uint64_t seed : {1, 2})
        CHECK(worst_score(last_report(target, 600, seed), truth) < 4.5);
}

} // namespace bip::testing
