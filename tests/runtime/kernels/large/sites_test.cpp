// The site kernel, against closed forms, importance sampling and a random walk.
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

namespace bip::testing {
namespace {

Target target_of(const std::string& model, std::optional<std::string> sampler = std::nullopt) {
    Result<Target> target = planned(model, std::move(sampler));
    INFO((target ? "" : target.error().message));
    REQUIRE(target);
    return *std::move(target);
}

std::vector<Estimate> means_of(const Draws& draws) {
    std::vector<Estimate> means(draws.chains.front().columns);
    for (std::size_t entry = 0; entry < means.size(); ++entry)
        means[entry] = draws.mean(entry);
    return means;
}

// Metropolis steps in one entry of the stated model's state at a time, under its own log density.
class RandomWalk final : public Kernel {
public:
    explicit RandomWalk(Target target) : target_(std::move(target)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t>) const override { return {200}; }
    Chain start(Random& random) const override {
        const Matrix states =
            run_chains(*target_.kernel, target_.state_size, 2, random.bits(), 1).chains.front();
        return {{std::from_range, states.row(0)}};
    }
    void advance(std::span<Lane> group, const Round& round) const override {
        const auto replay = target_.replay();
        for (Lane& lane : group) {
            std::vector<double>& state = lane.chain->carried;
            const auto log_density = [&] {
                double height = 0;
                replay->assess(state, lane.random, {&height, 1}, {}, {});
                return height;
            };
            double height = log_density();
            for (std::size_t step = 0; step < round.draws * state.size(); ++step) {
                double& entry = state[step % state.size()];
                const double before =
                    std::exchange(entry, entry + lane.random.normal() * lane.random.exponential());
                if (const double there = log_density(); there > height - lane.random.exponential())
                    height = there;
                else
                    entry = before;
                if (!round.warm_up)
                    lane.states[step] = entry;
            }
        }
    }
    std::string description() const override { return "a random walk"; }

private:
    Target target_;
};

std::vector<Estimate> by_random_walk(const std::string& model) {
    Target target = target_of(model, "sites");
    target.kernel = std::make_shared<RandomWalk>(target);
    return means_of(last_report(target, 10'000, 9));
}

void check_sites(const std::string& model, std::span<const Estimate> truth, std::size_t draws = 1500) {
    const Target target = target_of(model, "sites");
    for (const std::uint64_t seed : {1U, 2U, 3U})
        CHECK(worst_score(last_report(target, draws, seed), truth) < 4.5);
}

const std::string series = R"(
let A = [[1, 0.5, 0, 0, 0], [0, 1, -0.7, 0, 0], [0, 0, 1, 0.4, 0], [0.3, 0, 0, 1, 0], [1, 1, 0, 0, 0], [0, 0, 2, 0, 0]]
let y = [1.2, -0.4, 0.9, 0.1, 0.6, 1.5]
)";

} // namespace

TEST_CASE("sites of any law have the posterior that importance sampling gives") {
    const std::string law = GENERATE("normal(0.3, 1)", "laplace(0, 0.7)", "cauchy(0, 0.5)", "gpq(0.5, 0.5)",
                                     "gpq(1, 2)", "gamma(0.7, 1)", "uniform(-1, 2)", "stable(1.3, 0.5)",
                                     "student_t(3, 0, 0.1)", "compound_poisson(0.7, normal(0, 1))");
    CAPTURE(law);
    const std::string model =
        series + "prior u ~ iid(" + law + ", 5)\nobserve y ~ normal(A @ u, 0.9)\n" +
        "report r = [tanh(u[1]), tanh(u[2]) * tanh(u[3]), abs(u[3]) < 0.3, u[4] > 1, u[5] > 0.8]\n";
    check_sites(model, by_importance(model));
}

TEST_CASE("sites follow unknown scales and offsets, and noise of other laws") {
    const std::string observed =
        GENERATE("observe y ~ normal(air + A @ u, s)", "observe y ~ student_t(3, air + A @ u, s)",
                 "observe y ~ normal(air^3 + A @ u, s)\nobserve 0.5 ~ laplace(u[2], 2)",
                 "observe y ~ normal(air * (A @ u), s)");
    CAPTURE(observed);
    const std::string model = series + R"(
prior b ~ lognormal(-0.5, 0.6)
prior s ~ lognormal(0, 0.4)
prior air ~ normal(0.5, 0.5)
prior u ~ iid(laplace(0, b), 5)
)" + observed +
                              "\nreport r = [log(b), log(b)^2, log(s), log(s)^2, air, tanh(u[1]), abs(u[3]) "
                              "< 0.3, abs(u[5]) < 0.3]\n";
    check_sites(model, by_importance(model));
}

TEST_CASE("cells tied to their neighbours have the posterior that a random walk gives") {
    const std::string prior = GENERATE(
        "differences(D, laplace(0, 0.6), 9)", "differences(D, laplace(0, b), 9, level = normal(1, 0.3))",
        "differences(D, normal(0.2, b), 9, level = uniform(0.5, 0.8))",
        "differences(D, cauchy(0, b), 9, level = laplace(0, b))",
        "differences(torus(), student_t(3, 0, 0.5), 9, level = normal(0, 0.2))",
        "b * differences(D, laplace(0, 1), 9)", "truncated(differences(D, laplace(0, 0.6), 9), 0, 2)",
        "truncated(differences(D, cauchy(0, 0.6), 9, level = normal(0, 0.5)), 0, inf)",
        "truncated(differences(D, normal(0, 0.6), 9), 0, inf)");
    CAPTURE(prior);
    const std::string model = R"(domain D = box([0, 1], [0, 1])
prior b ~ lognormal(-0.7, 0.4)
prior s ~ lognormal(-0.5, 0.3)
prior u ~ )" + prior + R"(
let v = u([[0.1, 0.1], [0.5, 0.1], [0.9, 0.1], [0.1, 0.5], [0.5, 0.5], [0.9, 0.9], [0.5, 0.9]])
observe [1.5, 0.2, -0.3, 1, 0.8, 0.1] ~ normal(v[1:6] + 0.5 * v[2:7], s)
report r = [log(b), log(s), tanh(v[1]), tanh(v[3]), tanh(v[7]), abs(v[1] - v[2]) < 0.3, tanh(integral(u)), tanh(integral(u))^2]
)";
    check_sites(model, by_random_walk(model), 1000);
}

