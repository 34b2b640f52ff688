// Fields in the plane against closed forms, and their operators against their adjoints.
#include "runtime/operators/plane_wavelets.hpp"
#include "runtime/operators/stencil.hpp"
#include "runtime/operators/wavelets.hpp"
#include "runtime/program/plane_numerics.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"
#include "tests/support/slopes.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <rapidcheck.h>

namespace bip::testing {
namespace {

const std::string plane_definitions = R"(
domain D = box([1, 3], [-2, 2])
domain S = box([-1, 1], [-1, 1])
domain T = torus(2, 1)
let A = [[1, 2, 3, 4], [5, 6, 7, 9]]
let steps = field(D, A)
let saddle = field(D, (x, y) -> x * y + x)
let wave = field(T, (x, y) -> cos(pi * x) * sin(2 * pi * y))
let Phi = z -> (1 + erf(z / sqrt(2))) / 2
let P = [[1.2, -1.5], [2.5, 0.3], [2.9, 1.9]]
let xs = P[:, 1]
let ys = P[:, 2]
)";

void check_plane_pairs(std::initializer_list<std::pair<std::string, std::string>> pairs, double tolerance) {
    for (const auto& [expression, expected] : pairs) {
        INFO(expression);
        CHECK(distance(evaluated(expression, plane_definitions), evaluated(expected, plane_definitions)) <=
              tolerance);
    }
}

std::vector<double> at_a_draw(const std::string& law, const std::string& expression, int seed = 1) {
    return evaluated(
        "y", fmt::format("prior u ~ {}\ndata y = simulate(seed = {})\nobserve y ~ normal({}, 1e-300)\n{}",
                         law, seed, expression, plane_definitions));
}

// Of a Gaussian law, exactly: the expression is linear in standard normal latents.
Matrix covariance_of(const std::string& law, const std::string& expression) {
    const Problem problem =
        compiled(fmt::format("prior u ~ {}\n{}", law, plane_definitions), {}, {expression});
    Discretiser discretiser;
    const Value value = discretiser.value(problem.compilation.answers.front());
    Evaluator evaluator = evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value}});
    Random random(1);
    const Buffer state = *draw_state(discretiser.latents, random);
    evaluator.run(state);
    Matrix factor(value->size, state.size());
    for (std::size_t i = 0; i < value->size; ++i) {
        Buffer unit(value->size);
        unit[i] = 1;
        evaluator.pull_back(0, unit, factor.row(i));
    }
    return product(factor.view(), factor.transposed());
}

std::vector<OperatorRef> random_operators(Random& random) {
    const auto size = [&] { return 1 + random.below(9); };
    const auto dense = [&] {
        Matrix matrix(size(), size());
        random.fill_normal(matrix.values);
        return dense_operator(matrix);
    };
    const OperatorRef first = random.below(2) == 0 ? dense() : running_sum(size());
    const OperatorRef second = random.below(2) == 0 ? dense() : window(size(), size(), 1);
    const std::array pairs{IndexPair{random.below(first->rows()), random.below(second->rows())}, IndexPair{}};

    StencilShape shape{
        .cells = {size() + 8, size() + 8}, .taps = {size(), 2 * size()}, .periodic = random.below(2) == 0};
    for (std::ptrdiff_t& lag : shape.first)
        lag = static_cast<std::ptrdiff_t>(random.below(12)) - 8;
    return {kronecker(first, second), kronecker(second, second), kronecker_entries(first, second, pairs),
            plane_wavelet_synthesis(daubechies_mask(1 + random.below(4)), 1UZ << random.below(5)),
            stencil_operator({shape, normals(shape.taps[0] * shape.taps[1], random)})};
}

} // namespace

