// The evaluator against closed forms. Each row gives two expressions with one value, of which the second is
// plain arithmetic.
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

namespace bip::testing {
namespace {

const std::string definitions = R"(
domain I = interval(1, 3)
domain T = circle(2)
let A = [[1, 2, 3], [4, 5, 6]]
let ramp = field(I, x -> x)
let bump = field(I, [0, 1, 0, 0])
let wave = field(T, x -> cos(pi * x))
let Phi = z -> (1 + erf(z / sqrt(2))) / 2
let xs = [1, 1.3, 2, 2.9]
)";

void check_pairs(std::initializer_list<std::pair<std::string, std::string>> pairs, double tolerance) {
    for (const auto& [expression, expected] : pairs) {
        INFO(expression);
        CHECK(distance(evaluated(expression, definitions), evaluated(expected, definitions)) <= tolerance);
    }
}

// A series with no spread is its shift, so a simulation of it shows the basis function of one index.
std::string basis_function(const std::string& basis, int index, int modes, const std::string& expression) {
    return fmt::format("prior u ~ series({}, 0, normal(), {}, shift = k -> k == {})\ndata y = "
                       "simulate()\nobserve y ~ normal({}, 1e-300)\n",
                       basis, modes, index, expression) +
           definitions;
}

} // namespace

TEST_CASE("operators bind as the manual says") {
    CHECK(evaluated("[-2^2, 2^-1, 2^3^2, 3/2, 1 + 2 < 4, 10^2, 7 - 2 - 1]") ==
          std::vector<double>{-4, 0.5, 512, 1.5, 1, 100, 4});
}

TEST_CASE("vectors and matrices") {
    check_pairs({{"A[2, :]", "[4, 5, 6]"},
                 {"A[:, 2]", "[2, 5]"},
                 {"A[[2, 1], 2:3]", "[[5, 6], [2, 3]]"},
                 {"xs[[4, 1]]", "[2.9, 1]"},
                 {"pick(A, [1, 2], [3, 1])", "[3, 4]"},
                 {"transpose(A)", "[[1, 4], [2, 5], [3, 6]]"},
                 {"A @ [1, 0, -1]", "[-2, -2]"},
                 {"[1, -1] @ A", "[-3, -3, -3]"},
                 {"A @ transpose(A)", "[[14, 32], [32, 77]]"},
                 {"reshape(flatten(A), 3, 2)[2, :]", "[3, 4]"},
                 {"[sum(A), mean(A), length(A), min(A), max(A), dot(A, A)]", "[21, 3.5, 6, 1, 6, 91]"},
                 {"cumsum([1, 2, 3])", "[1, 3, 6]"},
                 {"concat(1, [2, 3])", "[1, 2, 3]"},
                 {"linspace(1, 2, 3)", "[1, 1.5, 2]"},
                 {"midpoints(2)", "[0.25, 0.75]"},
                 {"grid([1, 2], [3, 4])", "[[1, 3], [1, 4], [2, 3], [2, 4]]"},
                 {"step([-1, 0])", "[0, 1]"},
                 {"norm([3, -4], ell(inf))", "4"},
                 {"softplus([-800, 800])", "[0, 800]"}},
                0);
}

