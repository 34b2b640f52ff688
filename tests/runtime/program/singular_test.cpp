// Poles, cusps and narrow peaks of known formulas: each gives its closed form, or no finite number.
#include "runtime/program/discretiser.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip::testing {
namespace {

const std::string singular_definitions = R"(
domain U = interval(0, 1)
domain I = interval(1, 3)
domain T = circle(2)
domain Q = box([0, 1], [0, 1])
domain S = box([-1, 1], [-1, 1])
let f = field(I, x -> sin(x))
let dot_at = (a, b) -> field(Q, (x, y) -> exp(-1e8 * ((x - a)^2 + (y - b)^2)))
)";

double last_of(const std::string& expression) {
    return evaluated(expression, singular_definitions).back();
}

void check_relative(std::initializer_list<std::pair<std::string, std::string>> pairs, double tolerance) {
    for (const auto& [expression, expected] : pairs) {
        INFO(expression);
        CHECK(std::abs(last_of(expression) / last_of(expected) - 1) <= tolerance);
    }
}

} // namespace

TEST_CASE("a narrow peak is found where nothing changes sign") {
    check_relative(
        {{"integral(field(I, x -> x + exp(1e8 * (sin(x) - 1)))) - 4", "sqrt(2 * pi / 1e8)"},
         {"integral(exp(-1e10 * ((f - 0.6) * (f - 0.6))))", "sqrt(pi / 1e10) / 0.8"},
         {"integral(field(I, x -> sin(x) > 1 - 1e-8))", "2 * sqrt(2e-8)"},
         {"integral(field(I, x -> sum(exp(-1e10 * (x - [1.3, 2.1])^2))))", "2 * sqrt(pi / 1e10)"},
         {"fredholm(f, (x, s) -> exp(1e8 * (sin(x * s) - 1)), [1])", "sqrt(2 * pi / 1e8)"},
         {"ode((t, z) -> [exp(1e6 * (sin(t) - 1))], initial = [0], times = [3])", "sqrt(2 * pi / 1e6)"},
         {"norm(exp(1e8 * (f - 1)), C)", "1"},
         {"integral(field(S, (x, y) -> exp(-1e10 * ((x + y - 0.2)^2 + (x - y - 0.1)^2))))", "pi / 2e10"},
         {"integral(field(Q, (x, y) -> exp(1e8 * (sin(3 * x) - 1))))", "sqrt(2 * pi / 1e8) / 3"}},
        1e-6);
}

TEST_CASE("an integrable pole has its mass, and spoils nothing beside it") {
    check_relative({{"cells(field(I, x -> 1 / (x - 1)), 2)", "log(2)"},
                    {"integral(field(I, x -> sum(abs(x - [1.3])^-0.9)))", "10 * (0.3^0.1 + 1.7^0.1)"},
                    {"fredholm(field(U, x -> x^-0.4), (x, s) -> abs(x - s)^-0.5, [0])", "10"},
                    {"convolve(field(U, x -> x^-0.4), t -> abs(t)^-0.5)(0)", "10"},
                    {"convolve(field(T, x -> x^-0.4), t -> step(-t) * abs(t)^-0.5)(0)", "10"},
                    {"integral(field(interval(-1, 1), x -> (1 - cos(x)) / x^2))", "0.9727707524706455"},
                    {"integral(field(S, (x, y) -> 1 / sqrt(x^2 + y^2)))", "8 * log(1 + sqrt(2))"},
                    {"cells(field(Q, (x, y) -> 1 / sqrt(x)), 2)", "4 - 2 * sqrt(2)"},
                    {"integral(field(Q, (x, y) -> 1 / sqrt(abs(x - y))))", "8 / 3"}},
                   2e-5);
}

TEST_CASE("an unknown factor leaves poles their masses") {
    const auto [expression, expected] = GENERATE(table<std::string, double>({
        {"fredholm(a * pole, (x, s) -> abs(x - s)^-0.5, [0])", 20},
        {"integral((a * pole) * pole)", 10},
        {"norm(a * pole, L2)^2", 20},
    }));
    INFO(expression);
    const Problem problem =
        compiled("prior a ~ normal()\nlet pole = field(interval(), x -> x^-0.4)\n", {}, {expression});
    Discretiser discretiser(0);
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    evaluator.run(std::array{2.0});
    CHECK(evaluator.output(0).front() == Approx(expected).epsilon(2e-5));
}

TEST_CASE("an unknown field of the plane that may jump has no norm of its slopes") {
    const std::string expression =
        GENERATE("norm(step(v - a), BV)", "norm(step(v - a), H1)", "norm(field(Q, (x, y) -> x > a), BV)",
                 "norm(exp(a * field(Q, [[0, 0], [1, 1]]) + v), BV)");
    INFO(expression);
    const Problem problem = compiled(
        singular_definitions + "prior a ~ normal()\nlet v = field(Q, (x, y) -> x)\n", {}, {expression});
    CHECK_THROWS_WITH(Discretiser(0).value(problem.compilation.answers.front()), Catch::Contains("jumps"));
}

TEST_CASE("a narrow blur meets the details of a formula in the plane") {
    check_relative({{"convolve(dot_at(0.3, 0.4), gaussian(0.004))([0.3, 0.4])", "1 / (2e8 * 0.004^2 + 1)"}},
                   1e-4);
}

TEST_CASE("the norms of a cusp are right up to where they are infinite") {
    check_relative({{"norm(field(U, x -> x^0.6), H1)", "sqrt(1 / 2.2 + 1.8)"},
                    {"norm(field(U, x -> sqrt(x)), Holder(0.5))", "2"},
                    {"norm(antiderivative(field(T, x -> cos(pi * x)^2) - 0.5), H1)", "sqrt(4 + pi^-2) / 4"}},
                   1e-5);
    for (const char* expression :
         {"norm(field(I, x -> sqrt(x - 1)), H1)", "norm(field(U, x -> x^2.5), H(3))",
          "norm(antiderivative(field(U, x -> x^-0.5)), H1)",
          "norm(exp(antiderivative(field(U, x -> x^-0.5))), H1)",
          "norm(field(I, x -> log(abs(x * x - 2))), C)", "norm(field(I, x -> abs(x * x - 2)^-0.5), BV)",
          "norm(field(Q, (x, y) -> 1 / (x - 0.77 * y - 0.1)), C)",
          "integral(field(interval(0, 0.5), x -> 1 / (x * log(x))))"}) {
        INFO(expression);
        CHECK_FALSE(std::isfinite(last_of(expression)));
    }
}

TEST_CASE("what diverges is refused at its place") {
    const auto [expression, message] = GENERATE(table<std::string, std::string>({
        {"integral(field(box([2, 3], [0, 1]), (x, y) -> 1 / (x - 2.1)))", "a pole at (2.1, "},
        {"cells(field(Q, (x, y) -> 1 / (x - y)), 2)", "not integrable"},
        {"integral(field(Q, (x, y) -> 1 / (x^2 + y^2)))", "a pole at (0, 0)"},
        {"norm(antiderivative(field(T, 1)), H1)", "has jumps"},
        {"norm(field(I, x -> x + 1e-5 * step(x - 2.1)), H1)", "has jumps"},
        {"norm(field(U, x -> sqrt(x)), Holder(0.6))", "is infinite"},
        {"norm(field(T, x -> sqrt(abs(x - 1))), H(1.25))", "is infinite"},
    }));
    CHECK_THAT(faults_of(singular_definitions, expression),
               Catch::Contains(message) && Catch::Contains("--> expression:1:"));
}

} // namespace bip::testing
