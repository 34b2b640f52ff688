// Summaries against closed forms, and against their definitions computed the slow way.
#include "runtime/laws/random.hpp"
#include "runtime/statistics/diagnostics.hpp"

#include <boost/math/distributions/normal.hpp>
#include <catch2/catch.hpp>

#include <cmath>
#include <numeric>

namespace bip {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
using Values = std::vector<double>;

Values autoregression(std::uint64_t seed, std::size_t chains, std::size_t length, double correlation) {
    Random random(seed);
    Values draws(chains * length);
    random.fill_normal(draws);
    for (std::size_t i = 0; i < draws.size(); ++i)
        if (i % length > 0)
            draws[i] = correlation * draws[i - 1] + std::sqrt(1 - correlation * correlation) * draws[i];
    return draws;
}

Values mapped(Values values, const std::function<double(double)>& map) {
    std::ranges::transform(values, values.begin(), map);
    return values;
}

Values in_order(Values values) {
    std::ranges::sort(values);
    return values;
}

Values slow_scores(const Values& values) {
    const Values sorted = in_order(values);
    return mapped(values, [&](double value) {
        const auto ties = std::ranges::equal_range(sorted, value);
        const double rank =
            static_cast<double>((ties.begin() - sorted.begin()) + (ties.end() - sorted.begin()) + 1) / 2;
        return boost::math::quantile(boost::math::normal(),
                                     (rank - 0.375) / (static_cast<double>(values.size()) + 0.25));
    });
}

// For one pair of pieces with the same mean, where the correlation at each lag is a plain sum.
double slow_ess(const Values& centred) {
    const std::size_t length = centred.size() / 2;
    const auto lag_sum = [&](std::size_t lag) {
        double sum = 0;
        for (std::size_t i = 0; i < centred.size(); ++i)
            sum += i % length + lag < length ? centred[i] * centred[i + lag] : 0;
        return sum;
    };
    const double squares = lag_sum(0);
    const auto correlation = [&](std::size_t lag) {
        return lag == 0 ? 1 : lag_sum(lag) / squares - 1 / static_cast<double>(length - 1);
    };
    double time = -1;
    double least = infinity;
    std::size_t lag = 0;
    for (; correlation(lag) + correlation(lag + 1) > 0; lag += 2) {
        least = std::min(least, correlation(lag) + correlation(lag + 1));
        time += 2 * least;
    }
    return static_cast<double>(centred.size()) / (time + std::max(correlation(lag), 0.0));
}

} // namespace

