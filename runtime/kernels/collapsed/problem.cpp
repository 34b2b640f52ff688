// Checks that the kernel applies, rotates the model, and fits its ladders.
#include "runtime/kernels/collapsed/problem.hpp"

#include "runtime/kernels/collapsed/strip_matrix.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/operators/factor.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <ranges>

namespace bip::collapsed {
namespace {

constexpr std::size_t most_entries = 50'000'000; // of A
constexpr std::size_t most_rank = 4096;

std::optional<std::string> obstacle(const LinearModel& model) {
    const std::size_t latents = model.laws.size();
    const std::size_t data = model.data.size();
    if (model.matrix_varies)
        return "the forward map's matrix depends on an unknown";
    if (!std::ranges::all_of(model.laws, [](const LawRef& law) { return may_have_ladder(*law); }))
        return "a prior law has no density on the whole line";
    if (!std::ranges::all_of(model.noise_laws, [](const LawRef& law) { return law->mixing() != nullptr; }))
        return "a noise law is not normal, Student, Cauchy, Laplace, horseshoe or symmetric stable";
    if (std::min(latents, data) > most_rank || latents * data > most_entries)
        return fmt::format("its dense matrices would be too large, with {} unknowns and {} data", latents,
                           data);
    return std::nullopt;
}

// The conditions at the median of some draws from the prior, or else at one of the draws.
std::optional<Conditions> typical_conditions(Conditioner& conditioner, std::size_t dimension) {
    Random random(0);
    std::vector<std::vector<double>> draws;
    std::vector<double> hyper(dimension);
    for (int attempt = 0; attempt < 1000 && draws.size() < (dimension == 0 ? 1 : 31); ++attempt) {
        conditioner.draw_from_prior(random, hyper);
        if (std::isfinite(conditioner.conditions(hyper).log_prior))
            draws.push_back(hyper);
    }
    if (draws.empty())
        return std::nullopt;
    for (std::size_t k = 0; k < dimension; ++k) {
        std::ranges::sort(draws, {}, [k](const auto& draw) { return draw[k]; });
        hyper[k] = draws[draws.size() / 2][k];
    }
    const Conditions at_median = conditioner.conditions(hyper);
    return std::isfinite(at_median.log_prior) ? at_median : conditioner.conditions(draws.front());
}

// Columns count by their prior size, within limits that keep every one of them in the numerical range.
Matrix leading_directions(const Matrix& whitened, std::span<const double> scales) {
    Matrix columns(whitened.transposed());
    std::vector<double> sizes(columns.rows);
    double largest = 1e-100;
    for (std::size_t j = 0; j < columns.rows; ++j) {
        const double norm = std::sqrt(dot(columns.row(j), columns.row(j)));
        for (double& entry : columns.row(j))
            entry = norm > 0 ? entry / norm : 0;
        sizes[j] = std::min(norm * std::abs(scales[j]), 1e8);
        largest = std::max(largest, sizes[j]);
    }
    for (std::size_t j = 0; j < columns.rows; ++j)
        for (double& entry : columns.row(j))
            entry *= std::max(sizes[j] / largest, 1e-7);
    Matrix basis = thin_svd(columns.transposed()).left;
    basis.columns = whitened.rows;
    return basis;
}

std::optional<std::string> rotate(Problem& problem) {
    const auto conditioner = problem.model->conditioner();
    const auto typical = typical_conditions(*conditioner, problem.model->hyper_count);
    if (!typical)
        return "the model is undefined at every draw from the prior that was tried";
    problem.noise_units = noise_units(*problem.model, typical->noise_scales, 1e-6);
    const std::vector scales(std::from_range, typical->scales);
    Matrix whitened = conditioner->matrix();
    for (std::size_t i = 0; i < whitened.rows; ++i)
        for (double& entry : whitened.row(i))
            entry /= problem.noise_units[i];
    if (!std::isfinite(dot(whitened.values, whitened.values)))
        return "the forward map's matrix is not finite in units of the noise";
    problem.basis = whitened.values.empty() ? Matrix(0, whitened.rows) : leading_directions(whitened, scales);
    problem.rotated = product(problem.basis.view(), whitened.view());
    problem.columns = Matrix(whitened.columns, padded(problem.full_rank()));
    for (std::size_t j = 0; j < whitened.columns; ++j)
        for (std::size_t k = 0; k < problem.full_rank(); ++k)
            problem.columns(j, k) = problem.rotated(k, j);
    return std::nullopt;
}

std::optional<std::string> fit_mixtures(Problem& problem) {
    const auto& laws = problem.model->laws;
    // A latent that is alone in its zero sum is 0, whatever its law.
    std::vector<bool> pinned(laws.size());
    for (const IndexRange range : problem.zero_sums)
        pinned[range.begin] = range.size == 1;
    return problem.fit(laws, pinned);
}

void find_neighbours(Problem& problem) {
    Matrix directions = problem.columns;
    for (std::size_t j = 0; j < directions.rows; ++j) {
        const double norm = std::sqrt(dot(directions.row(j), directions.row(j)));
        for (double& entry : directions.row(j))
            entry = norm > 0 ? entry / norm : 0;
    }
    problem.neighbours.resize(directions.rows);
    problem.closeness.resize(directions.rows);
    constexpr std::size_t batch = 64;
    for (std::size_t first = 0; first < directions.rows; first += batch) {
        const std::size_t count = std::min(batch, directions.rows - first);
        const auto some = std::span(directions.values).subspan(first * directions.columns);
        const Matrix cosines =
            product(MatrixView::of(some, count, directions.columns), directions.transposed());
        for (std::size_t j = first; j < first + count; ++j) {
            if (problem.mixture_of[j] == nullptr)
                continue;
            std::vector<std::size_t> others = problem.mixture_of[j]->sites;
            std::erase(others, j);
            problem.neighbours[j].resize(std::min(others.size(), Problem::neighbour_count));
            const auto closeness = [&](std::size_t other) { return std::abs(cosines(j - first, other)); };
            std::ranges::partial_sort_copy(others, problem.neighbours[j], std::greater{}, closeness,
                                           closeness);
            problem.closeness[j] = others.empty() ? 0 : closeness(problem.neighbours[j].front());
        }
    }
}

} // namespace

std::expected<Problem, std::string> prepare(const LinearModelRef& model) {
    if (const auto reason = obstacle(*model))
        return std::unexpected(*reason);
    Problem problem;
    problem.model = model;
    problem.zero_sums.assign_range(model->zero_sums |
                                   std::views::filter([](IndexRange range) { return range.size > 0; }));
    problem.noise_is_normal = std::ranges::all_of(model->noise_laws, &StandardLaw::is_normal);
    problem.scales_vary =
        std::ranges::any_of(model->scale_groups, [](int group) { return group != LinearModel::fixed; });
    for (const auto step : {fit_mixtures, rotate})
        if (const auto reason = step(problem))
            return std::unexpected(*reason);
    find_neighbours(problem);
    return problem;
}

} // namespace bip::collapsed
