// What the compiler says about faulty models.
#include "tests/support/model_text.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

namespace bip::testing {

using Catch::Contains;

TEST_CASE("a diagnostic shows the line, marks the place and suggests a name") {
    CHECK(faults_of("let width = 2\nlet a = 3 * widht\n") == "error: `widht` is not defined\n"
                                                             " --> m.bip:2:13\n"
                                                             "2 | let a = 3 * widht\n"
                                                             "  |             ^^^^^\n"
                                                             "  = help: did you mean `width`?\n");
}

TEST_CASE("each faulty statement is reported once, and those that use it are not") {
    const Problem problem = compile_problem("m.bip", "let a = [1, 2] + [1, 2, 3]\n"
                                                     "let b = a * 2\n"
                                                     "let c = 1 +* 2\n"
                                                     "let d = c + b\n"
                                                     "let f = x -> x + missing\n"
                                                     "prior u ~ normal(0, sdd = 1)\n"
                                                     "observe 1 ~ normal(u, d)\n");
    std::vector<int> lines;
    for (const Diagnostic& diagnostic : problem.compilation.diagnostics)
        lines.push_back(position_of(problem.request.sources[0], diagnostic.span->begin).line);
    CHECK(lines == std::vector{1, 3, 5, 6});
}

TEST_CASE("faults of names, types and shapes name their cause") {
    const std::string start = "domain I = interval()\nprior u ~ matern(cosine(I), 1, 0.2, 8)\nprior s ~ "
                              "half_normal()\nnoise eta ~ normal()\n";
    const auto [line, message] = GENERATE(table<std::string, std::string>({
        {"let s = 2", "`s` is defined twice"},
        {"let a = b\nlet b = a + 1", "the cycle is a → b → a"},
        {"let f = x -> f(x)", "`f` is defined in terms of itself"},
        {"let a = (f -> f(f))(f -> f(f))", "nested more than 1000 deep"},
        {"let length = 3\nlet a = length([1])", "hides the built-in `length`"},
        {"let a = normal(0, 1, 2)", "takes 2 arguments, not 3"},
        {"let a = normal(0, mean = 1)", "`mean` is given twice"},
        {"let a = gamma(2)", "needs its argument `rate`"},
        {"let a = levy(I, increment = normal(), modes = 4)", "did you mean `increments`?"},
        {"let a = exp(normal())", "a law is not a value"},
        {"let a = exp + 1", "`exp` is a built-in function"},
        {"let a = [1, 2] * [[1, 2], [3, 4]]", "cannot combine a vector of 2 with a 2 × 2 matrix"},
        {"let a = u + field(circle(), 1)", "a field on interval(0, 1) with a field on circle(1)"},
        {"let a = [[1, 2], [3]]", "first entry is a vector of 2"},
        {"let a = [[1, 2]] @ [1, 2, 3]", "cannot multiply a 1 × 2 matrix by a vector of 3"},
        {"let a = [1, 2][0]", "indexes start at 1"},
        {"let a = [1, 2][1.5]", "whole number"},
        {"let a = [1, 2][s]", "an index cannot depend on the unknown `s`"},
        {"let a = [1, 2, 3][3:2]", "is empty"},
        {"let a = [1, 2](1)", "square brackets"},
        {"let a = u[1]", "round brackets"},
        {"let a = u(1.5)", "point 1, at 1.5, is outside interval(0, 1)"},
        {"let a = interval(0, s)", "cannot depend on the unknown `s`"},
        {"let a = interval(1, 1)", "no positive, finite length"},
        {"let a = fourier(I)", "must be a circle or torus"},
        {"let a = matern(haar(I), 1, 1, 8)", "needs a `fourier`, `cosine` or `sine` basis"},
        {"let a = series(sine(I), 1, normal(), modes = 1e12)", "past the limit"},
        {"let a = series(sine(I), 1, normal(), modes = 2.5)", "whole number"},
        {"let a = series(sine(I), [1, 2], normal(), 2)", "one number for each index"},
        {"let a = levy(I, student_t(3), 8)", "cannot be the law of a Lévy process's increments"},
        {"let a = differences(circle(), laplace(), 8)", "needs `level`"},
        {"let a = differences(I, student_t(s), 8)", "only the scale"},
        {"let a = truncated(matern(sine(I), 1, 1, 8), 0, 1)", "needs a law with a density"},
        {"let a = [1, 2] + normal()", "unclear whether"},
        {"let a = coefficients(2 * u)", "needs an unknown"},
        {"domain D = 3", "`domain` needs a domain"},
        {"data d = s", "depend on the unknown `s`"},
        {"data d = read(\"no such file.csv\")", "no such file.csv"},
        {"data d = simulate()", "there is none"},
        {"data d = simulate(t = 1)\nobserve d = s + eta", "`t` is not an unknown"},
        {"let a = 2 * simulate()", "the whole value of a `data` statement"},
        {"prior a ~ 3", "a law must follow"},
        {"prior a ~ poisson(3)", "for data only"},
        {"prior a in L2 ~ normal()", "use ell(p)"},
        {"prior a in Sobolev ~ normal()", "not a space"},
        {"report a = eta", "can only be used in `observe"},
        {"observe 1 = s", "has no noise"},
        {"observe 1 = s + eta + eta", "named only once"},
        {"observe 1 = exp(s + eta)", "A + S * eta"},
        {"observe 1 = u + eta", "must be numbers"},
        {"observe s = eta", "cannot depend on `s`"},
        {"observe [1, 2, 3] = u([0.1, 0.2]) + eta",
         "the data are a vector of 3, but the prediction is a vector of 2"},
        {"observe log(-1) = s + eta", "must be finite"},
        {"observe 1 ~ normal(s) + cauchy()", "needs a law with a density"},
    }));
    CHECK_THAT(faults_of(start + line + "\n"), Contains(message));
}

TEST_CASE("calls that double at each step are refused, and definitions that do are shared") {
    std::string calls = "let f0 = x -> x + 1\n";
    std::string sums = "let a0 = 1\n";
    for (int i = 1; i <= 60; ++i) {
        calls += fmt::format("let f{} = x -> f{}(f{}(x))\n", i, i - 1, i - 1);
        sums += fmt::format("let a{} = a{} + a{}\n", i, i - 1, i - 1);
    }
    CHECK_THAT(faults_of(calls, "f60(1)"), Contains("more than"));
    CHECK(evaluated("a60", sums) == std::vector{0x1p60});
}

TEST_CASE("a missing observation is dropped with what only it uses") {
    const ScratchFolder folder;
    folder.write("d.csv", "t,Y value,sd\n0.1,1,0.5\nNA,NA,NA\n0.9,3,0.25\n");
    const std::string start = "data d = read(\"d.csv\")\nprior u ~ levy(interval(), normal(), 4)\n";
    Problem problem =
        compiled(start + "observe log(d.yvalue) ~ normal(2 * u(d.t), d.sd)\n", {}, {}, folder.path);
    const Likelihood& likelihood = problem.compilation.model.likelihoods.front();
    CHECK(likelihood.dropped == 1);
    CHECK(likelihood.kept == std::vector<std::size_t>{0, 2});
    CHECK(faults_of(start + "observe d.yvalue[2:3] ~ normal(u(d.t)[2:3])\n", "0", folder.path).empty());
    CHECK(problem.host.value(likelihood.data)->values == std::vector{0.0, std::log(3.0)});
    CHECK(problem.host.value(likelihood.scale)->values == std::vector{0.5, 0.25});

    CHECK_THAT(faults_of(start + "report a = mean(d.sd)\n", "0", folder.path),
               Contains("missing at") && Contains("line 3"));
    CHECK_THAT(faults_of(start + "observe [1, 2, 3] ~ normal(u(d.t))\n", "0", folder.path),
               Contains("missing at"));
    CHECK_THAT(faults_of(start, "d.z", folder.path), Contains(R"(it has "t", "Y value", "sd")"));
}

} // namespace bip::testing
