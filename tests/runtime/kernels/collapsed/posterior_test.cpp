// Small posteriors of the collapsed kernel, against importance sampling.
#include "runtime/kernels/collapsed/walker.hpp"
#include "tests/runtime/kernels/collapsed/examples.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace bip::testing {
namespace {

// Draws from the prior, weighted by the likelihood.
class Reference {
public:
    explicit Reference(const LinearFixture& fixture) : states_(200'000, fixture.model.state_size) {
        const LinearModelRef model = fixture.build();
        const auto conditioner = model->conditioner();
        Random random(99);
        for (std::size_t i = 0; i < states_.rows; ++i) {
            const std::span hyper = states_.row(i).first(model->hyper_count);
            const std::span latents = states_.row(i).subspan(model->hyper_count);
            conditioner->draw_from_prior(random, hyper);
            const double log_weight = draw_latents(*model, random, latents);
            weights_.push_back(
                std::exp(log_weight + log_likelihood(fixture, conditioner->conditions(hyper), latents)));
        }
        total_ = std::reduce(weights_.begin(), weights_.end());
    }

    Estimate chance_below(std::size_t entry, double level) const {
        double chance = 0;
        for (std::size_t i = 0; i < states_.rows; ++i)
            chance += states_(i, entry) < level ? weights_[i] / total_ : 0;
        double variance = 0;
        for (std::size_t i = 0; i < states_.rows; ++i) {
            const double term = weights_[i] / total_ * ((states_(i, entry) < level ? 1 : 0) - chance);
            variance += term * term;
        }
        return {chance, std::sqrt(variance)};
    }

private:
    // The last latent of a zero sum is fixed by the others, and its density is a weight.
    static double draw_latents(const LinearModel& model, Random& random, std::span<double> latents) {
        std::ranges::transform(model.laws, latents.begin(),
                               [&](const LawRef& law) { return law->draw(random); });
        double log_weight = 0;
        for (const auto [begin, size] : model.zero_sums) {
            const std::span range = latents.subspan(begin, size);
            range.back() = -std::reduce(range.begin(), range.end() - 1);
            log_weight += model.laws[begin]->log_density(range.back());
        }
        return log_weight;
    }

    static double log_likelihood(const LinearFixture& fixture, const Conditions& conditions,
                                 std::span<const double> latents) {
        double sum = 0;
        for (std::size_t i = 0; i < fixture.matrix.rows; ++i) {
            double residual = fixture.model.data[i] - conditions.offsets[i];
            for (std::size_t j = 0; j < latents.size(); ++j)
                residual -= fixture.matrix(i, j) * conditions.scales[j] * latents[j];
            const double scale = conditions.noise_scales[i];
            sum += fixture.model.noise_laws[i]->log_density(residual / scale) - std::log(scale);
        }
        return sum;
    }

    Matrix states_;
    std::vector<double> weights_;
    double total_ = 0;
};

// At three quantiles of each entry, as a short run of its own places them.
void check_against_reference(const LinearFixture& fixture, const Kernel& kernel) {
    const std::size_t size = fixture.model.state_size;
    const Reference reference(fixture);
    const Matrix pilot(run_chains(kernel, size, 500, 0, 1).chains[0].transposed());
    const std::array runs{run_chains(kernel, size, 4000, 1), run_chains(kernel, size, 4000, 2)};
    for (std::size_t entry = 0; entry < size; ++entry) {
        std::vector sorted(std::from_range, pilot.row(entry));
        std::ranges::sort(sorted);
        for (const double level : {sorted[40], sorted[250], sorted[460]}) {
            const Estimate expected = reference.chance_below(entry, level);
            for (const Draws& draws : runs) {
                const Estimate found = draws.chance_below(entry, level);
                const double error = std::hypot(expected.error, found.error);
                CAPTURE(entry, level, expected.value, found.value);
                CHECK(error < 0.02);
                CHECK(std::abs(found.value - expected.value) < most_errors * error);
            }
        }
    }
}

void check_against_reference(const LinearFixture& fixture) {
    const KernelOrReason kernel = collapsed_kernel(fixture.build());
    REQUIRE(kernel.error_or("").empty());
    check_against_reference(fixture, **kernel);
}

TEST_CASE("each kind of prior law") {
    using Named = std::pair<std::string, std::vector<double>>;
    const auto [name, shapes] =
        GENERATE(Named{"laplace", {}}, Named{"cauchy", {}}, Named{"horseshoe", {}}, Named{"student_t", {0.3}},
                 Named{"gpq", {0.5, 0.5}}, Named{"gpq", {2, 0.08}}, Named{"lp", {1.7}},
                 Named{"stable", {0.7, 0}}, Named{"stable", {1.9, 0}}, Named{"stable", {2, 0}},
                 Named{"stable", {1.3, -0.8}}, Named{"stable", {0.6, 0.5}}, Named{"gpq", {1, 2}},
                 Named{"gpq", {2, 6}}, Named{"poisson_normal", {0.4}}, Named{"poisson_normal", {50}});
    CAPTURE(name, shapes);
    check_against_reference(three_latents(standard_law(name, shapes)));
}

TEST_CASE("several laws, a zero column, a zero scale and a negative scale") {
    LinearFixture fixture(random_matrix(3, 11, 0.4), {1, -2, 0.5});
    for (std::size_t j = 0; j < 9; ++j)
        fixture.model.laws[j] = j < 2 ? standard_law("cauchy") : fixture.model.laws[j % 2];
    fixture.model.laws[4] = fixture.model.laws[6] = standard_law("wp", {0.7});
    for (std::size_t i = 0; i < 3; ++i)
        fixture.matrix(i, 2) = 0;
    fixture.set = [](auto, Setting& setting) {
        setting.scales[3] = 0;
        setting.scales[5] = -2;
    };
    check_against_reference(fixture);
}

TEST_CASE("unknown noise scale, prior scales and offsets") {
    LinearFixture fixture(random_matrix(5, 3, 0.7), {1, -2, 0.5, 3, 0}, 3);
    fixture.model.laws.assign(3, standard_law(GENERATE("cauchy", "laplace")));
    const bool one_noise_scale = GENERATE(true, false);
    if (one_noise_scale)
        fixture.model.scale_groups = {1, 2, LinearModel::fixed};
    fixture.set = [=](std::span<const double> hyper, Setting& setting) {
        for (std::size_t i = 0; i < 5; ++i) {
            setting.noise_scales[i] = one_noise_scale || i < 2 ? 1.5 * std::exp(0.4 * hyper[0]) : 2;
            setting.offsets[i] = 0.3 * hyper[2] * static_cast<double>(i);
        }
        setting.scales = {std::exp(hyper[1]), std::exp(2 * hyper[1]), 1};
    };
    check_against_reference(fixture);
}

TEST_CASE("heavy-tailed noise of unknown scale, with a law for each datum") {
    LinearFixture fixture(random_matrix(4, 2, 1), {1, -2, GENERATE(6.0, 1e9), 0.5}, 1);
    fixture.model.laws = {standard_law("lp", {0.7}), standard_law("normal")};
    fixture.model.noise_laws = {GENERATE(standard_law("laplace"), standard_law("student_t", {4})),
                                standard_law("stable", {1.5, 0}), standard_law("cauchy"),
                                standard_law("normal")};
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.noise_scales.assign(4, std::exp(0.5 * hyper[0]));
    };
    check_against_reference(fixture);
}

