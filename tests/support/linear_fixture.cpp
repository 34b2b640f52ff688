#include "tests/support/linear_fixture.hpp"

#include "runtime/kernels/warm_up.hpp"

#include <cmath>

namespace bip::testing {
namespace {

class FixtureConditioner : public Conditioner {
public:
    explicit FixtureConditioner(std::shared_ptr<const LinearFixture> fixture)
        : fixture_(std::move(fixture)) {}

    Conditions conditions(std::span<const double> hyper) override {
        hyper_.assign_range(hyper);
        setting_.log_prior = -dot(hyper, hyper) / 2;
        setting_.scales.assign(fixture_->model.laws.size(), 1);
        setting_.offsets.assign(fixture_->model.data.size(), 0);
        setting_.noise_scales.assign(fixture_->model.data.size(), 1);
        if (fixture_->set)
            fixture_->set(hyper, setting_);
        const auto finite = [](double x) { return std::isfinite(x); };
        if (!std::ranges::all_of(setting_.scales, finite) || !std::ranges::all_of(setting_.offsets, finite) ||
            !std::ranges::all_of(setting_.noise_scales, [&](double x) { return finite(x) && x > 0; }))
            setting_.log_prior = -std::numeric_limits<double>::infinity();
        return {setting_.log_prior, setting_.scales, setting_.offsets, setting_.noise_scales};
    }

    Matrix matrix() override {
        Matrix result = fixture_->matrix;
        if (fixture_->change_matrix)
            fixture_->change_matrix(hyper_, result);
        return result;
    }

    void draw_from_prior(Random& random, std::span<double> hyper) override { random.fill_normal(hyper); }

    void write_state(std::span<const double> hyper, std::span<const double> latents,
                     std::span<double> state) override {
        std::ranges::copy(latents, std::ranges::copy(hyper, state.begin()).out);
    }

private:
    std::shared_ptr<const LinearFixture> fixture_;
    std::vector<double> hyper_;
    Setting setting_;
};

// Runs one round of every chain. Chain c's states go to states[c].
void run_round(const Kernel& kernel, std::span<Chain> chains, const Round& round, std::uint64_t seed,
               const std::vector<std::span<double>>& states) {
    std::vector<Lane> lanes;
    lanes.reserve(chains.size());
    for (std::size_t c = 0; c < chains.size(); ++c)
        lanes.push_back({&chains[c], Random(seed, c, round.number + 1), states[c]});
    const std::size_t width = kernel.widest_group();
    for (std::size_t first = 0; first < lanes.size() && round.draws > 0; first += width)
        kernel.advance(std::span(lanes).subspan(first, std::min(width, lanes.size() - first)), round);
}

} // namespace

LinearFixture::LinearFixture(std::size_t latent_count, std::vector<double> data, std::size_t hyper_count) {
    const LawRef normal = standard_law("normal");
    const int group = hyper_count == 0 ? LinearModel::fixed : LinearModel::ungrouped;
    model.hyper_count = hyper_count;
    model.state_size = hyper_count + latent_count;
    model.laws.assign(latent_count, normal);
    model.noise_laws.assign(data.size(), normal);
    model.scale_groups.assign(latent_count, group);
    model.noise_groups.assign(data.size(), group);
    model.offsets_vary = hyper_count > 0;
    model.data = std::move(data);
}

LinearFixture::LinearFixture(Matrix forward, std::vector<double> data, std::size_t hyper_count)
    : LinearFixture(forward.columns, std::move(data), hyper_count) {
    matrix = std::move(forward);
}

LinearModelRef LinearFixture::build() const {
    auto result = std::make_shared<LinearModel>(model);
    result->matrix_varies = static_cast<bool>(change_matrix);
    result->conditioner = [copy = std::make_shared<const LinearFixture>(*this)] {
        return std::make_unique<FixtureConditioner>(copy);
    };
    return result;
}

LawRef standard_law(std::string_view name, const std::vector<double>& shapes) {
    return law_family(name)->standard(shapes);
}

double Estimate::score(double truth) const {
    return value == truth ? 0 : std::abs(value - truth) / error;
}

Estimate Draws::expectation(const Function& function) const {
    constexpr std::size_t batches = 16; // of each chain
    std::vector<double> means;
    for (const Matrix& chain : chains) {
        const std::size_t length = chain.rows / batches;
        for (std::size_t batch = 0; batch < batches; ++batch) {
            double sum = 0;
            for (std::size_t i = 0; i < length; ++i)
                sum += function(chain.row(batch * length + i));
            means.push_back(sum / static_cast<double>(length));
        }
    }
    const auto count = static_cast<double>(means.size());
    const double centre = std::ranges::fold_left(means, 0.0, std::plus{}) / count;
    double scatter = 0;
    for (const double value : means)
        scatter += (value - centre) * (value - centre);
    return {centre, std::sqrt(scatter / (count * (count - 1)))};
}

Estimate Draws::mean(std::size_t entry) const {
    return expectation([&](std::span<const double> state) { return state[entry]; });
}

Estimate Draws::second_moment(std::size_t entry, double about) const {
    return expectation(
        [&](std::span<const double> state) { return (state[entry] - about) * (state[entry] - about); });
}

Estimate Draws::chance_below(std::size_t entry, double level) const {
    return expectation([&](std::span<const double> state) { return state[entry] < level ? 1.0 : 0.0; });
}

Draws run_chains(const Kernel& kernel, std::size_t state_size, std::size_t draws, std::uint64_t seed,
                 std::size_t chain_count) {
    std::vector<Chain> chains;
    for (std::size_t c = 0; c < chain_count; ++c) {
        Random random(seed, c);
        chains.push_back(kernel.start(random));
    }

    std::vector<std::span<double>> states(chain_count);
    std::size_t number =
        warm_up(kernel, chains, [&](const Round& round) { run_round(kernel, chains, round, seed, states); });

    Draws result{std::vector(chain_count, Matrix(draws, state_size))};
    for (const auto [first, count] : {IndexRange{0, draws / 2}, IndexRange{draws / 2, draws - draws / 2}}) {
        for (std::size_t c = 0; c < chain_count; ++c)
            states[c] = std::span(result.chains[c].values).subspan(first * state_size, count * state_size);
        run_round(kernel, chains, {.number = number++, .draws = count}, seed, states);
    }
    return result;
}

} // namespace bip::testing
