// Both moves against closed forms and quadrature, over several seeds.
#include "runtime/graph/cost.hpp"
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/hamiltonian/hamiltonian.hpp"
#include "runtime/laws/special.hpp"
#include "tests/support/model_text.hpp"

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <numeric>

namespace bip::testing {
namespace {

using Function = std::function<double(double)>;

double normal_density(double value, double sd) {
    return std::exp(-value * value / (2 * sd * sd)) / sd;
}

// Of a function under a density that is known up to a constant, by the midpoint rule.
double mean_under(const Function& density, const Function& function, double lower, double upper) {
    constexpr int cells = 20'000;
    double mass = 0;
    double sum = 0;
    for (int i = 0; i < cells; ++i) {
        const double place = lower + (upper - lower) * (i + 0.5) / cells;
        mass += density(place);
        sum += density(place) * function(place);
    }
    return sum / mass;
}

Function below(double level) {
    return [level](double value) { return value < level ? 1.0 : 0.0; };
}

// The model's last report holds numbers whose means are known.
struct Case {
    std::string model;
    std::vector<double> means;
    double largest_error = 0.02; // so that chains which hardly move do not pass
    double power = 1;
    std::size_t draws = 2000;
    bool moves_latents_in_turn = false;
    StepRef likelihood; // if any, of the first latent, in place of the model's
};

// Four chains that warm up together.
class Chains {
public:
    Chains(const Case& tried, const PosteriorRef& posterior, MoveRef move, std::uint64_t seed)
        : move_(std::move(move)), random_(seed) {
        Replacements of_noise = posterior->from_noise;
        reported_.emplace(
            evaluator_of({.varying = posterior->noise,
                          .wanted = {with_replaced(posterior->model->saved.back().value, of_noise)}}));
        BlockHeight height(posterior, posterior->all());
        std::vector<std::span<double>> tunings;
        for (std::size_t chain = 0; chain < count; ++chain) {
            positions_[chain] = possible_position(*posterior, height, random_);
            walks_[chain] = {positions_[chain], height(positions_[chain]), tried.power, &random_, &counts};
            tunings_[chain] = move_->first_tuning();
            tunings.emplace_back(tunings_[chain]);
        }
        Round round{.warm_up = true};
        for (const std::size_t length : move_->warm_up_rounds()) {
            round.draws = length;
            for (std::size_t chain = 0; chain < count; ++chain)
                advance(chain, round);
            move_->pool(tunings, round);
            ++round.number;
        }
        for (std::size_t batch = 0; batch < batches; ++batch)
            batch_means_.push_back(advance(batch % count, {.draws = tried.draws * count / batches}));
        for (const Walk& walk : walks_)
            CHECK(height(walk.position).at(1) == Approx(walk.height.at(1)).epsilon(1e-6).margin(1e-4));
    }

    // With its standard error.
    std::pair<double, double> mean_of(std::size_t entry) const {
        double mean = 0;
        for (const Buffer& means : batch_means_)
            mean += means[entry] / batches;
        double squares = 0;
        for (const Buffer& means : batch_means_)
            squares += std::pow(means[entry] - mean, 2);
        return {mean, std::sqrt(squares / (batches * (batches - 1)))};
    }

    Chain counts;

private:
    static constexpr std::size_t count = 4;
    static constexpr std::size_t batches = 40;

    Buffer advance(std::size_t chain, const Round& round) {
        const std::unique_ptr<Mover> mover = move_->mover(tunings_[chain], round);
        Buffer means;
        for (std::size_t draw = 0; draw < round.draws; ++draw) {
            mover->step(walks_[chain]);
            reported_->run(positions_[chain]);
            means.resize(reported_->output(0).size());
            add_scaled(means, 1 / static_cast<double>(round.draws), reported_->output(0));
        }
        return means;
    }

    MoveRef move_;
    Random random_;
    std::optional<Evaluator> reported_;
    std::array<Buffer, count> positions_;
    std::array<std::vector<double>, count> tunings_;
    std::array<Walk, count> walks_;
    std::vector<Buffer> batch_means_;
};

// Returns the counters of the last run.
Chain check(const Case& tried) {
    const Problem problem = compiled(tried.model);
    const auto posterior = std::make_shared<Posterior>(
        *posterior_of(std::make_shared<const DiscreteModel>(discretise(problem.compilation.model, 0))));
    if (tried.likelihood)
        posterior->log_likelihood = stepped(tried.likelihood, {posterior->noise.front()}, 1);
    Chain counts;
    for (const auto make : {nuts_move, hmc_move}) {
        Moves moves;
        for (std::size_t latent = 0; tried.moves_latents_in_turn && latent < posterior->noise.size();
             ++latent)
            moves.push_back(make(posterior, {latent}));
        const MoveRef move = moves.empty() ? make(posterior, posterior->all()) : in_turn(moves);
        for (const std::uint64_t seed : {1, 2, 3}) {
            const Chains chains(tried, posterior, move, seed);
            for (std::size_t entry = 0; entry < tried.means.size(); ++entry) {
                INFO(move->description() << ", seed " << seed << ", entry " << entry + 1 << tried.model);
                const auto [mean, error] = chains.mean_of(entry);
                CHECK(std::abs(mean - tried.means[entry]) < 4.5 * error);
                CHECK(error < tried.largest_error);
            }
            counts = chains.counts;
        }
    }
    return counts;
}

// −2 (x − 1)², whose stand-in has its peak elsewhere.
struct Parabola final : CostlyStep {
    explicit Parabola(double shift) : stand_in_peak(1 + shift) {}