TEST_CASE("zero sums") {
    LinearFixture fixture(random_matrix(3, 7, 0.6), {2, -1, 1}, 1);
    fixture.model.laws.assign(
        7, GENERATE(standard_law("laplace"), standard_law("cauchy"), standard_law("gpq", {1, 2})));
    fixture.model.zero_sums = {{0, 4}, {5, 2}};
    fixture.model.scale_groups = {1, 1, 1, 1, 0, 0, 0};
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        std::ranges::fill(std::span(setting.scales).first(4), std::exp(0.5 * hyper[0]));
    };
    check_against_reference(fixture);

    fixture.model.zero_sums.push_back({4, 1});
    CHECK(sample(fixture, 160, 1).second_moment(5, 0).value < 1e-24);
}

TEST_CASE("no data, or no latents") {
    LinearFixture unobserved(Matrix(0, 2), {}, 1);
    unobserved.model.laws.assign(2, standard_law("horseshoe"));
    check_against_reference(unobserved);

    LinearFixture noise_alone(Matrix(3, 0), {1, -3, 0.2}, 1);
    noise_alone.model.noise_laws.assign(3, standard_law("student_t", {3}));
    noise_alone.set = [](std::span<const double> hyper, Setting& setting) {
        setting.noise_scales.assign(3, std::exp(hyper[0]));
    };
    check_against_reference(noise_alone);
}

// Keeps one row of the data, and imitates the prior by three normals.
class CrudeKernel final : public Kernel {
public:
    explicit CrudeKernel(const LinearFixture& fixture)
        : problem_(collapsed::prepare(fixture.build()).value()) {
        collapsed::Ladder ladder{.variances = {0.02, 1, 20}, .log_weights = std::vector(3, -std::log(3))};
        for (const double variance : ladder.variances)
            ladder.log_heights.push_back(-std::log(18 * std::numbers::pi * variance) / 2);
        const LawRef law = fixture.model.laws[0];
        problem_.mixtures[0]->rungs = collapsed::RungSampler(ladder);
        problem_.mixtures[0]->error = collapsed::FitError(law, ladder);
    }

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t>) const override { return {100}; }
    Chain start(Random& random) const override {
        Chain chain = collapsed::starting_chain(problem_, random);
        *collapsed::Carried(problem_, chain).rank = 1;
        return chain;
    }
    void advance(std::span<Lane> group, const Round& round) const override {
        collapsed::Walker walker(problem_, *group[0].chain, group[0].random);
        if (round.warm_up)
            walker.warm_up(round.draws);
        else
            walker.sample({.draws = round.draws, .thinning = 3}, group[0].states);
    }
    std::string description() const override { return "crude"; }

private:
    collapsed::Problem problem_;
};

TEST_CASE("the correcting step removes gross errors of the rank and of the ladder") {
    LinearFixture fixture = three_latents(standard_law("laplace"), 1);
    fixture.model.noise_laws.assign(2, GENERATE(standard_law("normal"), standard_law("student_t", {5})));
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.noise_scales.assign(2, 1.5 * std::exp(0.3 * hyper[0]));
    };
    check_against_reference(fixture, CrudeKernel(fixture));
}

} // namespace
} // namespace bip::testing
