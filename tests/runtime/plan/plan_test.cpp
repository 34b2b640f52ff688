// From a model's text to its posterior: the plan's choice, and the draws against closed forms.
#include "runtime/plan/plan.hpp"
#include "runtime/plan/split.hpp"
#include "tests/support/linear_fixture.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

#include <numbers>

namespace bip::testing {
namespace {

// Checks the posterior means of the entries of the model's last report against `expected`, an expression.
void check_means(const std::string& model, const std::string& expected,
                 std::initializer_list<std::string_view> samplers) {
    INFO(model);
    const std::vector<double> truth = evaluated(expected, model);
    for (const std::string_view sampler : samplers) {
        INFO(sampler);
        const Result<Target> target = planned(model, std::string(sampler));
        REQUIRE(target);
        REQUIRE(target->saved.back().size() == truth.size());
        for (const std::uint64_t seed : {1U, 2U, 3U}) {
            const Draws draws = last_report(*target, 1500, seed);
            for (std::size_t i = 0; i < truth.size(); ++i) {
                CAPTURE(seed, i, truth[i], draws.mean(i).value);
                CHECK(std::abs(draws.mean(i).score(truth[i])) < 4.5);
            }
        }
    }
}

// The mean of f under an unnormalised density, by the midpoint rule on [a, b].
const std::string quadrature = "let under = (density, f, a, b) -> (t -> sum(density(t) * f(t)) / "
                               "sum(density(t)))(a + (b - a) * midpoints(20000))\n";

} // namespace

TEST_CASE("the sampler follows from the structure") {
    const std::string start =
        "domain I = interval()\nprior s ~ lognormal()\nlet t = [0.1, 0.5, 0.9]\nlet y = [1, 2, 3]\n";
    const auto [model, sampler] = GENERATE(table<std::string, std::string>({
        {"prior u ~ matern(sine(I), 1, s, 64)\nobserve y ~ normal(u(t), s)", "gaussian"},
        {"prior u ~ matern(sine(I), 1, 1, 64)\nobserve y ~ normal(convolve(u, gaussian(s))(t))", "gaussian"},
        {"prior u ~ matern(sine(I), 1, 1, 64)\nobserve y ~ student_t(3, u(t), s)", "collapsed"},
        {"prior u ~ besov(haar(I), 1, 1, 64, scale = s)\nobserve y ~ normal(u(t))", "collapsed"},
        {"prior u ~ levy(I, cauchy(), 64)\nobserve y ~ normal(convolve(u, gaussian(0.1))(t))", "collapsed"},
        {"prior u ~ levy(I, cauchy(), 64)\nobserve y ~ normal(cells(u, 3))", "collapsed"},
        {"prior u ~ normal() + levy(I, cauchy(0, s) + normal(), 64)\nobserve y ~ student_t(3, 2 * u(t), s)",
         "markov"},
        {"prior u ~ levy(I, normal(), 3)\nobserve y ~ normal(cells(u, 3))\nobserve 1 ~ laplace(u(0.4))",
         "markov"},
        {"prior u ~ differences(I, laplace(0, s), 64)\nobserve y ~ normal(u(t))", "markov"},
        {"prior u ~ differences(I, laplace(), 64, level = normal())\nobserve y ~ normal(u(t))", "markov"},
        {"prior v ~ iid(cauchy(), 3)\nobserve y ~ normal(cumsum(v))", "markov"},
    }));
    INFO(model);
    const Result<Target> target = planned(start + model + "\n");
    REQUIRE(target);
    CHECK(target->sampler == sampler);
}

TEST_CASE("a sampler that does not apply says why") {
    const auto reasons = [](const std::string& model) {
        return render(planned(model, "gaussian").error(), compiled(model).request.sources);
    };
    CHECK_THAT(reasons("prior u ~ iid(normal(), 20)\nobserve 1 ~ normal(sum(u^2))\n"),
               Catch::Contains("not linear in `u`"));
    CHECK_THAT(reasons("prior u ~ iid(gamma(2, 1), 50)\n"),
               Catch::Contains("the law of `u` is not a scale mixture"));
    CHECK_THAT(reasons("prior u ~ normal()\nobserve 1 ~ lognormal(u)\n"),
               Catch::Contains("noise of `1` is not a scale mixture"));
    CHECK_THAT(reasons("prior u ~ series(cosine(interval()), k -> k^-2, normal(), 8)\n"),
               Catch::Contains("the scale is inf at index 0"));
    CHECK_THAT(reasons("prior u ~ mvnormal(0, [[1, 2], [2, 1]])\n"),
               Catch::Contains("not symmetric and positive definite"));
    CHECK_THAT(reasons("prior u ~ normal()\nobserve 1 ~ normal(u, 0)\n"), Catch::Contains("not 0"));
}

TEST_CASE("hierarchies and non-zero means give their closed forms") {
    check_means(
        "prior mu ~ normal(5, 3)\nprior m ~ normal(mu, 1)\nobserve 0 ~ normal(m, 1)\nreport r = [mu, m]\n",
        "[10, 5] / 11", {"gaussian", "collapsed"});
    check_means(
        "prior u ~ normal(0, 1)\nnoise e ~ normal(1, 0.5)\nobserve -1 = u - 2 * e\nreport r = [u, u^2]\n",
        "[0.5, 0.75]", {"gaussian", "collapsed"});
}

TEST_CASE("priors of functions have their stated variances") {
    // A Matérn field far from the boundary has variance sd², and for ν = 3/2 the correlation (1 + κr)
    // exp(−κr).
    check_means(
        "prior u ~ matern(fourier(circle(10)), 1.5, 0.5, 301, sd = 2)\nreport r = u(1) * u([1, 1.5])\n",
        "4 * [1, (1 + sqrt(3)) * exp(-sqrt(3))]", {"gaussian"});
    // exp(−|ξ|) has variance 2.
    check_means("prior u ~ besov(haar(interval()), 1.5, 1, 4, scale = 3)\nreport r = coefficients(u)^2\n",
                "18 * [1, 1, 0.25, 0.25]", {"collapsed"});
    check_means("prior u ~ levy(interval(0, 2), normal(1, 3), 4)\nreport r = [u(0.7), (u(2) - 2)^2]\n",
                "[1, 18]", {"gaussian"});
}

TEST_CASE("paths agree with their closed forms under each sampler") {
    const auto samplers = {std::string_view("markov"), std::string_view("gaussian"),
                           std::string_view("collapsed")};
    // Between two zeros, cells i ≤ j of 3 have covariance i (4 − j) / 4.
    check_means("prior u ~ differences(interval(), normal(), 3)\nobserve 2 ~ normal(u(0.5))\nreport r = u\n",
                "[0.5, 1, 0.5]", samplers);
    // Two cells are m ∓ d/2: each has variance 5, and their covariance is 3.
    check_means("prior u ~ differences(interval(), normal(0, 2), 2, level = normal(1, 2))\nobserve 7 ~ "
                "normal(u(0))\nreport r = u\n",
                "[6, 4]", samplers);
    check_means("prior top ~ normal(1)\nprior u ~ levy(interval(0, 2), normal(), 2)\nobserve 14 ~ normal(2 * "
                "(top + u(2)))\nreport r = [top, u(0)]\n",
                "[1, 0] + 24 / 13", samplers);
}

TEST_CASE("a hyperparameter keeps the mass that lies past the end of the doubles") {
    // P(a < t) is t^0.001 / Γ(1.001) for small t, and the likelihood is nearly flat.
    check_means("prior a ~ gamma(1e-3, 1)\nprior u ~ normal()\nobserve 0 ~ normal(u + a, 100)\nreport r = a "
                "< 1e-100\n",
                "10^-0.1 / 0.9994238", {"gaussian"});
    check_means(
        "prior a ~ beta(0.01, 0.03)\nprior u ~ normal()\nobserve 0.5 ~ normal(u + a, 100)\nreport r = a\n",
        "0.25", {"gaussian"});
}

TEST_CASE("hyperparameters match quadrature") {
    check_means(quadrature + "prior s ~ truncated(gamma(2, 1), 0.5, 3)\nprior u ~ iid(normal(0, s), "
                             "2)\nobserve [2, -1] ~ normal(u)\nreport r = s\n",
                "under(s -> s * exp(-s - 2.5 / (1 + s^2)) / (1 + s^2), s -> s, 0.5, 3)",
                {"gaussian", "collapsed"});
    check_means(quadrature + "prior a ~ uniform(1, 4)\nprior b ~ truncated(normal(), 0, 1 / a)\nobserve 0.4 "
                             "~ normal(b, 0.2)\nreport r = a\n"
                             "let fit = a -> (erf((1 / a - 10 / 26) * sqrt(13)) + erf(10 / 26 * sqrt(13))) / "
                             "erf(1 / a / sqrt(2))\n",
                "under(fit, a -> a, 1, 4)", {"gaussian"});
    // y has the covariance [[1, r], [r, 1]] + I, whether the correlation is in the prior or in the noise.
    const std::string start =
        quadrature + "prior r ~ uniform(-1, 1)\nlet K = [[1, r], [r, 1]]\nreport q = r\n";
    const std::string expected = "under(r -> exp(-(8 - 4 * r) / (4 - r^2)) / sqrt(4 - r^2), r -> r, -1, 1)";
    check_means(start + "prior u ~ mvnormal(0, K)\nobserve [2, 2] ~ normal(u)\n", expected, {"gaussian"});
    check_means(start + "prior u ~ iid(normal(), 2)\nobserve [2, 2] ~ mvnormal(u, K)\n", expected,
                {"gaussian"});
    check_means(
        quadrature +
            "prior a ~ normal()\nprior b ~ uniform(0, 2)\nobserve 1.5 ~ normal(a * exp(b))\nreport r = b\n",
        "under(b -> exp(-1.125 / (1 + exp(2 * b))) / sqrt(1 + exp(2 * b)), b -> b, 0, 2)",
        {"gaussian", "collapsed"});
}

TEST_CASE("a small nonlinear model visits both its modes") {
    check_means(quadrature + "prior u ~ normal(0.2, 1)\nobserve 4 ~ normal(u^2, 0.1)\nreport r = u\n",
                "under(u -> exp(-(u - 0.2)^2 / 2 - 50 * (u^2 - 4)^2), u -> u, -3, 3)", {"gaussian"});
}

TEST_CASE("a state is assessed by its normalised likelihood") {
    const Result<Target> target = planned("prior u ~ normal(1, 2)\nobserve [1, 4] ~ mvnormal(u, [[4, 2], [2, "
                                          "2]])\nobserve 2 ~ laplace(u, 3)\n");
    REQUIRE(target);
    Random random(1);
    std::array<double, 1> log_posterior{};
    std::array<double, 3> log_likelihood{};
    target->replay()->assess(std::array{1.0}, random, log_posterior, log_likelihood, {});
    // At u = 3 the first datum is N(3, 4), and given it the second is N(2, 1).
    const double constant = -std::log(2 * std::numbers::pi) / 2;
    const std::array expected{constant - std::numbers::ln2 - 0.5, constant - 2, -std::log(6.0) - 1.0 / 3};
    CHECK(distance(log_likelihood, expected) < 1e-12);
    CHECK(log_posterior[0] == Approx(constant - 0.5 + expected[0] + expected[1] + expected[2]));
}

TEST_CASE("an unknown scale leaves the offsets fixed, and is one group") {
    const Problem problem = compiled("prior s ~ lognormal()\nprior u ~ matern(sine(interval()), 1, 1, 8, sd "
                                     "= s)\nobserve 1 ~ normal(2 + u(0.5), s)\n");
    const auto model = std::make_shared<const DiscreteModel>(discretise(problem.compilation.model, 0));
    const LinearModelRef linear = linear_model(split_latents(model, AffineForm::Kind::fixed_maps)).value();
    CHECK(!linear->offsets_vary);
    CHECK(linear->scale_groups == std::vector(8, 1));
    CHECK(linear->noise_groups == std::vector{1});
}

TEST_CASE("integrals that are not exact are refined to below the noise") {
    const auto with = [](const std::string& prediction, const std::string& sd) {
        return plan(
            compiled("prior a ~ uniform(0, 1)\nlet u = field(interval(), x -> x) - a\nobserve 0.3 ~ normal(" +
                     prediction + ", " + sd + ")\n")
                .compilation.model);
    };
    CHECK(with("integral(u * u)", "1e-3")->finest_mesh == 0);
    const Result<Plan> fine = with("integral(u * u > 0.1)", "1e-4");
    CHECK(fine->finest_mesh > with("integral(u * u > 0.1)", "1")->finest_mesh);
    CHECK(fine->quadrature_error < 0.1);
    CHECK_THAT(with("integral(u * u > 0.1)", "1e-12").error().message, Catch::Contains("times the noise"));
}

TEST_CASE("errors that add up over many data call for finer meshes") {
    const auto finest = [](const std::string& count) {
        return plan(compiled("prior u ~ series(daubechies(circle(), 2), j -> 2^-j, normal(), 8)\n"
                             "let G = convolve(u, gaussian(0.03))(midpoints(" +
                             count + "))\ndata y = simulate(seed = 2)\nobserve y ~ normal(G, 4e-5)\n")
                        .compilation.model)
            ->finest_mesh;
    };
    CHECK(finest("1000") > finest("10"));
}

TEST_CASE("errors under a step add up too") {
    const auto finest = [](const std::string& count) {
        return plan(compiled("prior a ~ uniform(0, 1)\nlet G = integral(field(interval(), x -> x^2 > a^2))\n"
                             "observe 0.3 + 0 * midpoints(" +
                             count + ") ~ normal(G, 0.01)\n")
                        .compilation.model)
            ->finest_mesh;
    };
    CHECK(finest("200") > finest("2"));
}

TEST_CASE("integrals are refined where the posterior lies, and for reports too") {
    // At the prior's typical times, few modes would do.
    check_means(quadrature +
                    "prior l ~ uniform(-13, 2)\nlet flow = l -> erf(0.006 / (2 * exp(l / 2)))\nreport r = l\n"
                    "observe flow(-11) ~ normal(heat(field(interval(), 1), exp(l))(0.006), 0.2)\n",
                "under(l -> exp(-(flow(l) - flow(-11))^2 / 0.08), l -> l, -13, 2)", {"gaussian"});
    check_means("prior w ~ uniform(0.0001, 0.3)\nreport r = w\nlet k = (x, s) -> exp(-(x - s - 0.03)^2 / "
                "w^2) / sqrt(pi)\n"
                "observe [0.0005, 0.0005] ~ normal(fredholm(field(interval(), 1), k, [0.2, 0.6]), 0.00001)\n",
                "0.0005", {"gaussian"});
    const auto finest = [](const std::string& sd) {
        return plan(compiled("prior a ~ uniform(0, 1)\nobserve 0.3 ~ normal(a, " + sd +
                             ")\nreport q = integral(field(interval(), x -> step(x - a)))\n")
                        .compilation.model)
            ->finest_mesh;
    };
    CHECK(finest("5e-4") >= 4 * finest("0.1"));
}

} // namespace bip::testing
