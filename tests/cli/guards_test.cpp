// Models that are too large, or wrong in ways that other tools let pass.
#include "tests/cli/shell.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <cmath>

namespace bip::testing {
namespace {

using Catch::Contains;

std::string doubling_calls(int count) {
    std::string text = "let f0 = x -> x + 1\n";
    for (int i = 1; i <= count; ++i)
        text += fmt::format("let f{0} = x -> f{1}(x) * f{1}(x + {0})\n", i, i - 1);
    return text + fmt::format("prior u ~ normal()\nobserve 1 ~ normal(f{}(u))\n", count);
}

std::string seen_series(std::string_view arguments) {
    return fmt::format("prior u ~ series(cosine(interval()), {})\nobserve 1 ~ normal(u(0.5))\n", arguments);
}

} // namespace

TEST_CASE("past a limit, or with no meaning, a model is refused within 4 GB") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"let a = " + std::string(200'000, '('), "levels deep"},
        {seen_series("k -> (1 + k)^-2, normal(), modes = 1e12"), "past the limit"},
        {"let f = x -> f(x)\nprior u ~ normal(f(1))\n", "itself"},
        {doubling_calls(60), "calls"},
        {seen_series("k -> k^-2, normal(), 8"), "infinite at index 0"},
        {"prior u ~ iid(normal(), 1e5)\nlet v = grid(u, u)\nobserve 1 ~ normal(sum(v))\n", "limit"},
        {"prior u ~ levy(interval(), normal(), 50000)\nlet t = midpoints(50000)\n"
         "observe t ~ normal(fredholm(u, (x, s) -> exp(-x * s), t))\n",
         "limit of 134217728 weights"},
        {"prior u ~ iid(normal(), 3)\nobserve [1, 2, 3, 4] ~ normal(u)\n", "4"},
    }));
    const Shell shell;
    shell.write("m.bip", text);
    const Outcome outcome = shell.command("ulimit -v 4000000 && bip run m.bip");
    CHECK(outcome.code == 1);
    CHECK_THAT(outcome.errors, Contains(cause) && Contains("m.bip:"));
    CHECK(outcome.errors.size() < 2000);
}

TEST_CASE("data as a row or as a column give the same run") {
    const Shell shell;
    shell.write("m.bip", "data y = read(\"y.csv\")\nprior u ~ iid(normal(), 3)\nobserve y ~ normal(u)\n");
    REQUIRE(shell.command("echo 1,2,3 > y.csv && bip run m.bip --seed 1 -o row").code == 0);
    REQUIRE(shell.command("seq 3 > y.csv && bip run m.bip --seed 1 -o column").code == 0);
    CHECK(text_of_file(shell.path / "row/summary.csv") == text_of_file(shell.path / "column/summary.csv"));
    CHECK_THAT(shell.command("seq 4 > y.csv && bip run m.bip").errors, Contains("of 4") && Contains("of 3"));
}

TEST_CASE("a run of the prior gives the moments that the prior has") {
    const Shell shell;
    shell.write("m.bip", "prior a ~ cauchy()\nprior b ~ normal()\nobserve [1, 2] ~ normal([a, b])\n");
    const Outcome run = shell.bip("run m.bip --prior --seed 1");
    REQUIRE(run.code == 0);
    const std::string summary = text_of_file(shell.path / "m.out/summary.csv");
    CHECK_THAT(summary, Contains("\na,1,,,") && Contains("\nb,1,") && !Contains("\nb,1,,"));
}

TEST_CASE("the bands of exp(u) are quantiles of its values") {
    const Shell shell;
    shell.write("m.bip", "prior u ~ series(cosine(interval()), k -> 2^-k, normal(), 2)\nreport v = exp(u)\n");
    REQUIRE(shell.bip("run m.bip --prior --seed 1 --draws 5000").code == 0);
    const auto curve = nlohmann::json::parse(text_of_file(shell.path / "m.out/plots.json"))["variables"][1];
    const std::vector<double> places = curve["places"]["x"];
    for (const std::size_t i : {0UZ, places.size() / 2}) {
        const double sd = std::sqrt(1 + std::pow(std::cos(std::numbers::pi * places[i]), 2) / 2);
        CHECK(std::log(curve["band"]["q95"][i].get<double>()) == Approx(1.645 * sd).margin(0.15));
    }
}

TEST_CASE("values that are not finite are reported in one line") {
    const Shell shell;
    shell.write("m.bip", "prior u ~ normal(0, 500)\nobserve 2 ~ normal(exp(u) - exp(u / 2), 0.1)\n");
    const Outcome outcome = shell.bip("run m.bip --seed 1");
    CHECK(outcome.code == 0);
    CHECK(outcome.errors.empty());
    CHECK_THAT(outcome.out, Contains("rejected"));
    CHECK(outcome.out.find("rejected") == outcome.out.rfind("rejected"));
}

TEST_CASE("a large run says its size first") {
    const Shell shell;
    shell.write("m.bip", "prior u ~ iid(normal(), 2000)\n");
    const Outcome outcome = shell.command("ulimit -f 100 && bip run m.bip --draws 1000");
    CHECK_THAT(outcome.out, Contains("size:    4 chains of 1000 draws of 2000 entries need 128 MB"));
}

} // namespace bip::testing