TEST_CASE("values, averages and norms in the plane") {
    check_plane_pairs(
        {{"steps(P)", "[1, 7, 9]"},
         {"steps([2, 0])", "7"},
         {"saddle(P)", "xs * ys + xs"},
         {"wave([2.25, -0.75])", "cos(pi / 4)"},
         {"cells(steps, [1, 2])", "[[3.5, 5.75]]"},
         {"cells(saddle, 2)", "[[0, 3], [0, 5]]"},
         {"cells(steps * saddle, [2, 4])[2, 4]", "9 * 2.5 * 2.5"},
         {"[integral(steps), integral(saddle), integral(exp(steps))]", "[37, 16, sum(exp(A))]"},
         {"[norm(steps), norm(steps, L1), norm(steps, C), norm(steps, BV)]", "[norm(A), 37, 9, 37 + 17 + 7]"},
         {"norm(saddle)^2", "26/3 * 28/3"},
         {"norm(saddle, H1)^2", "26/3 * 28/3 + 2 * 28/3 + 4 * 26/3"},
         {"norm(wave, H1)^2", "(1 + 5 * pi^2) / 2"},
         {"norm(wave, H(-1))^2", "1 / (1 + 5 * pi^2) / 2"},
         {"spectrum(wave, [[0.5, 1], [0.5, -1], [0, 1]])", "[[0, -0.5], [0, 0.5], [0, 0]]"},
         {"integral(field(S, (x, y) -> step(0.31 - abs(x)) * step(y - 0.17)))", "0.62 * 0.83"}},
        1e-8);
    check_plane_pairs({{"integral(field(S, (x, y) -> step(0.49 - x^2 - y^2)))", "0.49 * pi"}}, 1e-5);
}

TEST_CASE("each basis of the plane is orthonormal") {
    for (const auto& [basis, modes, tolerance] : {std::tuple{"fourier(T)", "[5, 8]", 1e-9},
                                                  {"cosine(D)", "[6, 3]", 1e-9},
                                                  {"sine(D)", "16", 1e-9},
                                                  {"haar(D)", "64", 1e-12},
                                                  {"daubechies(T, 4)", "64", 1e-4}}) {
        INFO(basis);
        const std::string law = fmt::format("series({}, 1, normal(), {})", basis, modes);
        CHECK(at_a_draw(law, "norm(u) / norm(coefficients(u))").front() == Approx(1).epsilon(tolerance));
    }
}

TEST_CASE("a mode has its index, and a pinned series its coefficients") {
    CHECK(distance(
              at_a_draw("series(sine(D), 0, normal(), [3, 4], shift = k -> abs(k^2 - 17) < 0.1)", "u(P)"),
              evaluated("sin(pi * (xs - 1) / 2) * sin(pi * (ys + 2)) / sqrt(2)", plane_definitions)) < 1e-12);
    CHECK(distance(evaluated("coefficients(u)",
                             "prior u ~ series(haar(S), 1, normal(), 4)\n" + plane_definitions,
                             {"u=field(S, [[3, 1], [3, 1]])"}),
                   std::array{4.0, 2.0, 0.0, 0.0}) < 1e-12);
}

TEST_CASE("Gaussian priors in the plane have their covariances") {
    // With ν = 3/2 the correlation is (1 + κr) exp(−κr).
    const Matrix matern =
        covariance_of("matern(fourier(T), 1.5, 0.1, [160, 80], sd = 2)", "u([[0.5, 0.5], [0.56, 0.58]])");
    CHECK(matern(0, 0) == Approx(4).epsilon(1e-3));
    CHECK(matern(0, 1) == Approx(4 * (1 + std::sqrt(3)) * std::exp(-std::sqrt(3))).epsilon(1e-3));

    // A Brownian sheet's is the area that two corners share.
    CHECK(distance(covariance_of("levy(D, normal(0, 2), [4, 8])", "u([[1.9, 1.9], [2.9, -0.1]])").values,
                   std::array{16.0, 8.0, 8.0, 16.0}) < 1e-12);

    // Four neighbours, of which two are zeros: the precision has the eigenvalues 2, 4, 4 and 6.
    CHECK(covariance_of("differences(D, normal(0, 3), 4)", "cells(u, 2)")(0, 0) ==
          Approx(9 * (1.0 / 2 + 2.0 / 4 + 1.0 / 6) / 4));
    // The variance of a difference is the resistance between the cells: 11/15 across a ladder's first rung.
    CHECK(covariance_of("differences(D, normal(), [3, 2], level = normal())",
                        "u([1.1, -1]) - u([1.1, 1])")(0, 0) == Approx(11.0 / 15));
    // On a torus, Foster's theorem shares cells − 1 among the sides.
    CHECK(covariance_of("differences(T, normal(), 16, level = normal())",
                        "u([0.1, 0.1]) - u([0.1, 0.9])")(0, 0) == Approx(15.0 / 32));
    CHECK(covariance_of("differences(T, normal(), [3, 4], level = normal(0, 5))", "integral(u) / 2")(0, 0) ==
          Approx(25));
}