TEST_CASE("cells under Poisson counts have the posterior that a random walk gives") {
    const auto [prior, line] = GENERATE(table<std::string, std::string>({
        {"truncated(differences(D, laplace(0, 0.6), 4), 0, inf)", "[3, 0, 1] ~ poisson(s + 4 * seen)"},
        {"differences(D, laplace(0, b), 4, level = normal(1, 0.5))", "[1, 0, 0] ~ poisson(2 * seen)"},
        {"differences(D, cauchy(0, b), 4)", "[9, 0, 2] ~ poisson(s * [5, 3, 4] * exp(-seen))"},
    }));
    CAPTURE(prior);
    const std::string model = R"(domain D = box([0, 1], [0, 1])
prior b ~ lognormal(-0.7, 0.4)
prior s ~ lognormal(-0.5, 0.3)
prior u ~ )" + prior + R"(
let v = u([[0.1, 0.1], [0.9, 0.1], [0.1, 0.9], [0.9, 0.9]])
let seen = v[1:3] + 0.5 * v[2:4]
report r = concat(log(b), log(s), tanh(v), tanh(seen)^2)
observe )" + line + "\n";
    check_sites(model, by_random_walk(model));
}

TEST_CASE("a cell under Poisson counts has its gamma law") {
    // Four ties to 0 make a prior of exp(−2 u).
    const auto [count, gain] = GENERATE(std::pair(0, 1), std::pair(2, 3), std::pair(4'000'000, 1'000'000));
    const double shape = count + 1;
    const double rate = gain + 2;
    check_sites(
        fmt::format("prior u ~ truncated(differences(box([0, 1], [0, 1]), laplace(0, 2), 1), 0, inf)\n"
                    "observe {} ~ poisson({} * integral(u))\nlet z = ({} * integral(u) - {}) / sqrt({})\n"
                    "report r = [z, z^2]\n",
                    count, gain, rate, shape, shape),
        std::vector<Estimate>{{0}, {1}});
}

TEST_CASE("a level that refuses many moves does not bias the cells") {
    // The cells' difference d is independent of their mean, and has density ∝ exp(−|d| − (d − 3)² / 8).
    double mass = 0;
    double moment = 0;
    for (int step = -2000; step < 2000; ++step) {
        const double difference = (step + 0.5) / 100;
        const double weight = std::exp(-std::abs(difference) - std::pow(difference - 3, 2) / 8);
        mass += weight;
        moment += weight * difference;
    }
    check_sites(R"(prior u ~ differences(box([0, 2], [0, 1]), laplace(), [2, 1], level = normal(0, 0.2))
let v = u([[0.5, 0.5], [1.5, 0.5]])
observe 3 ~ normal(v[1] - v[2], 2)
report r = [v[1] - v[2]]
)",
                std::array{Estimate{moment / mass}}, 30'000);
}