TEST_CASE("ranks and folded ranks are exact for ties, infinities and any scale") {
    const std::vector<std::function<double(double)>> shapes{
        [](double x) { return x; },
        [](double x) { return std::round(x); },
        [](double x) { return 1e9 + x; },
        [](double x) { return 1e-200 * x; },
        [](double x) { return std::exp(100 * x); },
        [](double x) { return x < 0 ? 1e-9 * x : 5 + 1e-9 * x; },
        [](double x) { return std::abs(x) > 1.5 ? x * infinity : x; }};
    const std::size_t size = GENERATE(10UZ, 1000UZ, 30'000UZ);
    Ranks ranks(size);
    for (const auto& shape : shapes) {
        const Values values = mapped(autoregression(size, 1, size, 0), shape);
        const Values sorted = in_order(values);
        const double median = (sorted[size / 2 - 1] + sorted[size / 2]) / 2;
        const auto agree = [](double a, double b) { return std::abs(a - b) < 1e-10; };
        Values scores(size);
        CHECK(std::ranges::equal(ranks.sort(values), sorted));
        ranks.normal_scores(scores);
        CHECK(std::ranges::equal(scores, slow_scores(values), agree));
        ranks.folded_normal_scores(scores);
        const Values distances = mapped(values, [&](double value) { return std::abs(value - median); });
        CHECK(std::ranges::equal(scores, slow_scores(distances), agree));
    }
}

TEST_CASE("direct sums and the FFT both give Geyer's estimate") {
    const double correlation = GENERATE(0.0, 0.8, 0.998);
    Values series = autoregression(3, 2, 2003, correlation);
    SplitChains split(2, 2003);
    split.centre(series);
    split.centre(series);
    CHECK(split.ess(series) == Approx(slow_ess(series)).epsilon(1e-9));
}

TEST_CASE("R-hat follows its formula") {
    Values series{1, 2, 3, 5, 6, 7}; // within 1, between 8
    SplitChains split(2, 3);
    split.centre(series);
    CHECK(split.r_hat() == Approx(std::sqrt(2.0 / 3 + 8)).epsilon(1e-14));
}

TEST_CASE("the ESS of an autoregression is N (1 - r) / (1 + r)") {
    const double correlation = GENERATE(-0.3, 0.0, 0.9);
    Values ratios;
    Summariser summariser(4, 10'000);
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        const EntrySummary summary = summariser(autoregression(seed, 4, 10'000, correlation));
        ratios.push_back(summary.ess_bulk * (1 + correlation) / (1 - correlation) / 40'000);
        CHECK(summary.r_hat < 1.01);
    }
    const EntrySummary ratio = summarise(ratios, 1);
    CHECK(std::abs(ratio.mean - 1) < 4 * ratio.sd / std::sqrt(20));
}

TEST_CASE("moments and quantiles count every draw, and keep their digits") {
    const auto [offset, scale] = GENERATE(std::pair{0.0, 1.0}, std::pair{1e12, 1.0}, std::pair{0.0, 1e250});
    const auto moved = [&](double x) { return offset + scale * x; };
    const EntrySummary summary = summarise(mapped({4, 9, 0, 2, 7, 1, 5, 8, 3, 6}, moved), 2);
    const auto close_to = [&](double x) { return Approx(moved(x)).epsilon(1e-15); };
    CHECK(summary.mean == close_to(4.5));
    CHECK(summary.sd == Approx(scale * std::sqrt(82.5 / 9)).epsilon(1e-14));
    CHECK(summary.q05 == close_to(0.45));
    CHECK(summary.q25 == close_to(2.25));
    CHECK(summary.q50 == close_to(4.5));
    CHECK(summary.q75 == close_to(6.75));
    CHECK(summary.q95 == close_to(8.55));
}

TEST_CASE("chains that disagree are found") {
    Values draws = autoregression(1, 4, 1000, 0);
    const auto first = std::span(draws).first(1000);
    SECTION("in location") {
        std::ranges::transform(first, first.begin(), [](double x) { return x + 1; });
        CHECK(summarise(draws, 4).r_hat > 1.05);
    }
    SECTION("in scale alone, which bulk ESS misses") {
        std::ranges::transform(first, first.begin(), [](double x) { return 3 * x; });
        const EntrySummary summary = summarise(draws, 4);
        CHECK(summary.r_hat > 1.05);
        CHECK(summary.ess_bulk > 3000);
        CHECK(summary.ess_tail < 400);
    }
}

TEST_CASE("a frozen chain is found among so many that R-hat misses it") {
    Values draws = autoregression(1, 100, 500, 0);
    std::fill_n(draws.begin(), 500, 0.7);
    const EntrySummary summary = summarise(draws, 100);
    CHECK(summary.r_hat < 1.01);
    CHECK(summary.movement == Movement::frozen);

    Values rare_event(4000, 0.0);
    rare_event[10] = rare_event[2700] = 1;
    CHECK(summarise(rare_event, 4).movement == Movement::varies);
}

TEST_CASE("constants, infinities, NaN and short chains") {
    Values draws = autoregression(1, 4, 100, 0);
    const EntrySummary plain = summarise(draws, 4);

    const EntrySummary constant = summarise(mapped(draws, [](double x) { return 0.3 + 3e-17 * x; }), 4);
    CHECK(constant.movement == Movement::constant);
    CHECK(constant.mean == Approx(0.3));
    CHECK(std::isnan(constant.ess_bulk));
    CHECK(summarise(Values(40, 0.0), 4).sd == 0);

    *std::ranges::max_element(draws) = infinity;
    const EntrySummary unbounded = summarise(draws, 4);
    CHECK(unbounded.mean == infinity);
    CHECK(unbounded.q95 == plain.q95);
    CHECK(unbounded.ess_bulk == plain.ess_bulk);

    draws[7] = EntrySummary::none;
    CHECK(summarise(draws, 4).movement == Movement::undefined);

    const EntrySummary single = summarise(Values{1, 2, 6}, 3);
    CHECK(single.mean == 3);
    CHECK(std::isnan(single.r_hat));
}

} // namespace bip
