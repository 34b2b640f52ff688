// A record whose bursts may be outliers or pairs of jumps, against a filter on a grid of positions.
#include "tests/runtime/kernels/markov/path_fixture.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace bip {
namespace {

using Point = std::span<const double>;

constexpr double first_scale = 5;
constexpr double step_scale = 0.15;
constexpr std::size_t cells = 700;
constexpr double cell_width = 0.06; // the rule's error for a Cauchy density is exp(−2π scale/width)

double position_of(std::size_t cell) {
    return cell_width * (static_cast<double>(cell) - 300);
}

// Noise about 0, with bursts at the start, in the middle and at the end, and a small jump.
std::vector<double> make_record() {
    std::vector<double> data(48);
    Random(3).fill_normal(data);
    for (const std::size_t t : {0U, 14U, 15U, 16U, 47U})
        data[t] += t == 15 ? 8 : 6.5;
    for (std::size_t t = 30; t < data.size(); ++t)
        data[t] += 2;
    return data;
}

// The posterior probability of each cell at each step.
Matrix filter_on_grid(const std::vector<double>& data) {
    Matrix transition(cells, cells);
    for (std::size_t i = 0; i < cells; ++i)
        for (std::size_t j = 0; j < cells; ++j)
            transition(i, j) = 1 / (1 + std::pow((position_of(i) - position_of(j)) / step_scale, 2));
    const auto observe = [&](std::size_t t, std::vector<double> weights) {
        for (std::size_t i = 0; i < cells; ++i)
            weights[i] /= std::pow(1 + std::pow(data[t] - position_of(i), 2) / 3, 2);
        return weights;
    };
    const auto spread = [&](const std::vector<double>& weights) {
        std::vector<double> result(cells);
        add_product(result, transition.view(), weights);
        return result;
    };

    Matrix posterior(data.size(), cells);
    std::vector<double> weights(cells);
    for (std::size_t i = 0; i < cells; ++i)
        weights[i] = std::exp(-std::pow(position_of(i) / first_scale, 2) / 2);
    for (std::size_t t = 0; t < data.size(); ++t) {
        weights = observe(t, weights);
        std::ranges::copy(weights, posterior.row(t).begin());
        weights = spread(weights);
    }
    std::ranges::fill(weights, 1);
    for (std::size_t t = data.size(); t-- > 0;) {
        const double total = dot(posterior.row(t), weights);
        for (std::size_t i = 0; i < cells; ++i)
            posterior(t, i) *= weights[i] / total;
        weights = spread(observe(t, weights));
    }
    return posterior;
}

TEST_CASE("bursts are weighed as outliers and as jumps, at any level and in any unit") {
    const auto [level, unit] = GENERATE(table<double, double>({{0, 1}, {1e6, 1e-3}, {0, 1e-12}}));
    const std::vector<double> record = make_record();
    // An extra first step, with a wide prior and a precise datum, lifts the path to its level.
    std::vector<double> data{level};
    for (const double datum : record)
        data.push_back(level + unit * datum);
    testing::PathFixture fixture(data.size(), data, 0);
    std::ranges::fill(std::span(fixture.model.laws).subspan(2), testing::standard_law("cauchy"));
    std::ranges::fill(std::span(fixture.model.noise_laws).subspan(1),
                      testing::standard_law("student_t", {3}));
    fixture.set = [=](Point, testing::Setting& setting) {
        std::ranges::fill(setting.scales, unit * step_scale);
        std::ranges::fill(setting.noise_scales, unit);
        setting.scales[0] = level + unit;
        setting.scales[1] = unit * first_scale;
        setting.noise_scales[0] = unit * 1e-4;
    };

    static const Matrix posterior = filter_on_grid(record);
    const auto draws = fixture.sample(4000, GENERATE(1U, 2U));
    const auto bounded = [](double position) { return std::tanh((position - 2) / 2); };
    for (std::size_t t = 0; t < record.size(); ++t) {
        double truth = 0;
        for (std::size_t i = 0; i < cells; ++i)
            truth += posterior(t, i) * bounded(position_of(i));
        const auto found = draws.expectation([&](Point latents) {
            const double later = std::ranges::fold_left(latents.subspan(2, t), 0.0, std::plus{});
            return bounded(first_scale * latents[1] + step_scale * later);
        });
        CAPTURE(t, truth);
        CHECK(found.score(truth) < 4.5);
        CHECK(found.error < 0.02);
    }
}

} // namespace
} // namespace bip