TEST_CASE("sites see data whose unit is far smaller than that of other data") {
    // The precisions of the prior and of the two data are 1, 1 and 4.
    check_sites(R"(prior u ~ iid(normal(), 2)
observe [0, 0] ~ normal(1e12 * u, 1e12)
observe [3, -3] ~ normal(u, 0.5)
report r = [u[1], u[2], (u[1] - 2)^2]
)",
                std::vector<Estimate>{{2}, {-2}, {1.0 / 6}});
}

TEST_CASE("two cells between zeros have their closed form") {
    // The precision is [[4, −1], [−1, 4]] before the datum, and [[5, −1], [−1, 4]] after it.
    check_sites(R"(prior u ~ differences(box([0, 2], [0, 1]), normal(), [2, 1])
let v = u([[0.5, 0.5], [1.5, 0.5]])
observe 19 ~ normal(v[1])
report r = [v[1], v[2], (v[1] - 4)^2, (v[2] - 1)^2, (v[1] - 4) * (v[2] - 1)]
)",
                std::vector<Estimate>{{4}, {1}, {4.0 / 19}, {5.0 / 19}, {1.0 / 19}});
}

TEST_CASE("a prior that is meant as flat leaves the other unknowns their data") {
    const std::string noise = GENERATE("let s = 1", "prior s ~ lognormal(0, 1e-4)");
    CAPTURE(noise);
    const Target target = target_of(noise + R"(
prior u ~ iid(normal(), 3)
prior w ~ normal(0, 1e16)
observe [2, 4, 6] ~ normal(u, s)
observe 5 ~ normal(w, s)
report r = [u[1], u[3], (u[2] - 2)^2, w, (w - 5)^2]
)");
    for (const std::uint64_t seed : {1U, 2U, 3U})
        CHECK(worst_score(last_report(target, 500, seed), std::vector<Estimate>{{1}, {3}, {0.5}, {5}, {1}}) <
              4.5);
}

TEST_CASE("the plan takes sites for large sparse maps, and leaves what they cannot do") {
    const auto [lines, sampler] = GENERATE(table<std::string, std::string>({
        {"prior u ~ besov(haar(D), 1, 1, 32^2)\nobserve y ~ normal(radon(u, angles, 48), 0.01)", "sites"},
        {"prior u ~ series(haar(D), j -> 4^-j, uniform(-1, 1), 32^2)\nobserve y ~ normal(radon(u, angles, "
         "48), 0.01)",
         "sites"},
        {"prior u ~ besov(haar(D), 1, 1, 8^2)\nobserve y ~ normal(radon(u, angles, 48), 0.01)", "sites"},
        {"prior u ~ besov(haar(D), 1, 1, 16^2)\n"
         "observe y ~ normal(radon(field(D, cells(convolve(u, gaussian(0.2)), 16)), angles, 48), 1e-5)",
         "collapsed"},
        {"prior u ~ differences(D, cauchy(), 8^2)\nobserve y ~ normal(radon(u, angles, 48))", "sites"},
        {"prior u ~ differences(D, laplace(), 8^2)\nobserve y ~ normal(radon(u, angles, 48)^2)", "hmc"},
        {"prior u ~ differences(D, laplace(), 8^2)\nobserve y ~ poisson(exp(radon(u, angles, 48)))", "sites"},
        {"prior u ~ differences(D, normal(), 8^2)\nobserve y ~ poisson(exp(radon(u, angles, 48)))", "hmc"},
        {"prior u ~ differences(D, laplace(), 8^2)\nobserve y ~ poisson(1 + exp(radon(u, angles, 48)))",
         "hmc"},
        {"prior w ~ uniform(0.01, 0.02)\nprior u ~ differences(D, normal(), 64^2)\n"
         "observe cells(field(D, (x, y) -> x), 64) ~ normal(cells(convolve(u, gaussian(w)), 64))",
         "hmc"},
    }));
    CAPTURE(lines);
    CHECK(target_of("domain D = box([0, 1], [0, 1])\nlet angles = linspace(0, 3, 24)\n"
                    "let y = 0 * radon(field(D, [[1]]), angles, 48)\n" +
                    lines + "\n")
              .sampler == sampler);
}

TEST_CASE("the plan leaves rival readings of the data to the collapsed kernel") {
    // If only their sum is seen, either of two coefficients may be the large one.
    const auto [seen, sampler] =
        GENERATE(table<std::string, std::string>({{"u[1]", "sites"}, {"u[1] + u[2]", "collapsed"}}));
    const std::string model = R"(prior u ~ iid(student_t(3), 200)
observe 3 * sin(198 * midpoints(198)) ~ normal(u[3:200])
observe 30 ~ normal()" + seen +
                              ")\n";
    CHECK(target_of(model).sampler == sampler);
}

} // namespace bip::testing