TEST_CASE("fields, their integrals and their norms") {
    check_pairs(
        {{"bump([1.5, 1.99, 2, 3])", "[1, 1, 0, 0]"},
         {"field(T, [1, 2])([-0.5, 2, 3])", "[2, 1, 2]"},
         {"interpolate([0, 1, 3], [0, 2, 1])([0.5, 2, 3])", "[1, 1.5, 1]"},
         {"cells(ramp^2, 2)", "[7, 19] / 3"},
         {"cells(bump, 3)", "[0.25, 0.5, 0]"},
         {"integral(step(ramp - 1.7))", "1.3"},
         {"integral(field(I, x -> 1 / sqrt(x - 1)))", "2 * sqrt(2)"},
         {"integral(field(I, x -> sum([1, 2] * x^[1, 2])))", "4 + 52 / 3"},
         {"field(I, x -> integral(field(I, s -> x * s)))(xs)", "4 * xs"},
         {"antiderivative(ramp * bump)([1.2, 1.8, 3])", "[0, 0.495, 0.875]"},
         {"integral(exp(-1e10 * (ramp - 2.1)^2)) * 1e5", "sqrt(pi)"},
         {"derivative(sin(ramp))(xs)", "cos(xs)"},
         {"norm(ramp)", "sqrt(26 / 3)"},
         {"norm(ramp - 2, L1)", "1"},
         {"norm(ramp, C)", "3"},
         {"norm(ramp, H1)", "sqrt(26 / 3 + 2)"},
         {"norm(wave, H(2))", "1 + pi^2"},
         {"norm(wave, H(-1))", "(1 + pi^2)^-0.5"},
         {"norm(bump, BV)", "2.5"},
         {"integral(field(I, x -> 1e5 * step(x - 1.3) * step(1.30001 - x)))", "1"},
         {"integral(field(I, x -> 1e5 * exp(-(x - 1.3137) * (x - 1.3137) / 1e-10)))", "sqrt(pi)"},
         {"integral(field(I, x -> 1e4 * sigmoid(1e6 * (x - 1.3137)) * sigmoid(1e6 * (1.3138 - x))))", "1"},
         {"norm(wave, BV)", "4 / pi + 4"}},
        1e-8);
}

TEST_CASE("an integral across a pole that is not integrable is not a finite number") {
    for (const char* field :
         {"tan(ramp)", "field(I, x -> 1 / sin(x^2))", "1 / cos(ramp)^2", "(ramp - 1)^-0.5 * (ramp - 1)^-0.5"})
        CHECK_FALSE(std::isfinite(evaluated(fmt::format("integral({})", field), definitions).front()));
}

TEST_CASE("norms of fractional smoothness") {
    check_pairs(
        {{"norm(ramp, Holder(0.5))", "3 + sqrt(2)"},
         {"norm(wave, Holder(1))", "1 + pi"},
         {"norm(ramp^2, Holder(1.5))", "9 + 6 + 2 * sqrt(2)"},
         {"norm(ramp, B(0.5, 2))", "sqrt(26 / 3) + sqrt(2)"},
         {"norm(bump, B(0.5, 1))", "0.5 + 12 * sqrt(0.5) - 4 * sqrt(1.5)"},
         {"norm(wave, B(1, 2))", "1 + sqrt(integral(field(interval(), h -> 16 * sin(pi * h / 2)^4 / h^3)))"},
         {"norm(field(T, [1, -1]), H(0.25))^2", "16 * sum((1 + (pi * linspace(1, 9999, 5000))^2)^0.25 / (pi "
                                                "* linspace(1, 9999, 5000))^2) + 0.16 / pi^1.5"}},
        2e-3);
    check_pairs({{"norm(wave, H(0.5))", "(1 + pi^2)^0.25"}, {"norm(wave, H(1.75))", "(1 + pi^2)^0.875"}},
                1e-8);
}

TEST_CASE("a wide blur at many points") {
    check_pairs(
        {{"convolve(field(I, midpoints(400) < 0.25), gaussian(0.2))(1 + 2 * midpoints(300))",
          "Phi((0.5 - 2 * midpoints(300)) / 0.2) - Phi(-2 * midpoints(300) / 0.2)"},
         {"convolve(wave, gaussian(0.7))(7 * midpoints(90))",
          "exp(-(0.7 * pi)^2 / 2) * cos(7 * pi * midpoints(90))"},
         {"min(convolve(field(I, midpoints(900) < 0.1), gaussian(0.05))(1 + 2 * midpoints(900))) >= 0", "1"}},
        1e-13);
}

TEST_CASE("a blur scales each Fourier mode") {
    CHECK(distance(evaluated("y", basis_function("fourier(T)", 3, 9, "convolve(u, gaussian(0.1))(xs)")),
                   evaluated("exp(-(0.3 * pi)^2 / 2) * (cos(3 * pi * xs) + sin(3 * pi * xs))", definitions)) <
          1e-13);
}

