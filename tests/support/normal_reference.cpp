#include "tests/support/normal_reference.hpp"

#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip::testing {
namespace {

// Appends the moments of ξ given θ, and returns the log posterior density of θ.
double add_latents(const LinearModel& model, Conditioner& conditioner, std::span<const double> hyper,
                   Moments& moments) {
    conditioner.conditions(hyper);
    Matrix design = conditioner.matrix();
    const Conditions conditions = conditioner.conditions(hyper);

    Matrix prior(design.columns, design.columns);
    for (std::size_t j = 0; j < design.columns; ++j) {
        prior(j, j) = 1;
        for (std::size_t i = 0; i < design.rows; ++i)
            design(i, j) *= conditions.scales[j];
    }
    for (const auto [begin, size] : model.zero_sums)
        for (std::size_t j = begin; j < begin + size; ++j)
            for (std::size_t k = begin; k < begin + size; ++k)
                prior(j, k) -= 1 / static_cast<double>(size);

    Matrix cross = product(design.view(), prior.view());
    Matrix covariance = product(cross.view(), design.transposed());
    std::vector<double> residuals = model.data;
    for (std::size_t i = 0; i < design.rows; ++i) {
        covariance(i, i) += conditions.noise_scales[i] * conditions.noise_scales[i];
        residuals[i] -= conditions.offsets[i];
    }
    const bool positive = cholesky(covariance);
    solve_lower(covariance, residuals);
    solve_lower(covariance, cross);

    const Matrix columns(cross.transposed());
    for (std::size_t j = 0; j < design.columns; ++j) {
        moments.means.push_back(dot(columns.row(j), residuals));
        moments.variances.push_back(prior(j, j) - dot(columns.row(j), columns.row(j)));
    }
    double log_density = conditions.log_prior - dot(residuals, residuals) / 2;
    for (std::size_t i = 0; i < design.rows; ++i)
        log_density -= std::log(covariance(i, i));
    return positive ? log_density : std::nan("");
}

} // namespace

Moments normal_reference(const LinearFixture& fixture) {
    constexpr std::size_t nodes = 64;
    const LinearModelRef model = fixture.build();
    const auto conditioner = model->conditioner();
    std::size_t count = 1;
    for (std::size_t k = 0; k < model->hyper_count; ++k)
        count *= nodes;

    Moments sum{std::vector<double>(model->state_size), std::vector<double>(model->state_size)};
    double total = 0;
    for (std::size_t node = 0; node < count; ++node) {
        std::vector<double> hyper;
        for (std::size_t rest = node; hyper.size() < model->hyper_count; rest /= nodes)
            hyper.push_back(10 * (static_cast<double>(rest % nodes) + 0.5) / nodes - 5);
        Moments given{hyper, std::vector<double>(hyper.size())};
        const double log_weight = add_latents(*model, *conditioner, hyper, given);
        const double weight = count == 1 ? 1 : std::exp(log_weight);
        total += weight;
        for (std::size_t i = 0; i < model->state_size; ++i) {
            sum.means[i] += weight * given.means[i];
            sum.variances[i] += weight * (given.variances[i] + given.means[i] * given.means[i]);
        }
    }
    for (std::size_t i = 0; i < model->state_size; ++i) {
        sum.means[i] /= total;
        sum.variances[i] = sum.variances[i] / total - sum.means[i] * sum.means[i];
    }
    return sum;
}

double worst_score(const Draws& draws, const Moments& truth) {
    double worst = 0;
    for (std::size_t i = 0; i < truth.means.size(); ++i)
        for (const double score : {draws.mean(i).score(truth.means[i]),
                                   draws.second_moment(i, truth.means[i]).score(truth.variances[i])})
            worst = std::isnan(score) ? HUGE_VAL : std::max(worst, score);
    return worst;
}

} // namespace bip::testing
