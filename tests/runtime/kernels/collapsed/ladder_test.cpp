// Ladders against their laws, and draws of rungs against their exact probabilities.
#include "runtime/kernels/collapsed/fit_error.hpp"
#include "runtime/kernels/collapsed/rung_sampler.hpp"
#include "tests/support/linear_fixture.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numeric>

namespace bip::collapsed {
namespace {

using testing::standard_law;

std::vector<LawRef> laws() {
    return {standard_law("laplace"),
            standard_law("cauchy"),
            standard_law("student_t", {0.3}),
            standard_law("student_t", {30}),
            standard_law("horseshoe"),
            standard_law("gpq", {0.5, 0.5}),
            standard_law("gpq", {1, 0.1}),
            standard_law("gpq", {2, 0.5}),
            standard_law("lp", {1.9}),
            standard_law("stable", {0.5, 0}),
            standard_law("stable", {1.9, 0}),
            standard_law("stable", {1, -0.9}),
            standard_law("gpq", {0.5, 1.5}),
            standard_law("gpq", {2, 2}),
            standard_law("poisson_normal", {3})};
}

TEST_CASE("a ladder fits its law, and the table bounds its error") {
    for (const LawRef& law : laws()) {
        CAPTURE(law->log_density(1));
        const FitError error(law, fit_ladder(*law, 1000).value());
        Random random(1);
        double squares = 0;
        std::vector<double> outside_bounds;
        for (int i = 0; i < 2000; ++i) {
            squares += std::pow(error.exact(law->draw(random)), 2);
            const double anywhere = (i % 2 == 0 ? 1 : -1) * std::exp(10 * random.normal());
            const Bounded bounded = error.bounded_sum(std::array{anywhere}, std::array{0UZ});
            if (!(std::abs(bounded.value - error.exact(anywhere)) <= bounded.margin))
                outside_bounds.push_back(anywhere);
        }
        CHECK(std::sqrt(squares / 2000) < 0.005);
        CAPTURE(outside_bounds);
        CHECK(outside_bounds.empty());
    }
}

TEST_CASE("rungs are drawn in proportion to weight times likelihood") {
    const Evidence evidence =
        GENERATE(Evidence{}, Evidence{0.7, 0.3, 2, -3.6}, Evidence{1e-12, 1e3, 1e-12, 4e-8},
                 Evidence{1e-16, 1e-18, 0.5, 1e9}, Evidence{1, 1, 300, 24}, Evidence{0.5, 1e25, 1, 4e-13});
    for (const LawRef& law : laws()) {
        CAPTURE(law->log_density(1), evidence.base, evidence.slope);
        const Ladder ladder = fit_ladder(*law, 1).value();
        const RungSampler sampler(ladder);
        constexpr int draws = 10'000;
        std::vector<double> shares(ladder.variances.size());
        Random random(2);
        for (int i = 0; i < draws; ++i)
            shares[sampler.draw(evidence, random)] += 1.0 / draws;

        std::vector<double> masses;
        for (std::size_t k = 0; k < shares.size(); ++k) {
            const double spread = evidence.base + evidence.slope * ladder.variances[k];
            const double surprise =
                ladder.means.empty() ? evidence.surprise
                                     : evidence.slope * std::pow(evidence.estimate - ladder.means[k], 2) / 2;
            masses.push_back(ladder.log_weights[k] - std::log(spread) / 2 - surprise / spread);
        }
        const double peak = std::ranges::max(masses);
        for (double& mass : masses)
            mass = std::exp(mass - peak);
        const double sum = std::reduce(masses.begin(), masses.end());
        double gap = 0;
        double worst = 0; // Kolmogorov's statistic
        for (std::size_t k = 0; k < shares.size(); ++k) {
            gap += shares[k] - masses[k] / sum;
            worst = std::max(worst, std::abs(gap));
        }
        CHECK(worst * std::sqrt(draws) < 2.5);
    }
}

} // namespace
} // namespace bip::collapsed
