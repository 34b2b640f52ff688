// Many latents under one unknown scale. They are seen through a rotation, so they are independent given the
// scale, and the posterior follows from quadrature in two dimensions.
#include "tests/runtime/kernels/collapsed/examples.hpp"

#include <bit>
#include <cmath>

namespace bip::testing {
namespace {

constexpr std::size_t count = 16;
constexpr double noise = 0.4;

// A latent's datum once the rotation is undone.
double direct_datum(std::size_t site) {
    return site == 0 ? 4 : 0.9 * std::sin(static_cast<double>(site * site));
}

// Hadamard's matrix, with the scale exp(θ).
LinearFixture rotated(const LawRef& law) {
    LinearFixture fixture(Matrix(count, count), std::vector<double>(count), 1);
    for (std::size_t i = 0; i < count; ++i)
        for (std::size_t j = 0; j < count; ++j) {
            fixture.matrix(i, j) = std::popcount(i & j) % 2 == 0 ? 0.25 : -0.25;
            fixture.model.data[i] += fixture.matrix(i, j) * direct_datum(j);
        }
    fixture.model.laws.assign(count, law);
    fixture.model.scale_groups.assign(count, 1);
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.scales.assign(count, std::exp(hyper[0]));
        setting.noise_scales.assign(count, noise);
    };
    return fixture;
}

// The cells of ξ take their masses from the cdf, which suits poles and atoms. The middle cell holds only 0.
class Quadrature {
public:
    explicit Quadrature(const StandardLaw& law) {
        const auto edge = [](int index) {
            return std::copysign(1e-300, index + 0.5) +
                   0.05 * std::sinh(0.02 * (index < 0 ? index + 1 : index));
        };
        for (int cell = -600; cell < 600; ++cell) {
            values_.push_back((edge(cell) + edge(cell + 1)) / 2);
            masses_.push_back(law.cdf(edge(cell + 1)) - law.cdf(edge(cell)));
        }
        for (int step = -100; step < 60; ++step) {
            const double hyper = 0.05 * (step + 0.5);
            double weight = std::exp(-hyper * hyper / 2);
            for (std::size_t site = 0; site < count; ++site)
                weight *= mass(site, hyper, [](double) { return true; });
            hypers_.emplace_back(hyper, weight);
            total_ += weight;
        }
    }

    // An edge of the cells of θ near its median, and the chance below it.
    std::pair<double, double> hyper_median() const {
        double chance = 0;
        auto cell = hypers_.begin();
        for (; chance < 0.45; ++cell)
            chance += cell->second / total_;
        return {cell->first - 0.025, chance};
    }

    double chance(std::size_t site, bool (*event)(double)) const {
        double sum = 0;
        for (const auto& [hyper, weight] : hypers_)
            if (weight > 1e-12 * total_)
                sum += weight * mass(site, hyper, event) / mass(site, hyper, [](double) { return true; });
        return sum / total_;
    }

private:
    double mass(std::size_t site, double hyper, bool (*event)(double)) const {
        const double scale = std::exp(hyper);
        double sum = 0;
        for (std::size_t i = 0; i < values_.size(); ++i)
            if (const double gap = (direct_datum(site) - scale * values_[i]) / noise;
                std::abs(gap) < 12 && event(values_[i]))
                sum += masses_[i] * std::exp(-gap * gap / 2);
        return sum;
    }

    std::vector<double> values_;
    std::vector<double> masses_;
    std::vector<std::pair<double, double>> hypers_; // and their weights
    double total_ = 0;
};

TEST_CASE("a global scale and its latents match quadrature, and zeros are exact") {
    using Named = std::pair<std::string, std::vector<double>>;
    const auto [name, shapes] =
        GENERATE(Named{"horseshoe", {}}, Named{"stable", {1.4, 0}}, Named{"stable", {0.9, 0.6}},
                 Named{"gpq", {0.7, 1.5}}, Named{"poisson_normal", {0.3}});
    const LawRef law = standard_law(name, shapes);
    const Quadrature reference(*law);
    const auto [median, below_median] = reference.hyper_median();
    const std::array<bool (*)(double), 2> events{[](double value) { return value < 0; },
                                                 [](double value) { return value == 0; }};
    for (const std::uint64_t seed : {1, 2, 3}) {
        CAPTURE(name, shapes, seed);
        const Draws draws = sample(rotated(law), 1200, seed);
        CHECK(draws.chance_below(0, median).error < 0.03);
        CHECK(draws.chance_below(0, median).score(below_median) < most_errors);
        for (const std::size_t site : {3, 5, 7})
            for (const auto event : std::span(events).first(law->mass_at_zero() > 0 ? 2 : 1)) {
                const Estimate found =
                    draws.expectation([&](auto state) { return event(state[1 + site]) ? 1 : 0; });
                CAPTURE(site, found.value);
                CHECK(found.score(reference.chance(site, event)) < most_errors);
            }
    }
}

} // namespace
} // namespace bip::testing