    double cost() const override { return 1; }
    Value stand_in(const std::vector<Value>& inputs, unsigned fineness) const override {
        return fineness > 0 ? nullptr
                            : multiply(filled(-2), power(subtract(inputs[0], filled(stand_in_peak)), 2));
    }
    void forward(StepInputs inputs, std::span<double> out) const override {
        out[0] = -2 * std::pow(inputs[0][0] - 1, 2);
    }
    void adjoint(StepInputs inputs, std::span<const double>, std::span<const double> weights, std::size_t,
                 std::span<double> gradient) const override {
        ++adjoints;
        gradient[0] -= 4 * weights[0] * (inputs[0][0] - 1);
    }

    double stand_in_peak;
    mutable std::size_t adjoints = 0;
};

// The density of τ, with the schools and their mean integrated out.
double schools_density(double tau, double noise) {
    constexpr std::array effects{28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0};
    constexpr std::array errors{15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0};
    double precision = 1.0 / 25;
    double pull = 0;
    double log_density = -std::log(25 + tau * tau);
    for (std::size_t i = 0; i < effects.size(); ++i) {
        const double sd = std::hypot(tau, noise * errors[i]);
        precision += 1 / (sd * sd);
        pull += effects[i] / (sd * sd);
        log_density -= std::pow(effects[i] / sd, 2) / 2 + std::log(sd);
    }
    return std::exp(log_density + pull * pull / (2 * precision)) / std::sqrt(precision);
}

} // namespace

TEST_CASE("a normal hierarchy is sampled at any power, whole or latent by latent") {
    const std::string model = R"(
prior mu ~ normal(5, 3)
prior m ~ normal(mu, 1)
observe 0 ~ normal(m, 1)
report r = [mu, m, m^2 / 4])";
    for (const double power : {1.0, 0.3, 0.0}) {
        const double variance = 1 / (0.1 + power);
        const double mean = variance / 2;
        const std::vector means{0.5 + 0.9 * mean, mean, (variance + mean * mean) / 4};
        check({.model = model, .means = means, .largest_error = 0.04 * variance, .power = power});
    }
    check({.model = model,
           .means = {10.0 / 11, 5.0 / 11},
           .largest_error = 0.04,
           .moves_latents_in_turn = true});
}

TEST_CASE("paths on a stand-in keep the exact posterior, and one that is too crude is dropped") {
    for (const double shift : {0.1, 2.0}) {
        const auto likelihood = std::make_shared<Parabola>(shift);
        check({.model = "prior x ~ normal(0, 1)\nreport r = [x, x^2]",
               .means = {0.8, 0.84},
               .likelihood = likelihood});
        CHECK((likelihood->adjoints == 0) == (shift < 1));
    }
}

TEST_CASE("eight schools are sampled with weak data and with strong") {
    for (const auto& [noise, low, high] : {std::array{1.0, 0.5, 8.0}, {0.5, 2.0, 10.0}, {1e-4, 8.0, 13.0}}) {
        const Function density = [noise](double tau) { return schools_density(tau, noise); };
        const Chain counts = check(
            {.model = fmt::format(R"(
prior mu ~ normal(0, 5)
prior tau ~ half_cauchy(5)
prior theta ~ iid(normal(mu, tau), 8)
observe [28, 8, -3, 7, -1, 1, 18, 12] ~ normal(theta, {} * [15, 10, 16, 11, 9, 11, 10, 18])
report r = [tau < {}, tau < {}])",
                                  noise, low, high),
             .means = {mean_under(density, below(low), 0, 200), mean_under(density, below(high), 0, 200)},
             .largest_error = 0.012});
        CHECK(counts.divergences == 0);
    }
}

TEST_CASE("a correlated group is sampled with its correlation and scale unknown, under strong data") {
    // The data's sum and difference are independent, with variances 2 s² (1 ± c) + 2 · 0.01².
    const auto density = [](double log_scale, double c) {
        const double variance = 2 * std::exp(2 * log_scale);
        return normal_density(log_scale, 0.5) * normal_density(3, std::sqrt(variance * (1 + c) + 2e-4)) *
               normal_density(1, std::sqrt(variance * (1 - c) + 2e-4));
    };
    const Function of_correlation = [&](double c) {
        double sum = 0;
        for (int i = -30; i <= 30; ++i)
            sum += density(i / 10.0, c);
        return sum;
    };
    check({.model = R"(
prior s ~ lognormal(0, 0.5)
prior c ~ uniform(-0.9, 0.9)
prior f ~ mvnormal([1, 1], s^2 * [[1, c], [c, 1]])
observe [3, 2] ~ normal(f, 0.01)
report r = [c, c < 0])",
           .means = {mean_under(of_correlation, std::identity(), -0.9, 0.9),
                     mean_under(of_correlation, below(0), -0.9, 0.9)},
           .largest_error = 0.015,
           .draws = 1000});
}

