// What a run keeps for its pictures, against closed forms.
#include "runtime/run/saved_run.hpp"
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip::testing {
namespace {

using Values = std::vector<double>;

SavedRun run_of(std::string_view model, std::string_view options = "--draws 100") {
    const Shell shell;
    shell.write("m.bip", model);
    shell.write("d.csv", "t,end,y\n0.7,0.9,1\n0.1,0.3,NA\n0.4,0.6,3\n");
    const Outcome outcome = shell.bip(fmt::format("run m.bip --threads 1 --quiet {}", options));
    INFO(outcome.errors);
    Result<SavedRun> run = read_run(shell.path / "m.out");
    REQUIRE(run);
    return *std::move(run);
}

// The 95% quantile of n independent normal draws has a standard error of 2.11 sd / √n, and the median 1.25.
void check_normal(const Band& band, std::size_t place, double mean, double sd, double draws) {
    const double error = 4 * sd / std::sqrt(draws);
    CHECK(band.q05[place] == Approx(mean - 1.645 * sd).margin(2.11 * error));
    CHECK(band.q50[place] == Approx(mean).margin(1.25 * error));
    CHECK(band.q95[place] == Approx(mean + 1.645 * sd).margin(2.11 * error));
}

} // namespace

TEST_CASE("a smooth field's bands are its quantiles between the saved points, and to the ends") {
    // u = a + b √3 (2x − 1). The datum sees a alone, which is then N(1.6, 1/5).
    const SavedRun run = run_of("prior u ~ series(legendre(interval()), k -> max(k, 1)^-3, normal(), "
                                "2)\nobserve 2 ~ normal(u(0.5), 0.5)\n",
                                fmt::format("--draws 8000 --seed {}", GENERATE(1, 2, 3)));
    const Spread spread = run.spread_of(0);
    REQUIRE(spread.places.size() > 200);
    CHECK(spread.places.kind == Places::Kind::points);
    CHECK(spread.places.x.front() == 0);
    CHECK(spread.places.x.back() == 1);
    CHECK(spread.draws.size() == 4);
    CHECK_FALSE(spread.truth);
    for (std::size_t i = 0; i < spread.places.size(); i += 40)
        check_normal(spread.band, i, 1.6, std::sqrt(0.2 + 3 * std::pow(2 * spread.places.x[i] - 1, 2)), 4000);
    check_normal(run.sketch.fits[0].prediction, 0, 1.6, std::sqrt(0.2), 4000);
    check_normal(run.sketch.fits[0].new_data, 0, 1.6, std::sqrt(0.45), 4000);
}

TEST_CASE("new data have the marginal spread of correlated noise, and counts their own law") {
    const SavedRun run =
        run_of("prior m ~ lognormal(log(20), 1e-5)\n"
               "observe [20, 21] ~ mvnormal([m, m], [[1, 1.8], [1.8, 4]])\n"
               "observe [1, 9] ~ poisson(m * [0.1, 0.5])\nobserve [2] ~ binomial(10, [m / (m + 80)])\n",
               "--draws 4000 --seed 1");
    check_normal(run.sketch.fits[0].new_data, 1, 20, 2, 2000);
    const Fit& counts = run.sketch.fits[1];
    CHECK(counts.prediction.q50[1] == Approx(10).margin(0.001));
    CHECK(counts.new_data.q25 == Values{1, 8});
    CHECK(counts.new_data.q50 == Values{2, 10});
    CHECK(run.sketch.fits[2].prediction.q50[0] == Approx(2).margin(0.001));
}

TEST_CASE("steps lie on the field's own cells, with the summary's quantiles where those are the saved ones") {
    const SavedRun run =
        run_of("domain I = interval(2, 6)\nprior u ~ levy(I, normal(), 4)\n"
               "prior w ~ series(haar(I), j -> 2^-j, normal(), 3)\nobserve 1 ~ normal(integral(u + w))\n");
    for (const std::size_t variable : {0UZ, 1UZ}) {
        CHECK(run.spread_of(variable).places.kind == Places::Kind::cells);
        CHECK(run.spread_of(variable).places.x == Values{2, 3, 4, 5, 6});
    }
    CHECK(run.spread_of(0).band.q95[2] == run.summaries_of(0)[2].q95);
}

TEST_CASE("data lie where the model shows them") {
    const auto [prediction, places, label] = GENERATE(table<std::string, Values, std::string>({
        {"2 * exp(u(d.t)) + a", {0.7, 0.4}, "d.t"},
        {"antiderivative(u)(d.end) - antiderivative(u)(d.t)", {0.8, 0.5}, "x"},
        {"cells(u, 3)", {1.0 / 6, 5.0 / 6}, "x"},
        {"a * d.t^2 + 1", {0.7, 0.4}, "d.t"},
        {"[[1, 0], [0, 1], [1, 1]] @ [a, 2 * a]", {1, 3}, "index"},
    }));
    INFO(prediction);
    const SavedRun run = run_of(
        fmt::format("data d = read(\"d.csv\")\nprior a ~ normal()\n"
                    "prior u ~ series(sine(interval()), k -> k^-2, normal(), 4)\nobserve d.y ~ normal({})\n",
                    prediction));
    const Fit& fit = run.sketch.fits.front();
    CHECK(fit.data == Values{1, 3});
    CHECK_THAT(fit.places.x, Catch::Approx(places));
    CHECK(fit.places.label == label);
}

TEST_CASE("the truth is what the data were simulated from") {
    const SavedRun run =
        run_of("data y = simulate(u = x -> 2 * step(x - 0.3), seed = 5)\n"
               "prior unused ~ lognormal()\nprior drawn ~ normal()\n"
               "prior u ~ levy(interval(), normal(0, unused), 4)\nreport total = integral(u) + drawn\n"
               "observe y ~ normal([u(0.1) + drawn, u(0.9)], 0.001)\n");
    const auto truth = [&](std::string_view name) {
        const auto found = std::ranges::find(run.variables, name, &Variable::name);
        return run.sketch.spreads.at(static_cast<std::size_t>(found - run.variables.begin())).truth;
    };
    CHECK_FALSE(truth("unused"));
    CHECK(truth("u").value().values.front() == 0);
    CHECK(truth("u").value().values.back() == 2);
    const double drawn = truth("drawn").value().values.front();
    CHECK(drawn == Approx(run.sketch.fits[0].data[0]).margin(0.005));
    CHECK(truth("total").value().values.front() == Approx(1.4 + drawn));
}

} // namespace bip::testing