TEST_CASE("convolution, integral equations, spectra and heat flow") {
    check_pairs(
        {{"convolve(bump, gaussian(0.2))(xs)", "Phi((2 - xs) / 0.2) - Phi((1.5 - xs) / 0.2)"},
         {"convolve(wave, gaussian(0.7))(xs)", "exp(-(0.7 * pi)^2 / 2) * cos(pi * xs)"},
         {"convolve(wave, t -> t)(xs)", "2 / pi * sin(pi * xs)"},
         {"convolve(ramp, t -> step(t) * (t < 0.3))(2)", "(2^2 - 1.7^2) / 2"},
         {"convolve(ramp, sampled([1, 3], 0.2, 0.1))(2)", "0.2 * (1.9 + 3 * 1.7)"},
         {"convolve(field(T, [1, 0]), sampled([1, 1, 1], 1, 0.5))(0.25)", "1.25"},
         {"integral(convolve(field(T, [1, 0]), gaussian(0.05)))", "1"},
         {"fredholm(ramp, (x, s) -> exp(-x * s), xs)",
          "(1 / xs + 1 / xs^2) * exp(-xs) - (3 / xs + 1 / xs^2) * exp(-3 * xs)"},
         {"fredholm(ramp, (x, s) -> 1 / sqrt(x - s), xs, to = x -> x)",
          "2 * xs * sqrt(xs - 1) - 2 / 3 * (xs - 1)^1.5"},
         {"fredholm(ramp, (x, s) -> 1 / sqrt(s^2 - x^2), xs, from = x -> x)", "sqrt(9 - xs^2)"},
         {"fredholm(field(I, 1), (x, s) -> 5e4 * (abs(x - s - 0.1) < 1e-5), xs[2:4])", "[1, 1, 1]"},
         {"fredholm(field(I, 1), (x, s) -> 1e4 * exp(-((x - s - 0.1) / 1e-4)^2), xs[2:4])",
          "sqrt(pi) * [1, 1, 1]"},
         {"convolve(ramp, t -> 5e4 * (abs(t - 0.3) < 1e-5))(2)", "1.7"},
         {"convolve(convolve(wave, gaussian(0.3)), gaussian(0.4))(xs)",
          "exp(-(0.5 * pi)^2 / 2) * cos(pi * xs)"},
         {"spectrum(bump, [0.3])",
          "[sin(1.2 * pi) - sin(0.9 * pi), cos(1.2 * pi) - cos(0.9 * pi)] / (0.6 * pi)"},
         {"heat(sin(pi * (ramp - 1)), 0.1, diffusivity = 2)(xs)", "exp(-0.2 * pi^2) * sin(pi * (xs - 1))"},
         {"heat(wave, [0, 0.1], at = [0, 1])", "[[1, -1], [1, -1] * exp(-0.1 * pi^2)]"},
         {"heat(bump, 1e-3)(1.52)", "Phi(0.02 / sqrt(2e-3))"},
         {R"(heat(bump, 50, boundary = ["insulated", "insulated"])(xs))", "0.25 + 0 * xs"}},
        1e-8);
}

TEST_CASE("each basis has the functions and indexes of the manual") {
    const auto [basis, index, expected] = GENERATE(table<std::string, int, std::string>({
        {"fourier(T)", 0, "sqrt(0.5) + 0 * xs"},
        {"fourier(T)", 2, "cos(2 * pi * xs) + sin(2 * pi * xs)"},
        {"cosine(I)", 3, "cos(1.5 * pi * (xs - 1))"},
        {"sine(I)", 1, "sin(0.5 * pi * (xs - 1))"},
        {"legendre(I)", 2, "sqrt(2.5) * (1.5 * (xs - 2)^2 - 0.5)"},
        {"haar(I)", 0, "sqrt(2) * [1, 1, 0, 0]"},
        {"haar(I)", 1, "[1, 1, 1, -1]"},
    }));
    // Many modes take other paths than few.
    for (const int modes : {8, 5000})
        CHECK(distance(evaluated("y", basis_function(basis, index, modes, "u(xs)")),
                       evaluated(expected, definitions)) < 1e-12);
}