TEST_CASE("paths go down a funnel that no coordinates remove") {
    const Function density = [](double v) { return normal_density(v, 2) / (25 + std::exp(v)); };
    check({.model = R"(
prior v ~ normal(0, 2)
prior x ~ iid(normal(0, 5), 2)
observe 0 ~ potential(y -> v + sum((x - y)^2) * exp(-v) / 2)
report r = [v < -4, v < 0, v < 2])",
           .means = {mean_under(density, below(-4), -20, 20), mean_under(density, below(0), -20, 20),
                     mean_under(density, below(2), -20, 20)},
           .largest_error = 0.025,
           .draws = 4000});
}

TEST_CASE("bounded and heavy-tailed priors keep their poles and their tails") {
    const Function arcsine = [](double angle) {
        return normal_density(std::pow(std::sin(angle), 2) - 0.9, 0.5);
    };
    const Function cauchy = [](double x) { return normal_density(x - 4, 3) / (1 + x * x); };
    check(
        {.model = R"(
prior b ~ beta(0.5, 0.5)
prior c ~ iid(cauchy(0, 1), 2)
observe [0.9, 4] ~ normal([b, c[1]], [0.5, 3])
report r = [b > 0.99, b, c[1] < 3, abs(c[2]) > 20])",
         .means = {1 - mean_under(arcsine, below(std::asin(std::sqrt(0.99))), 0, std::asin(1.0)),
                   mean_under(
                       arcsine, [](double angle) { return std::pow(std::sin(angle), 2); }, 0, std::asin(1.0)),
                   mean_under(cauchy, below(3), -37, 43), 1 - std::atan(20.0) / std::asin(1.0)}});
}

TEST_CASE("walls are respected, and what is undefined is rejected and counted") {
    const Function rate = [](double x) { return normal_density(x, 1) * std::exp(-x); };
    const Function root = [](double x) {
        return normal_density(x, 1) * normal_density(std::sqrt(x) - 0.3, 1);
    };
    const Chain counts =
        check({.model = R"(
prior a ~ normal()
prior b ~ normal()
observe 0 ~ poisson(a)
observe 0.3 ~ normal(sqrt(b), 1)
report r = [a < 0.1, a, b < 0.1, b])",
               .means = {mean_under(rate, below(0.1), 0, 10), mean_under(rate, std::identity(), 0, 10),
                         mean_under(root, below(0.1), 0, 10), mean_under(root, std::identity(), 0, 10)},
               .largest_error = 0.03});
    CHECK(counts.not_finite > 0);
}

TEST_CASE("chains arrive from far starts at narrow posteriors") {
    check({.model = R"(
prior a ~ normal(1e6, 1)
prior b ~ cauchy(0, 1)
prior c ~ laplace(0, 1)
observe [0, 1e6, 300] ~ normal([a, b, c], [1, 1e-2, 1e-4])
let z = [(a - 5e5) * sqrt(2), (b - 1e6) / 1e-2, (c - 300) / 1e-4]
report r = concat(z, z^2 / 2))",
           .means = {0, 0, 0, 0.5, 0.5, 0.5}});
}

TEST_CASE("chains run along a thin ridge that the noise's coordinates would bend") {
    const Function density = [](double x) { return std::exp(-std::abs(x) - std::abs(1 - 2 * x)); };
    check(
        {.model = R"(
prior x ~ iid(laplace(0, 1), 3)
observe 1 ~ normal(2 * x[1] + x[2], 1e-5)
report r = [x[1] < 0, x[1], abs(x[3])])",
         .means = {mean_under(density, below(0), -10, 10), mean_under(density, std::identity(), -10, 10), 1},
         .largest_error = 0.025});
}

TEST_CASE("a group whose law has an unknown shape is sampled, however much each member is informed") {
    const Function density = [](double log_shape) {
        const double shape = std::exp(log_shape);
        double sum = 0;
        for (const double count : {1200.0, 3400.0, 950.0, 2100.0, 2.0})
            sum += log_gamma_function(shape + count) - log_gamma_function(shape) -
                   log_gamma_function(count + 1) + shape * std::log(1e-3 / 1.001);
        return normal_density(log_shape, 1) * std::exp(sum);
    };
    check({.model = R"(
prior a ~ lognormal(0, 1)
prior rates ~ iid(gamma(a, 1e-3), 5)
observe [1200, 3400, 950, 2100, 2] ~ poisson(rates)
report r = [log(a), a < 0.7])",
           .means = {mean_under(density, std::identity(), -5, 5),
                     mean_under(density, below(std::log(0.7)), -5, 5)},
           .draws = 500});
}

} // namespace bip::testing
