#include "runtime/kernels/hyper_moves.hpp"
#include "tests/support/linear_fixture.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace bip {
namespace {

using Point = std::span<const double>;

constexpr std::size_t crossings = 1000; // the first moves of a round, where the fit allows

// Samples a density with nothing but the moves, from N(0, 1) starts.
class MovesKernel : public Kernel {
public:
    MovesKernel(std::size_t dimension, LogDensity density)
        : dimension_(dimension), density_(std::move(density)) {}

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t>) const override {
        return {1, 100, 100};
    }

    Chain start(Random& random) const override {
        Chain chain{std::vector<double>(dimension_ + HyperMoves::saved_size(dimension_))};
        const std::span hyper = std::span(chain.carried).first(dimension_);
        random.fill_normal(hyper);
        while (!std::isfinite(density_(hyper)))
            random.fill_normal(hyper);
        HyperMoves(hyper).save(std::span(chain.carried).subspan(dimension_));
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        Lane& lane = group.front();
        const std::span carried(lane.chain->carried);
        HyperPoint point{{std::from_range, carried.first(dimension_)}, density_(carried.first(dimension_))};
        HyperMoves moves(dimension_, carried.subspan(dimension_));
        if (round.number == 0)
            moves.search(point, density_);
        for (std::size_t i = 0; i < round.draws; ++i) {
            if (!round.warm_up && moves.fits_closely() && i < crossings)
                moves.cross(point, density_, lane.random);
            else
                moves.move(point, density_, lane.random);
            if (round.warm_up)
                moves.observe(point.hyper);
            else
                std::ranges::copy(point.hyper, lane.states.subspan(i * dimension_).begin());
        }
        std::ranges::copy(point.hyper, carried.begin());
        moves.save(carried.subspan(dimension_));
    }

    void pool(std::span<Chain> chains, const Round&) const override {
        HyperMoves::pool(chains, dimension_, dimension_);
    }

    std::string description() const override { return "moves"; }

private:
    std::size_t dimension_;
    LogDensity density_;
};

constexpr std::size_t draw_count = 4000;

testing::Draws sample(std::size_t dimension, LogDensity density, std::size_t chains = 4) {
    const std::uint64_t seed = GENERATE(1U, 2U, 3U);
    return testing::run_chains(MovesKernel(dimension, std::move(density)), dimension, draw_count, seed,
                               chains);
}

// Effective draws for each draw, from the error of the mean of a function with variance 1.
double efficiency(const testing::Estimate& estimate) {
    return 1 / (estimate.error * estimate.error * 4 * draw_count);
}

TEST_CASE("moves find a very narrow, correlated posterior, and draw almost independently") {
    const std::size_t dimension = GENERATE(1U, 2U, 24U);
    // Independent N(0, 1): θ₀ on a scale of 1e-3, and each further difference on a scale of 1e-6.
    const auto standardised = [](Point x, std::size_t i) {
        return i == 0 ? (x[0] - 3) * 1e3 : (x[i] - x[i - 1] - 0.25) * 1e6;
    };
    const auto draws = sample(dimension, [&](Point x) {
        double sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i)
            sum -= std::pow(standardised(x, i), 2) / 2;
        return sum;
    });
    for (const std::size_t i : {0UZ, dimension - 1}) {
        const auto mean = draws.expectation([&](Point x) { return standardised(x, i); });
        CHECK(mean.score(0) < 4.5);
        CHECK(efficiency(mean) > 0.25);
        CHECK(draws.expectation([&](Point x) { return std::pow(standardised(x, i), 2); }).score(1) < 4.5);
    }
}

TEST_CASE("moves sample exponential and Cauchy tails") {
    // The logarithm of a half-normal, and a Cauchy variable.
    const auto draws =
        sample(2, [](Point x) { return x[0] - std::exp(2 * x[0]) / 2 - std::log1p(x[1] * x[1]); });
    for (const double level : {0.01, 1.0})
        CHECK(draws.chance_below(0, std::log(level)).score(std::erf(level / std::numbers::sqrt2)) < 4.5);
    for (const double level : {-20.0, 1.0})
        CHECK(draws.chance_below(1, level).score(0.5 + std::atan(level) / std::numbers::pi) < 4.5);
}

TEST_CASE("crossing moves keep a skewed density, and oppose the last point") {
    // The logarithm of a gamma variable of shape 5, whose mean is ψ(5).
    const auto draws = sample(1, [](Point x) { return 5 * x[0] - std::exp(x[0]); });
    constexpr double mean = 25.0 / 12 - std::numbers::egamma;
    CHECK(draws.mean(0).score(mean) < 4.5);
    CHECK(draws.expectation([](Point x) { return std::exp(2 * x[0]); }).score(30) < 4.5);
    CHECK(draws.chance_below(0, 0).score(1 - 65 / (24 * std::numbers::e)) < 4.5);
    const std::span<const double> chain = draws.chains.front().values;
    double products = 0;
    for (std::size_t i = 1; i < crossings; ++i)
        products += (chain[i] - mean) * (chain[i - 1] - mean);
    CHECK(products < 0);
}

TEST_CASE("moves respect impossible regions, with the mode on their edge") {
    const double outside = GENERATE(-HUGE_VAL, std::nan(""));
    const auto draws =
        sample(2, [&](Point x) { return x[0] > 0 && std::abs(x[1]) < 1 ? -1000 * x[0] : outside; });
    CHECK(draws.mean(0).score(1e-3) < 4.5);
    CHECK(draws.second_moment(1, 0).score(1.0 / 3) < 4.5);
}

TEST_CASE("moves weigh separated modes, however slight") {
    const double minor_share = GENERATE(0.2, 1e-9);
    const auto draws = sample(
        1,
        [&](Point x) {
            const double left = std::log(minor_share / 1e-2) - std::pow((x[0] + 2) / 1e-2, 2) / 2;
            const double right = std::log((1 - minor_share) / 5e-3) - std::pow((x[0] - 1) / 5e-3, 2) / 2;
            return std::max(left, right);
        },
        16);
    const auto share = draws.chance_below(0, 0);
    CHECK(std::abs(share.value - minor_share) < 4.5 * share.error + 1e-8);
    CHECK(share.error < 0.01);
}

} // namespace
} // namespace bip