TEST_CASE("each basis is orthonormal") {
    const auto [basis, tolerance] = GENERATE(table<std::string, double>({{"fourier(T)", 1e-9},
                                                                         {"cosine(I)", 1e-9},
                                                                         {"sine(I)", 1e-9},
                                                                         {"legendre(I)", 1e-9},
                                                                         {"haar(I)", 1e-12},
                                                                         {"daubechies(T, 4)", 1e-4},
                                                                         {"canonical(naturals())", 1e-12}}));
    INFO(basis);
    const std::string model = fmt::format("prior u ~ series({}, 1, normal(), 41)\ndata y = simulate()\n"
                                          "observe y ~ normal(norm(u) / norm(coefficients(u)), 1e-300)\n",
                                          basis);
    CHECK(evaluated("y", model + definitions).front() == Approx(1).margin(tolerance));
}

TEST_CASE("Daubechies wavelets have their vanishing moments, and their derivatives") {
    const std::string model = "prior u ~ series(daubechies(I, 4), 1, normal(), 32)\n" + definitions;
    // Wavelets 17 to 25 of the finest level do not wrap round.
    CHECK(distance(evaluated("coefficients(u)[17:25]", model, {"u=x -> x^3"}), std::vector(9, 0.0)) < 1e-7);
    const std::vector<double> values =
        evaluated("y", basis_function("daubechies(I, 6)", 2, 8,
                                      "[derivative(u)(1.7), (u(1.700001) - u(1.699999)) / 2e-6, cells(u, "
                                      "64)[9], mean(u(1.25 + midpoints(999) / 32))]"));
    CHECK(values[0] == Approx(values[1]).epsilon(1e-5));
    CHECK(values[2] == Approx(values[3]).epsilon(1e-6));
}

TEST_CASE("a pinned series has the coefficients of its value") {
    const std::string model = "prior u ~ series(fourier(T), 1, normal(), 5)\n" + definitions;
    CHECK(distance(evaluated("coefficients(u)", model, {"u=3 * wave + 1"}),
                   evaluated("[sqrt(2), 3, 0, 0, 0]")) < 1e-9);
}

TEST_CASE("simulations repeat with their seed, and share their unknowns but not their noise") {
    const std::string model = "prior m ~ normal(0, 100)\ndata a = simulate(seed = n)\ndata b = simulate(seed "
                              "= n)\nlet n = 1\nlet zeros = 0 * midpoints(4000)\n"
                              "observe a ~ normal(m + zeros, 2)\nobserve b ~ normal(m + zeros, 2)\n";
    CHECK(evaluated("a", model) == evaluated("a", model));
    CHECK(evaluated("a", model) != evaluated("a", model, {"n=2"}));
    // The mean of 4000 squared differences has expectation 8 and sd 8 √(2 / 4000).
    CHECK(evaluated("mean((a - b)^2)", model).front() == Approx(8).margin(4 * 0.179));
}

TEST_CASE("what cannot be computed is refused at its place") {
    const auto [expression, message] = GENERATE(table<std::string, std::string>({
        {"derivative(bump)", "has jumps"},
        {"fredholm(ramp, (x, s) -> tan(x * s), [1])", "not integrable"},
        {"derivative(step(ramp - 2.2))", "has jumps"},
        {"fredholm(ramp, (x, s) -> 1 / (x - s), [2], to = x -> x)", "not integrable"},
        {"integral(sin(1e9 * ramp))", "varies too quickly"},
        {"field(I, x -> A[1, 2 * x])(2)", "index 4 is outside 1 to 3"},
        {"fredholm(wave, (x, s) -> 1, [0], from = x -> x - 1)", "limits must lie from 0"},
        {"heat(bump, -1)", "must be finite and not negative"},
        {"norm(field(naturals(), k -> 1 / k))", "does not end in zeros"},
        {"norm(bump, Holder(0.5))", "is infinite"},
        {"norm(bump, B(0.5, 2))", "is infinite"},
        {"norm(field(T, [1, 0]), H(0.5))", "is infinite"},
        {"normal()", "no numbers to show"},
    }));
    CHECK_THAT(faults_of(definitions, expression),
               Catch::Contains(message) && Catch::Contains("--> expression:1:"));
    CHECK_THAT(faults_of("prior u ~ normal()\n", "u"), Catch::Contains("depends on the unknown `u`"));
}

} // namespace bip::testing