// A density exp(−V) on a cone, with V(cu) = c V(u), gives V the mean that is the cone's dimension.
TEST_CASE("total variation in the plane has its mean, also when it is cut off at 0") {
    const std::string inner = "sum(abs(c[2:3, :] - c[1:2, :])) + sum(abs(c[:, 2] - c[:, 1]))";
    const std::string border = " + sum(abs(c[[1, 3], :])) + sum(abs(c))";
    for (const auto& [law, variation, dimension] :
         {std::tuple{"differences(D, laplace(0, 2), [3, 2])", inner + border, 6.0},
          {"truncated(differences(D, laplace(0, 2), [3, 2]), 0, inf)", inner + border, 6.0},
          {"differences(D, laplace(0, 2), [3, 2], level = normal())", inner, 5.0}}) {
        INFO(law);
        const std::string model = fmt::format("prior u ~ {}\nlet c = cells(u, [3, 2])\n"
                                              "observe 0 ~ normal(integral(u), 1e6)\nreport V = ({}) / 2\n{}",
                                              law, variation, plane_definitions);
        for (const char* sampler : {"hmc", "sites"}) {
            INFO(sampler);
            const Result<Target> target = planned(model, sampler);
            REQUIRE(target);
            for (const std::uint64_t seed : {1, 2})
                CHECK(worst_score(last_report(*target, 1000, seed), std::array{Estimate{dimension}}) < 4);
        }
    }
}

// With jumps of mean 1, it is the rate times the area below and to the left of the point.
TEST_CASE("a compound Poisson sheet has its mean") {
    const Result<Target> target = planned("prior u ~ levy(D, compound_poisson(0.5, normal(1, 0.5)), 4)\n"
                                          "observe 0 ~ normal(u([2, 0]), 1e6)\n"
                                          "report r = [u([2.5, 0]), integral(u)]\n" +
                                          plane_definitions);
    REQUIRE(target);
    CHECK(worst_score(last_report(*target, 500, 1), std::array{Estimate{1.5}, Estimate{8}}) < 4);
}

TEST_CASE("convolution, integral equations and heat flow in the plane") {
    const std::string blurred_box =
        "(Phi((xs - 1) / 0.4) - Phi((xs - 3) / 0.4)) * (Phi((ys + 2) / 0.4) - Phi((ys - 2) / 0.4))";
    check_plane_pairs(
        {{"convolve(field(D, 1), gaussian(0.4))(P)", blurred_box},
         {"convolve(wave, gaussian(0.1))(P)", "exp(-5 * pi^2 * 0.01 / 2) * wave(P)"},
         {"convolve(steps, sampled([[1, 0], [0, 2]], 1, 0))([[2.5, 0.5], [1.5, 0.5]])", "[7 + 2 * 2, 3]"},
         {"cells(convolve(steps, sampled([[1]], 1, 0)), [2, 4])[1, 1]", "(36 + 6 * 2 + 6 * 5 + 6) / 64"},
         {"heat(wave, 0.01, diffusivity = 2)(P)", "exp(-5 * pi^2 * 0.02) * wave(P)"},
         {"heat(field(D, (x, y) -> sin(pi * x) * sin(pi * y / 2)), [0.1], at = P)",
          "exp(-0.125 * pi^2) * sin(pi * xs) * sin(pi * ys / 2)"},
         {R"(integral(heat(steps, 0.3, boundary = ["insulated", "insulated", "insulated", "insulated"])))",
          "37"},
         {"fredholm(saddle, (p, s) -> p[1] * s[2] + p[2], P)", "xs * 4 * 16/3 + ys * 16"}},
        1e-7);
    check_plane_pairs(
        {{"convolve(field(D, 1), (x, y) -> exp(-(x^2 + y^2) / 0.32) / (0.32 * pi))(P)", blurred_box}}, 1e-5);
    // The potential of a square at its centre, through the kernel's pole.
    check_plane_pairs(
        {{"fredholm(field(S, 1), (p, s) -> 1 / norm(p - s), [[0, 0]])", "8 * log(1 + sqrt(2))"}}, 1e-3);
}

