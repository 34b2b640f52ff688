// The IR that models lower to, and the table of built-ins.
#include "compiler/ir/builtin.hpp"
#include "compiler/ir/structure.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <rapidcheck.h>

#include <random>

namespace bip::testing {
namespace {

std::vector<Hash> hashes(const std::string& model) {
    const Likelihood likelihood = compiled(model).compilation.model.likelihoods.front();
    return {likelihood.data->hash, likelihood.location->hash, likelihood.scale->hash, likelihood.law->hash};
}

} // namespace

TEST_CASE("the IR is printed inputs first, with nothing folded") {
    const Problem problem = compiled("prior m ~ normal(1 / 3)\nobserve [1, 2] ~ cauchy(m, 0.5)\n");
    CHECK(print_ir(problem.compilation.model) ==
          "%1 = /(1, 3)                                                 # a number\n"
          "%2 = normal(%1, 1)                                           # a scalar law\n"
          "m ~ %2                                                       # a number\n"
          "%3 = stack(1, 2)                                             # a vector of 2\n"
          "%4 = cauchy(0, 1)                                            # a scalar law\n"
          "\nprior m\nobserve %3 = m + 0.5 * noise, noise ~ %4\n");
}

TEST_CASE("the ways to write one likelihood lower alike") {
    const std::string start = "prior m ~ normal()\nprior s ~ lognormal()\n";
    const std::vector<Hash> direct = hashes(start + "observe 2 ~ normal(m, s)\n");
    CHECK(hashes(start + "noise e ~ normal(0, s)\nobserve 2 = m + e\n") == direct);
    CHECK(hashes(start + "let f = (a, b) -> a + b\nnoise e ~ normal(sd = s)\nobserve 2 = f(e, m)\n") ==
          direct);
    CHECK(hashes(start + "observe 2 ~ normal(s, m)\n") != direct);
}

TEST_CASE("the order of statements does not matter") {
    std::vector<std::string> lines{"domain I = interval(0, n)\n",
                                   "let n = 2\n",
                                   "prior t ~ half_normal()\n",
                                   "let decay = k -> t / (1 + k)^2\n",
                                   "prior u ~ series(cosine(I), decay, laplace(), 8)\n",
                                   "forward G = u([0.5, 1])\n",
                                   "noise e ~ normal()\n",
                                   "observe [1, 2] = G + e\n"};
    const auto joined = [&] { return std::ranges::fold_left(lines, std::string(), std::plus<>()); };
    const std::vector<Hash> expected = hashes(joined());
    CHECK(rc::check([&](unsigned seed) {
        std::ranges::shuffle(lines, std::mt19937(seed));
        RC_ASSERT(hashes(joined()) == expected);
        RC_ASSERT(compiled(joined()).compilation.model.priors.front().name() == "t");
    }));
}

TEST_CASE("names hide as the manual says") {
    CHECK(evaluated("f(5)", "let x = 1\nlet f = x -> x\n") == std::vector{5.0});
    CHECK(evaluated("pi", "let pi = 3\n") == std::vector{3.0});
    CHECK(evaluated("gamma(2)", "let gamma = x -> x + 1\n") == std::vector{3.0});
    CHECK(evaluated("norm([3, 4], ell(L2))", "let L2 = 1\nlet ell = 7\n") == std::vector{7.0});
    CHECK(compiled("prior beta ~ beta(2, 2)\n").compilation.model.priors.front().law()->calls("beta"));
}

TEST_CASE("--set replaces a definition, and pins an unknown") {
    const std::string model =
        "let n = 2\nprior v ~ iid(normal(), n)\nprior u ~ levy(interval(), normal(), n)\n";
    CHECK(evaluated("v", model, {"n=3", "v=7"}) == std::vector{7.0, 7.0, 7.0});
    CHECK(evaluated("u(0.75)", model, {"u=[1, 2]"}) == std::vector{2.0});
    CHECK(evaluated("u(0.75)", model, {"u=x -> 4 * x"}) == std::vector{3.0});
    CHECK(compiled(model, {"v=0"}).compilation.model.priors.size() == 1);
    CHECK_THROWS_WITH(compiled(model, {"v=[1, 2, 3]"}),
                      Catch::Contains("`v` is a vector of 2, but this is a vector of 3"));
    CHECK_THROWS_WITH(compiled(model, {"uu=1"}), Catch::Contains("does not define `uu`"));
}

TEST_CASE("the structure pass tells affine from nonlinear") {
    const auto dependence = [](const std::string& expression, const std::vector<std::string>& unknowns) {
        const std::string model = "prior a ~ normal()\nprior u ~ levy(interval(), normal(0, exp(a)), 4)\n";
        return dependence_on(compiled(model, {}, {expression}).compilation.answers.front(), unknowns);
    };
    CHECK(dependence("1 + a * convolve(u, gaussian(0.1))([0.5])", {"u"}) == Dependence::affine);
    CHECK(dependence("a * integral(u)", {"a", "u"}) == Dependence::nonlinear);
    CHECK(dependence("a + integral(u)", {"a", "u"}) == Dependence::affine);
    CHECK(dependence("integral(abs(u))", {"u"}) == Dependence::nonlinear);
    CHECK(dependence("integral(u)", {"a"}) == Dependence::none);
}

TEST_CASE("each built-in has a manual entry, and its example compiles") {
    for (const Builtin& builtin : all_builtins()) {
        INFO(builtin.name);
        CHECK(builtin.internal == builtin.manual.empty());
        if (!builtin.example.empty()) {
            CHECK(builtin.example.starts_with(builtin.spelling()));
            CHECK_NOTHROW(compiled("", {}, {std::string(builtin.example)}));
        }
    }
}

TEST_CASE("docs/builtins.md is the table's own text") {
    const std::string reference = builtin_reference();
    if (text_of_file("docs/builtins.md") != reference) {
        std::ofstream("docs/builtins.md.new") << reference;
        FAIL("docs/builtins.md is out of date: replace it with docs/builtins.md.new");
    }
    CHECK_THAT(reference, Catch::Contains("| `normal(mean = 0, sd = 1)` |"));
}

} // namespace bip::testing
