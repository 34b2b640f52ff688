// The collapsed kernel against importance sampling, quadrature and closed forms.
#include "runtime/kernels/collapsed/walker.hpp"
#include "runtime/kernels/tuned.hpp"
#include "runtime/laws/special.hpp"
#include "tests/support/linear_fixture.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>
#include <numeric>

namespace bip::testing {
namespace {

constexpr double worst_score = 4.75;

Matrix matrix_of(std::size_t rows, std::size_t columns, const std::vector<double>& entries) {
    return Matrix(MatrixView::of(entries, rows, columns));
}

Matrix random_matrix(std::size_t rows, std::size_t columns, double size) {
    Matrix matrix(rows, columns);
    Random(rows, columns).fill_normal(matrix.values);
    for (double& entry : matrix.values)
        entry *= size;
    return matrix;
}

LinearFixture three_latents(const LawRef& law, std::size_t hyper_count = 0) {
    LinearFixture fixture(matrix_of(2, 3, {1, 0.8, 0.1, 0.2, 0.7, -1}), {2.5, -1}, hyper_count);
    fixture.model.laws.assign(3, law);
    return fixture;
}

Draws sample(const LinearFixture& fixture, std::size_t draws, std::uint64_t seed) {
    const KernelOrReason kernel = collapsed_kernel(fixture.build());
    REQUIRE(kernel.error_or("").empty());
    return run_chains(**kernel, fixture.model.state_size, draws, seed);
}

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
                CHECK(std::abs(found.value - expected.value) < worst_score * error);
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
                 Named{"gpq", {0.5, 0.5}}, Named{"gpq", {2, 0.08}}, Named{"lp", {1.7}});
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
    fixture.model.noise_laws = {standard_law("laplace"), standard_law("student_t", {4}),
                                standard_law("cauchy"), standard_law("normal")};
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.noise_scales.assign(4, std::exp(0.5 * hyper[0]));
    };
    check_against_reference(fixture);
}

TEST_CASE("zero sums") {
    LinearFixture fixture(random_matrix(3, 7, 0.6), {2, -1, 1}, 1);
    fixture.model.laws.assign(7, standard_law(GENERATE("laplace", "cauchy")));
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
        collapsed::Ladder ladder{{0.02, 1, 20}, std::vector(3, -std::log(3))};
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

// P(ξ < level) for one latent seen directly, by quadrature over ± 10 noise scales about the centre.
double chance_by_quadrature(const StandardLaw& law, double datum, double noise, double centre, double level) {
    const auto log_density = [&](double value) {
        return law.log_density(value) - std::pow((value - datum) / noise, 2) / 2;
    };
    const auto density = [&](double value) { return std::exp(log_density(value) - log_density(centre)); };
    const double below = integrate(density, centre - 10 * noise, level);
    return below / (below + integrate(density, level, centre + 10 * noise));
}

TEST_CASE("data far in the prior's tail, and very small noise") {
    struct Case {
        LawRef law;
        double datum;
        double noise;
        double centre;
    };
    const Case one =
        GENERATE(Case{standard_law("laplace"), 300, 5, 275}, Case{standard_law("lp", {1.5}), 40, 0.5, 38.1},
                 Case{standard_law("lp", {1.9}), 150, 1, 90.3}, Case{standard_law("cauchy"), 1e9, 1, 1e9},
                 Case{standard_law("gpq", {0.5, 0.5}), 3, 1e-9, 3});
    LinearFixture fixture(matrix_of(1, 1, {1}), {one.datum});
    fixture.model.laws = {one.law};
    fixture.set = [&](auto, Setting& setting) { setting.noise_scales = {one.noise}; };
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = sample(fixture, 4000, seed);
        for (const double level : {one.centre - one.noise, one.centre + one.noise / 2}) {
            CAPTURE(one.datum, seed, level);
            const double expected = chance_by_quadrature(*one.law, one.datum, one.noise, one.centre, level);
            CHECK(draws.chance_below(0, level).score(expected) < worst_score);
        }
    }
}

// With a square matrix and a prior that is flat on the noise's scale, the residuals are the noise.
// Most latents are 0, so the covariance of the data is nearly singular.
TEST_CASE("a sparse solution under noise of 1e-9") {
    constexpr std::size_t size = 12;
    constexpr double noise = 1e-9;
    const Matrix matrix = random_matrix(size, size, 1);
    std::vector<double> data(size);
    for (std::size_t i = 0; i < size; ++i)
        data[i] = 2 * matrix(i, 3) - matrix(i, 7);
    const auto scaled = [&](double signal, double scale) {
        LinearFixture fixture(matrix, data);
        for (double& datum : fixture.model.data)
            datum *= signal;
        fixture.model.laws.assign(size, standard_law("cauchy"));
        fixture.set = [=](auto, Setting& setting) {
            setting.scales.assign(size, 0.1 * scale);
            setting.noise_scales.assign(size, scale);
        };
        return fixture;
    };
    // Seen from the two large values, the posterior is the same whether they are 1e3 or 1e9 noise scales.
    const Draws mild = sample(scaled(1e3, 1), 2000, 1);
    for (const std::uint64_t seed : {2, 3}) {
        const Draws extreme = sample(scaled(1, noise), 2000, seed);
        for (std::size_t j = 0; j < size; ++j) {
            const double truth = (j == 3 ? 20 : 0) - (j == 7 ? 10 : 0);
            const Estimate expected = mild.chance_below(j, truth * 1e3 + 1);
            const Estimate found = extreme.chance_below(j, truth / noise + 1);
            CAPTURE(seed, j, expected.value, found.value);
            CHECK(std::abs(found.value - expected.value) <
                  worst_score * std::hypot(expected.error, found.error));
        }
    }
}