TEST_CASE("the Radon transform of cells, of a disc and of a Gaussian") {
    check_plane_pairs({{"radon(steps, [0, pi], 2, extent = 2)", "[[10, 27], [27, 10]]"},
                       {"radon(steps, [pi / 2], 4, extent = 4, offset = 1)", "[[8, 10, 13, 0]]"},
                       {"radon(field(S, 1), [pi / 4], 4)", "sqrt(2) * [[0.5, 1.5, 1.5, 0.5]]"}},
                      1e-9);
    const std::string edges = "let t = linspace(-1, 1, 9) - 0.2 * cos(0.7) + 0.1 * sin(0.7)\n"
                              "let r = s -> max(-0.6, min(0.6, s))\n" +
                              plane_definitions;
    CHECK(distance(evaluated("radon(field(S, (x, y) -> step(0.36 - (x - 0.2)^2 - (y + 0.1)^2)), [0.7], 8, 2)",
                             edges),
                   evaluated("(c -> c[2:9] - c[1:8])(r(t) * sqrt(max(0, 0.36 - r(t)^2)) + "
                             "0.36 * atan(r(t) / sqrt(max(0, 0.36 - r(t)^2)))) / 0.25",
                             edges)) < 1e-4);
    CHECK(distance(
              evaluated("radon(field(S, (x, y) -> exp(-((x - 0.2)^2 + (y + 0.1)^2) / 0.045)), [0.7], 8, 2)",
                        edges),
              evaluated("0.045 * pi * (Phi(t[2:9] / 0.15) - Phi(t[1:8] / 0.15)) / 0.25", edges)) < 1e-4);
}

TEST_CASE("a fan beam through a Gaussian, ray by ray") {
    // The ray from a to b passes the centre c at the distance |(b − a) × (c − a)| / |b − a|.
    const std::string rays = R"(
let t = -2 + 0.3 + 4 * midpoints(800)
let a = 3 * [sin(0.7), -cos(0.7)]
let dx = -2 * sin(0.7) + t * cos(0.7) - a[1]
let dy = 2 * cos(0.7) + t * sin(0.7) - a[2]
let miss = (dx * (-0.1 - a[2]) - dy * (0.2 - a[1])) / sqrt(dx^2 + dy^2)
let bell = field(S, (x, y) -> exp(-((x - 0.2)^2 + (y + 0.1)^2) / 0.045))
)" + plane_definitions;
    CHECK(
        distance(evaluated("fan_beam(bell, [0.7], 8, 4, source = 3, detector = 2, offset = 0.3)", rays),
                 evaluated(
                     "reshape(sqrt(0.045 * pi) * exp(-miss^2 / 0.045), 8, 100) @ (0 * midpoints(100) + 0.01)",
                     rays)) < 1e-4);
    check_plane_pairs(
        {{"fan_beam(steps, [0.3, 2], 7, 5, source = 1e7, detector = 0)", "radon(steps, [0.3, 2], 7, 5)"}},
        1e-5);
}

