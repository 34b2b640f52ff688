// The C++ library, through its one header.
#include "tests/support/scratch_folder.hpp"

#include <bip.hpp>
#include <catch2/catch.hpp>

#include <atomic>
#include <cmath>
#include <future>
#include <numeric>

namespace bip::testing {
namespace {

using Catch::Contains;
using Values = std::vector<double>;

double mean_of(const Values& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// With y = (1, 4) and A = diag(1, 2), the means are 1/2 and 8/5.
InverseProblem linear_problem() {
    auto problem =
        InverseProblem::from_text("data d = read(\"absent.csv\")\nlet A = 0\nprior u ~ iid(normal(), 2)\n"
                                  "observe d.y ~ normal(A @ u)\n");
    problem.bind_table("d", {{"y", {1, NAN, 4}}});
    problem.bind("A", Values{1, 0, 9, 9, 0, 2}, 2);
    return problem;
}

} // namespace

TEST_CASE("data from memory give the closed form, and the run is read again") {
    const ScratchFolder scratch;
    const InverseProblem problem = linear_problem();
    CHECK(problem.check().well_posed);
    CHECK(problem.evaluate("A @ [1, 1]") == Values{1, 18, 2});
    const std::uint64_t seed = GENERATE(1U, 2U, 3U);
    const RunResult result = problem.run({.folder = scratch.path, .seed = seed, .draws = 2500});
    CHECK(result.converged());
    CHECK(result.warnings().empty());
    CHECK(result.names() == std::vector<std::string>{"u"});
    CHECK(result.shape("u") == std::vector{2UZ});
    const std::vector<Values> draws = RunResult(scratch.path).draws("u");
    REQUIRE(draws.at(1).size() == 10'000);
    CHECK(mean_of(draws[0]) == Approx(0.5).margin(4 * std::sqrt(0.5 / 10'000)));
    CHECK(mean_of(draws[1]) == Approx(1.6).margin(4 * std::sqrt(0.2 / 10'000)));
    CHECK_THROWS_WITH(result.draws("v"), Contains("named `v`"));
}

TEST_CASE("a function serves as the forward map, with or without its gradient") {
    const ScratchFolder scratch;
    auto problem = InverseProblem::from_text(
        "prior u ~ iid(normal(), 14)\n"
        "observe linspace(4, 4, 14) ~ normal(external(\"\", \"twice\", u, 14, growth = t -> 2 * t))\n");
    const auto twice = [](std::span<const double> input, std::span<double> output) {
        std::ranges::transform(input, output.begin(), [](double value) { return 2 * value; });
    };
    const bool has_gradient = GENERATE(false, true);
    std::atomic<bool> gradient_was_used = false;
    InverseProblem::Gradient gradient;
    if (has_gradient)
        gradient = [&](auto, std::span<const double> weights, std::span<double> out) {
            gradient_was_used = true;
            twice(weights, out);
        };
    problem.supply("twice", twice, gradient);
    const RunResult result = problem.run({.folder = scratch.path, .threads = 2, .ess = 1000});
    CHECK(gradient_was_used == has_gradient);
    CHECK(mean_of(result.draws("u").back()) == Approx(1.6).margin(4 * std::sqrt(0.2 / 1000)));

    problem.supply("twice", [](auto, auto) { throw std::domain_error("no mesh"); });
    CHECK_THROWS_WITH(problem.run({.folder = scratch.path}), Contains("`twice` failed: no mesh"));
}

TEST_CASE("problems on two threads keep their own functions, and do not wait for each other") {
    auto first = InverseProblem::from_text("let a = external(\"\", \"f\", [1], 1)\n");
    InverseProblem second = first;
    second.supply("f", [](auto, std::span<double> output) { output[0] = 2; });
    first.supply("f", [&](auto, std::span<double> output) {
        output[0] = 10 + std::async(std::launch::async, [&] { return second.evaluate("a"); }).get().at(0);
    });
    CHECK(first.evaluate("a") == Values{12});
}

TEST_CASE("a stopped run resumes, but not with other data") {
    const ScratchFolder scratch;
    const InverseProblem problem = linear_problem();
    RunSettings settings{
        .folder = scratch.path, .draws = 500, .progress = [](double done) { return done < 0.2; }};
    CHECK(problem.run(settings).draws_per_chain() < 500);
    settings.progress = nullptr;
    settings.resume = true;
    InverseProblem other = problem;
    other.bind_table("d", {{"y", {1, NAN, 5}}});
    CHECK_THROWS_WITH(other.run(settings), Contains("has changed"));
    CHECK(problem.run(settings).draws_per_chain() == 500);
}

TEST_CASE("faults are errors with the command's words") {
    InverseProblem problem = linear_problem();
    CHECK_THROWS_AS(problem.bind("A", Values{1, 2, 3}, 2), Error);
    CHECK_THROWS_WITH(problem.evaluate("sum(d.y)"), Contains("`d.y`, entry 2"));
    problem.set("A", "[1, 2");
    CHECK_THROWS_AS(problem.check(), Error);
    CHECK_THROWS_WITH(InverseProblem::from_file("absent.bip"), Contains("absent.bip"));
    CHECK_THROWS_AS(RunResult("absent.out"), Error);

    const auto rough = InverseProblem::from_text(
        "prior u in L2 ~ series(sine(interval()), 1, normal(), 8)\nobserve 1 ~ normal(integral(u))\n");
    CHECK_FALSE(rough.check().admits_sampling);
    CHECK_THROWS_WITH(rough.run(), Contains("does not admit"));
}

} // namespace bip::testing