// Under priors this flat, each group's sum of squared deviations is σ² times a χ² variable.
TEST_CASE("vague priors on two noise scales") {
    constexpr std::size_t half = 21;
    Matrix matrix(2 * half, 2);
    std::vector<double> data(2 * half);
    for (std::size_t i = 0; i < data.size(); ++i) {
        matrix(i, i / half) = 1;
        data[i] = 5 + (static_cast<double>(i % 3) - 1) * (i < half ? 1 : 0.01);
    }
    LinearFixture fixture(matrix, data, 2);
    fixture.model.laws.assign(2, standard_law("cauchy"));
    fixture.set = [](std::span<const double> hyper, Setting& setting) {
        setting.scales = {1e4, 1e4};
        for (std::size_t i = 0; i < 2 * half; ++i)
            setting.noise_scales[i] = std::exp(i < half ? 200 * (hyper[0] + 1) : 200 * (hyper[1] - 1));
    };
    const Draws draws = sample(fixture, 1600, GENERATE(1, 2));
    const double expected = gamma_survival(10, 7); // P(χ² on 20 degrees of freedom > 14)
    CHECK(draws.chance_below(0, -1).score(expected) < worst_score);
    CHECK(draws.chance_below(1, 1 + std::log(0.01) / 200).score(expected) < worst_score);
}

TEST_CASE("chains find a sparse solution of an underdetermined system") {
    const Matrix matrix = random_matrix(40, 150, 1);
    std::vector<double> truth(150);
    for (const std::size_t j : {3, 50, 51, 90, 140})
        truth[j] = j % 2 == 0 ? 2e5 : -1e5;
    std::vector<double> data(40);
    add_product(data, matrix.view(), truth);
    LinearFixture fixture(matrix, data);
    fixture.model.laws.assign(150, standard_law("cauchy"));
    const Draws draws = sample(fixture, 32, GENERATE(1, 2));
    for (std::size_t j = 0; j < truth.size(); ++j)
        CHECK(std::abs(draws.mean(j).value - truth[j]) < 1e3);
}

TEST_CASE("Cauchy modes that no datum sees keep their prior's far quantiles") {
    Matrix matrix(10, 256);
    for (std::size_t i = 0; i < 10; ++i)
        matrix(i, i) = 10;
    LinearFixture fixture(matrix, std::vector(10, 5.0));
    fixture.model.laws.assign(256, standard_law("cauchy"));
    const double quantile = std::tan(0.49 * std::numbers::pi);
    const Draws draws = sample(fixture, 640, GENERATE(1, 2));
    for (const double sign : {-1.0, 1.0}) {
        const Estimate beyond = draws.expectation([&](std::span<const double> state) {
            return static_cast<double>(std::ranges::count_if(
                       state.subspan(10), [&](double value) { return sign * value > quantile; })) /
                   246;
        });
        CHECK(beyond.score(0.01) < worst_score);
    }
}

// Every value of the prior's bulk is lost in the noise, so a low rank seems to do until the spike is found.
TEST_CASE("a spike is found under a prior of tiny scale") {
    constexpr std::size_t size = 300;
    Matrix matrix(size, size);
    for (std::size_t i = 0; i < size; ++i)
        matrix(i, i) = 1e-4 / (1 + static_cast<double>(i) / size);
    std::vector<double> data(size);
    data[280] = 9;
    LinearFixture fixture(matrix, data);
    fixture.model.laws.assign(size, standard_law("cauchy"));
    const KernelOrReason kernel = collapsed_kernel(fixture.build());
    const Draws draws = run_chains(**kernel, size, 32, 1, 1);
    CHECK(draws.chance_below(280, 3 / matrix(280, 280)).value == 0);
}

TEST_CASE("a normal prior, with a mean of 0 or of a million") {
    const double mean = GENERATE(0.0, 1e6);
    LinearFixture fixture(matrix_of(1, 1, {1}), {mean + 1});
    fixture.set = [=](auto, Setting& setting) { setting.offsets = {mean}; };
    for (const std::uint64_t seed : {1, 2}) {
        const Draws draws = sample(fixture, 4000, seed);
        CHECK(draws.mean(0).score(0.5) < worst_score);
        CHECK(draws.second_moment(0, 0.5).score(0.5) < worst_score);
    }
}

TEST_CASE("what cannot be served is declined, with the reason") {
    const auto reason = [](const LinearFixture& fixture) {
        return collapsed_kernel(fixture.build()).error_or("");
    };
    CHECK_THAT(reason(three_latents(standard_law("lp", {3}))), Catch::Contains("not a scale mixture"));
    CHECK_THAT(reason(three_latents(standard_law("gpq", {1, 0.005}))), Catch::Contains("pole"));
    CHECK_THAT(reason(three_latents(standard_law("student_t", {0.005}))), Catch::Contains("tail"));

    LinearFixture fixture = three_latents(standard_law("laplace"), 1);
    fixture.model.noise_laws[1] = standard_law("lp", {0.5});
    CHECK_THAT(reason(fixture), Catch::Contains("noise law"));
    fixture.change_matrix = [](auto, Matrix&) {};
    CHECK_THAT(reason(fixture), Catch::Contains("matrix depends"));
    CHECK_THAT(reason(LinearFixture(10'000, std::vector<double>(10'000))), Catch::Contains("too large"));
}

} // namespace
} // namespace bip::testing
