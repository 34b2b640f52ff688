// `diffusion`, `heat` by finite elements, and their factors.
#include "runtime/equations/network.hpp"
#include "tests/runtime/equations/gradient.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

using Catch::Contains;

const std::string places = R"(
domain I = interval(0, 1)
domain D = box([0, 1], [0, 2])
let xs = [0, 0.25, 0.5, 0.875, 1]
let ps = [[0.25, 0.5], [0.5, 1.5], [0.75, 1], [1, 0.5], [0.5, 0]]
let px = ps[:, 1]
let py = ps[:, 2]
let ts = [0.2, 0, 0.001, 0.05]
)";

// The largest entry of (K + M) · solution − right at the free nodes, and of the solution at the others.
double residual_of(const Network& network) {
    Random random(1);
    const std::size_t stride = network.elements(1) + 1;
    Buffer conductivity(network.elements(0) * std::max(network.elements(1), 1UZ));
    std::ranges::generate(conductivity, [&] { return 0.1 + random.uniform(); });
    Buffer conductances(network.conductances());
    if (stride == 1)
        std::ranges::copy(conductivity, conductances.begin());
    else
        plane_conductances(network, 1)->apply(conductivity, conductances);
    Buffer left(network.nodes());
    Buffer solution(network.nodes());
    random.fill_normal(left);
    const std::unique_ptr<NetworkFactor> factor = network.new_factor();
    REQUIRE(factor->factorise(conductances, 1));
    factor->solve(left, solution);
    network.add_outflow(left, -1, conductances, solution);
    Buffer joined(left.size());
    for (std::size_t node = 0; node < left.size(); ++node) {
        const std::size_t first =
            node / stride % network.elements(0) * stride + node % stride % std::max(stride - 1, 1UZ);
        joined[network.is_periodic ? first : node] += left[node] - network.masses[node] * solution[node];
    }
    for (const std::size_t node : network.held)
        joined[node] = solution[node];
    return distance(joined, Buffer(joined.size()));
}

} // namespace

TEST_CASE("a factor solves its system, on grids of each shape with any sides held") {
    for (const std::size_t x : {1, 2, 3, 4, 7, 18})
        for (const std::size_t y : {0, 1, 2, 5, 6, 21})
            for (unsigned sides = 0; sides < (y == 0 ? 4U : 16U); ++sides) {
                CAPTURE(x, y, sides);
                std::vector meshes{Mesh::uniform({}, x), Mesh::uniform({}, y)};
                meshes.resize(y == 0 ? 1 : 2);
                const auto bit = [&](unsigned side) { return (sides >> side & 1U) != 0; };
                CHECK(residual_of({meshes, {bit(0), bit(1), bit(2), bit(3)}, false}) < 1e-11);
                if (sides == 0 && x > 1 && y != 1)
                    CHECK(residual_of({meshes, {}, true}) < 1e-11);
            }
}

TEST_CASE("`diffusion` and `heat` match closed forms") {
    const auto [solution, exact, tolerance] = GENERATE(table<std::string, std::string, double>({
        // Galerkin's solution is exact at the nodes.
        {"diffusion(field(I, 2), field(I, x -> 12 * x), 8)(xs)", "xs - xs^3", 1e-12},
        {R"(diffusion(field(I, 1), 2, 8, [3, "insulated"])(xs))", "3 + 2 * xs - xs^2", 1e-12},
        {"diffusion(field(I, [1, 1e-12]), 0, 8, [0, 1])(xs)", "max(2 * xs - 1, 0)", 1e-11},
        {R"(diffusion(field(D, 1), 2, [4, 3], [0, 0, "insulated", "insulated"])(ps))", "px - px^2", 1e-12},
        {"diffusion(field(D, (x, y) -> 1 + x^2 + y^2), field(D, (x, y) -> -4 * x * y), [5, 3], "
         "field(D, (x, y) -> x * y))(ps)",
         "px * py", 1e-10},
        // One free node: the mean of the conductivity times 8 / 3, against a load of 1 / 4.
        {"diffusion(field(box([0, 1], [0, 1]), [[1, 2], [3, 6]]), 1, 2)([[0.5, 0.5]])", "[1 / 32]", 1e-14},
        {"diffusion(field(D, 1), field(D, (x, y) -> sin(pi * x) * sin(pi * y)), 128)(ps)",
         "sin(pi * px) * sin(pi * py) / (2 * pi^2)", 2e-5},
        {"heat(field(I, x -> sin(pi * x)), ts, field(I, 2), at = 0.3)", "exp(-2 * pi^2 * ts) * sin(0.3 * pi)",
         1e-6},
        {R"(heat(field(I, x -> sin(pi * x / 2)), 0.1, boundary = [0, "insulated"])(xs))",
         "exp(-0.1 * pi^2 / 4) * sin(pi * xs / 2)", 1e-6},
        // Legendre's equation.
        {R"(heat(field(interval(-1, 1), x -> x^2), 0.1, field(interval(-1, 1), x -> 1 - x^2),
                 ["insulated", "insulated"], at = xs / 2))",
         "1 / 3 + exp(-0.6) * (xs^2 / 4 - 1 / 3)", 1e-5},
        {"heat(field(I, x -> exp(x)), ts, 1, [field(I, t -> exp(t)), field(I, t -> exp(1 + t))], at = 0.3)",
         "exp(0.3 + ts)", 1e-6},
        {"heat(field(I, x -> x), 1, boundary = [0, 1], source = field(I, x -> sin(pi * x)))(xs)",
         "xs + (1 - exp(-pi^2)) / pi^2 * sin(pi * xs)", 1e-6},
        // The far end is not yet felt.
        {"heat(field(I, 0), 0.01, boundary = [field(I, t -> step(t - 0.0033)), 0], at = xs + (xs == 0) / 9)",
         "1 - erf((xs + (xs == 0) / 9) / (2 * sqrt(0.0067)))", 1e-5},
        {"heat(field(circle(), x -> cos(2 * pi * x)), 0.02, source = 3, at = xs - 1)",
         "0.06 + exp(-0.08 * pi^2) * cos(2 * pi * xs)", 1e-6},
        {"heat(field(D, (x, y) -> x * y + sin(pi * x) * sin(pi * y)), 0.05, boundary = field(D, (x, y) -> x "
         "* y))(ps)",
         "px * py + exp(-0.1 * pi^2) * sin(pi * px) * sin(pi * py)", 1e-4},
        {"heat(field(torus(1, 2), (x, y) -> cos(2 * pi * x) * sin(pi * y)), 0.02, source = 1, at = ps)",
         "0.02 + exp(-0.1 * pi^2) * cos(2 * pi * px) * sin(pi * py)", 1e-4},
    }));
    INFO(solution);
    CHECK(distance(evaluated(solution, places), evaluated(exact, places)) < tolerance);
}

