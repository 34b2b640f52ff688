// What fits Hamiltonian paths to the posteriors of equations: the metric for many data, and bent coordinates.
#include "runtime/kernels/hamiltonian/bends.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/sampled.hpp"

#include <catch2/catch.hpp>

namespace bip::testing {

// The data inform all 300 directions, none of them an entry's own, with curvatures from 1e2 to 1e7. Warm-up
// alone could learn only 128 of them.
TEST_CASE("a large block under many data is sampled rightly, in few steps") {
    const std::string model = R"(
data y = simulate(seed = 1)
prior v ~ iid(normal(), 300)
observe y ~ normal(cumsum(v), 0.05)
report r = concat(v[[1, 100, 300]], [mean(v), (v[2] - v[3])^2]))";
    const Draws exact = last_report(planned(model, "gaussian").value(), 1000, 1);
    std::vector<Estimate> truth(5);
    for (std::size_t entry = 0; entry < truth.size(); ++entry)
        truth[entry] = exact.mean(entry);
    const Target target = planned(model, "hmc").value();
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = last_report(target, 250, seed);
        CHECK(worst_score(draws, truth) < 4.5);
        CHECK(draws.mean(1).error < 4 * truth[1].error);
    }
}

TEST_CASE("a bent normal density has the mass 1, and the gradient of its differences") {
    const hamiltonian::Bend bend{GENERATE(-0.8, 0.3), 0.5, 1.2};
    hamiltonian::Bends bends({&bend, 1});
    const auto log_density = [&](double place, double& slope) {
        const double unbent = bends.undone({&place, 1}).front();
        slope = -unbent;
        return bends.pull_density({&slope, 1}) - unbent * unbent / 2;
    };
    double mass = 0;
    double unused = 0;
    for (int i = -2000; i <= 2000; ++i)
        mass += 0.01 * std::exp(log_density(0.01 * i, unused)) / std::sqrt(2 * std::numbers::pi);
    CHECK(mass == Approx(1).epsilon(1e-9));
    for (const double unbent : {-2.0, 0.4, 3.0}) {
        double place = unbent;
        double slope = -unbent;
        bend.apply(place, slope);
        double pulled = 0;
        log_density(place, pulled);
        CHECK(pulled == Approx(slope));
        CHECK((log_density(place + 1e-6, unused) - log_density(place - 1e-6, unused)) / 2e-6 ==
              Approx(slope));
        bend.undo(place, slope);
        CHECK(std::abs(place - unbent) + std::abs(slope + unbent) < 1e-12);
    }
}

TEST_CASE("bends are fitted to skewed draws, and not to normal ones") {
    Random random(GENERATE(1, 2, 3));
    Matrix rows(3, 300);
    random.fill_normal(rows.values);
    CHECK_FALSE(hamiltonian::fitted_bends(rows));
    for (std::size_t k = 0; k < rows.columns; ++k) {
        rows(0, k) = std::exp(rows(0, k) / 2);
        rows(1, k) = -std::exp(rows(1, k) / 2);
    }
    const std::vector<hamiltonian::Bend> bends = hamiltonian::fitted_bends(rows).value();
    CHECK(bends[0].bend > 0.4);
    CHECK(bends[1].bend < -0.4);
    CHECK(std::abs(bends[2].bend) < 0.3);
}

TEST_CASE("a ridge along which a product is known is sampled rightly, and quickly") {
    const auto model = [](const std::string& forward) {
        return "prior k ~ iid(normal(1, 0.2), 2)\nobserve 0.37 ~ normal(" + forward +
               ", 0.002)\nreport r = concat(k, k^2)";
    };
    const std::vector<Estimate> truth = by_importance(model("exp(-k[1] * k[2])"), 400'000);
    const Target target = planned(model("ode((t, x) -> -k[1] * k[2] * x, 1, 1)")).value();
    for (const std::uint64_t seed : {1, 2, 3}) {
        const Draws draws = last_report(target, 1000, seed);
        CHECK(worst_score(draws, truth) < 4.5);
        // Over half the draws count as independent: the sd is 0.14.
        CHECK(draws.mean(0).error < 0.14 / std::sqrt(2000));
    }
}

TEST_CASE("paths get slices beside them only under laws with no variance") {
    const auto has_slices = [](const std::string& law) {
        const std::string model = "prior v ~ iid(" + law + ", 50)\nobserve 1 ~ normal(sum(tanh(v)), 1)";
        return planned(model, "hmc").value().kernel->description().contains("slices");
    };
    for (const char* law : {"cauchy()", "stable(1.5)", "horseshoe()", "student_t(1.5)"})
        CHECK(has_slices(law));
    for (const char* law : {"lognormal(4, 2)", "student_t(3)"})
        CHECK_FALSE(has_slices(law));
}

} // namespace bip::testing