TEST_CASE("a graph over unknown cells agrees with the same cells when they are known") {
    const std::string model = "prior v ~ iid(normal(), 8)\nprior s ~ lognormal(0, 0.1)\n"
                              "let u = field(D, reshape(v, 2, 4))\n" +
                              plane_definitions;
    const std::string expression = GENERATE(
        as<std::string>(), "radon(u, [0.3, 2], 9)", "fan_beam(exp(u), [0.3, 2], 9, 8, 5, 1)",
        "convolve(u, gaussian(s / 3))(grid([1.5, 2.5], [-0.5, 0.5]))",
        "cells(convolve(u, sampled(s * A, 1, 0)), [2, 4])",
        "cells(convolve(u, (x, y) -> exp(-s * (x^2 + y^2))), [2, 4])", "spectrum(u, P)",
        "heat(u, [0.2], diffusivity = s, at = P)", "fredholm(u, (p, q) -> exp(-s * sum((p - q)^2) / 9), P)",
        "cells(sigmoid(u * saddle), 3)", "norm(u) + norm(u, BV) + norm(u * saddle, L(4))",
        "(u * saddle)([s + 0.5, s - 0.3])", "integral(field(D, (x, y) -> exp(s * x * y / 4)))");
    INFO(expression);
    const Problem problem = compiled(model, {}, {expression});
    Discretiser discretiser(1); // so that the doubling of meshes is tried too
    for (const Prior& prior : problem.compilation.model.priors)
        discretiser.value(prior.unknown);
    const Value value = discretiser.value(problem.compilation.answers.front());
    const Value unknowns = concatenate({discretiser.value(problem.compilation.model.priors[0].unknown),
                                        discretiser.value(problem.compilation.model.priors[1].unknown)});
    Evaluator evaluator =
        evaluator_of({.varying = inputs_of(discretiser.latents), .wanted = {value, unknowns}});
    Random random(1);
    const Buffer state = *draw_state(discretiser.latents, random);
    const Buffer direction = normals(state.size(), random);
    const Buffer weights = normals(value->size, random);
    const Slopes slopes = slopes_along(evaluator, state, direction, weights, 1e-6);
    CHECK(slopes.by_adjoint == Approx(slopes.by_differences).epsilon(1e-6).margin(1e-7));
    const std::span<const double> drawn = evaluator.output(1);
    const std::vector<double> known = evaluated(
        expression, model,
        {fmt::format("v=[{}]", fmt::join(drawn.first(8), ", ")), fmt::format("s={}", drawn.back())});
    CHECK(distance(known, evaluator.output(0)) < 1e-4);
}

TEST_CASE("each operator of the plane agrees with its adjoint and with its entries") {
    const bool holds = rc::check([](unsigned seed) {
        Random random(seed);
        for (const OperatorRef& map : random_operators(random)) {
            const Buffer x = normals(2 * map->columns(), random);
            const Buffer y = normals(2 * map->rows(), random);
            Buffer image(y.size());
            Buffer pulled(x.size());
            map->apply(x, image);
            map->adjoint(y, pulled);
            RC_ASSERT(std::abs(dot(image, y) - dot(x, pulled)) < 1e-9);
            if (std::optional<Sparse> entries = map->entries()) {
                Buffer by_entries(y.size());
                sparse_operator(*std::move(entries))->apply(x, by_entries);
                RC_ASSERT(distance(by_entries, image) < 1e-10);
            }
        }
    });
    CHECK(holds);
}

TEST_CASE("faults in the plane are refused at their place") {
    for (const auto& [expression, message] :
         {std::pair{"steps([0, 0])", "outside"},
          {"radon(steps, [0], 4, extent = -1)", "must be positive"},
          {"fan_beam(steps, [0], 4, 2, source = 1, detector = 1)", "must exceed 2"},
          {"norm(steps, H1)", "has jumps"},
          {"convolve(steps, (x, y) -> log(x))(P)", "not finite"}})
        CHECK_THAT(faults_of(plane_definitions, expression), Catch::Contains(message));
}

} // namespace bip::testing