TEST_CASE("their gradients match differences") {
    const std::string model = places + R"(
prior k ~ iid(lognormal(0, 0.2), 4)
prior u ~ matern(cosine(I), 1.5, 0.5, 8)
prior w ~ matern(cosine(D), 1.5, 0.5, 16)
prior c ~ matern(fourier(circle()), 1.5, 0.5, 7))";
    const std::string solution = GENERATE(
        "diffusion(exp(u), u, 12, k[1:2])(xs)", "diffusion(field(I, x -> 1 + x), u, 12, u)(xs)",
        R"(diffusion(exp(w), w, [7, 6], [k[1], "insulated", k[2], 0])(ps))",
        "diffusion(field(D, reshape(k, 2, 2)), 1, 8, w)(ps)", "heat(u, ts, exp(u), [u, k[1]], u, at = xs)",
        R"(heat(u, ts, 0.5, ["insulated", u], k[2], at = xs))", "heat(u, k[1] / 9, k[2], [u, c])(xs)",
        "heat(u, k / 9, boundary = 1, at = xs)", "heat(c, 0.05, exp(c))(xs)",
        "heat(w, ts, exp(w), k, w, at = ps)");
    INFO(solution);
    CHECK(gradient_error(model, solution) < 1e-6);
}

TEST_CASE("equations with no solution are refused") {
    const auto [solution, fault] = GENERATE(table<std::string, std::string>({
        {R"(diffusion(field(I, 1), 1, 4, ["insulated", "insulated"]))", "not unique"},
        {"diffusion(field(D, (x, y) -> x - 0.5), 1, 4)", "must be finite and positive"},
        {"diffusion(field(D, 1), 1, 2048)", "past the limit"},
        {"heat(field(I, 1), 1, field(I, x -> x - 0.5))", "must be finite and not negative"},
        {"heat(field(I, 1), 2, boundary = [field(I, 1), 0])", "needed from the time 0 to 2"},
        {"heat(field(circle(), 1), 2, boundary = 1)", "has no boundary"},
    }));
    CHECK_THAT(faults_of(places, solution), Contains(fault));
}

TEST_CASE("a known flow is a linear map, and an unknown one is sampled rightly") {
    CHECK(planned(places + R"(
prior g ~ matern(cosine(I), 1.5, 0.3, 16)
observe [1, 2, 1] ~ normal(heat(field(I, 0), [0.2, 0.6, 1], boundary = [g, 0], at = 0.1), 0.1))")
              .value()
              .sampler == "gaussian");
    const auto model = [](const std::string& forward) {
        return places + "prior a ~ lognormal(0, 0.5)\nprior f ~ normal(1, 1)\nobserve [0.1, 0.2] ~ normal(" +
               forward + ", 0.05)\nreport r = [a, f, f / a]";
    };
    const std::vector<Estimate> truth = by_importance(model("f / a * [3 / 32, 1 / 8]"));
    const Target target =
        planned(model(R"(diffusion(field(D, a), f, 4, [0, 0, "insulated", "insulated"])(ps[1:2, :]))"))
            .value();
    for (const std::uint64_t seed : {1, 2})
        CHECK(worst_score(last_report(target, 600, seed), truth) < 4.5);
}

} // namespace bip::testing
