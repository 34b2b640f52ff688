// The banded kernel, against a closed form, importance sampling and the collapsed kernel.
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {
namespace {

void check_banded(const std::string& model, std::span<const Estimate> truth) {
    const Result<Target> target = planned(model, "banded");
    INFO((target ? "" : target.error().notes.front()));
    REQUIRE(target);
    for (const std::uint64_t seed : {1U, 2U, 3U})
        CHECK(worst_score(last_report(*target, 1000, seed), truth) < 4.5);
}

const std::string faint_edge = R"(
domain I = interval()
let t = midpoints(7)
let y = [0.3, -0.4, 0.2, 1.1, 1.6, 0.7, 1.2]
)";

// Three jumps, seen under a wiggle that stands for noise.
const std::string sharp_edges = R"(
domain I = interval()
let t = midpoints(50)
let truth = field(I, x -> step(x - 0.21) - 1.5 * step(x - 0.5) + 0.3 * step(x - 0.77))
let y = convolve(truth, gaussian(0.025))(t) + 0.07 * sin(1000 * t^2)
)";

} // namespace

TEST_CASE("a blurred path of any steps and ends has the posterior that importance sampling gives") {
    const auto [prior, noise] = GENERATE(table<std::string, std::string>({
        {"levy(I, cauchy(0, 1), 11)", "0.8"},
        {"levy(I, stable(1.4, 0), 10)", "0.8 * s"},
        {"normal(0, 0.5) + levy(I, cauchy(), 9)", "0.8"},
        {"levy(I, cauchy(0, s) + normal(0, 0.5), 6)", "0.8"},
        {"differences(I, laplace(0, 0.4 * s), 9)", "0.8 * s"},
        {"differences(I, cauchy(0, 0.3), 6)", "0.8"},
        {"differences(I, student_t(3, 0, 0.3), 10, level = normal(4, 4))", "0.8 * s"},
    }));
    CAPTURE(prior, noise);
    const std::string model = faint_edge + "prior s ~ lognormal(0, 0.25)\nprior u ~ " + prior +
                              "\nobserve y ~ normal(convolve(u, gaussian(0.1))(t), " + noise + ")\n" +
                              "report r = [log(s), log(s)^2, tanh(u(0.01)), tanh(u(0.45)), tanh(u(0.99))^2, "
                              "abs(u(0.55) - u(0.35)) > 0.4]\n";
    check_banded(model, by_importance(model));
}

TEST_CASE("a blurred path of normal steps has its closed form") {
    // The steps have variance 1, so the datum has variance 5 + 1, and covariances 2 and 3 with the cells.
    check_banded("prior u ~ levy(interval(0, 2), normal(), 2)\nobserve 12 ~ normal(2 * integral(u) / 2)\n"
                 "report r = [u(0.5), u(1.5), (u(0.5) - 4)^2]\n",
                 std::array{Estimate{4}, Estimate{6}, Estimate{1.0 / 3}});
}

TEST_CASE("the banded and collapsed samplers agree on sharp edges") {
    const auto [prior, noise] = GENERATE(table<std::string, std::string>({
        {"levy(I, cauchy(0, 1), 61)", "0.05"},
        {"differences(I, horseshoe(0.02), 60)", "0.05 * s"},
        {"cumsum_of_spikes", "0.05 * (1 + t)"},
    }));
    CAPTURE(prior);
    const std::string unknown =
        prior == "cumsum_of_spikes"
            ? "prior v ~ iid(compound_poisson(0.05, normal()), 40)\nlet u = field(I, cumsum(v))"
            : "prior u ~ " + prior;
    const std::string model =
        sharp_edges + "prior s ~ lognormal(0, 1)\n" + unknown +
        "\nobserve y ~ normal(convolve(u, gaussian(0.025))(t), " + noise + ")\n" +
        "report r = [log(s), u(0.19), u(0.21), u(0.49), u(0.77), u(0.77)^2, u(0.99)^2]\n";
    const Result<Target> collapsed = planned(model, "collapsed");
    REQUIRE(collapsed);
    const Draws draws = last_report(*collapsed, 1000, 9);
    std::vector<Estimate> means(draws.chains.front().columns);
    for (std::size_t entry = 0; entry < means.size(); ++entry)
        means[entry] = draws.mean(entry);
    check_banded(model, means);
}

TEST_CASE("a short blur of a path goes to the banded sampler, and a wide one does not") {
    const auto [width, sampler] =
        GENERATE(table<std::string, std::string>({{"0.01", "banded"}, {"0.2", "collapsed"}}));
    const Result<Target> target =
        planned(sharp_edges + "prior u ~ levy(I, cauchy(), 200)\nobserve y ~ normal(convolve(u, gaussian(" +
                width + "))(t), 0.05)\n");
    REQUIRE(target);
    CHECK(target->sampler == sampler);
}

TEST_CASE("the banded sampler declines data whose units are far apart") {
    const std::string model = sharp_edges + R"(prior u ~ levy(I, cauchy(), 60)
let seen = convolve(u, gaussian(0.015))(t)
observe 0 * t ~ normal(1e13 * seen, 1e13)
observe y ~ normal(seen, 0.1)
)";
    CHECK_FALSE(planned(model, "banded"));
}

TEST_CASE("a banded chain draws the same, whichever chains share its group") {
    const Result<Target> target =
        planned(sharp_edges + "prior s ~ lognormal(-3, 1)\nprior u ~ levy(I, cauchy(), 61)\n"
                              "observe y ~ normal(convolve(u, gaussian(0.025))(t), s)\n",
                "banded");
    REQUIRE(target);
    const auto last_chain = [&](std::size_t first) {
        std::array<Chain, 3> chains;
        std::vector<Lane> group;
        for (std::size_t c = first; c < chains.size(); ++c) {
            group.push_back({.chain = &chains[c], .random = Random(1, c)});
            chains[c] = target->kernel->start(group.back().random);
        }
        for (const std::size_t number : {0U, 1U})
            target->kernel->advance(group, {.number = number, .draws = 20, .warm_up = true});
        return chains.back().carried;
    };
    CHECK(last_chain(0) == last_chain(2));
}

} // namespace bip::testing
