#include "runtime/kernels/tempered/terrain.hpp"

#include "runtime/graph/cost.hpp"
#include "runtime/operators/factor.hpp"

#include <cmath>

namespace bip::tempered {
namespace {

constexpr std::size_t most_climbed_by_values = 32;
constexpr std::size_t most_shaped = 80;
constexpr std::size_t most_climb_steps = 500;

} // namespace

Terrain::Terrain(const PosteriorRef& posterior, bool is_smooth)
    : posterior_(posterior),
      cost_(counted_cost(std::array{posterior->log_weight, posterior->log_likelihood})),
      height_(posterior, posterior->all()), flips_(posterior) {
    if (is_smooth && posterior->size() > 2)
        log_height_ = objective_of(posterior->noise, add(posterior->log_weight, posterior->log_likelihood));
}

// With many dimensions, a survey must cost little beside warm-up, and no number of starts would cover the
// prior. Births and deaths are how chains cross between the modes of a compound Poisson prior.
std::optional<SurveyEffort> Terrain::effort() const {
    const std::size_t size = posterior_->size();
    if (size == 0 || !posterior_->model->jump_terms.empty() ||
        (!log_height_ && size > most_climbed_by_values))
        return std::nullopt;
    const auto affordable = static_cast<std::size_t>(3e8 / cost_);
    if (size > most_shaped && affordable < most_climb_steps / 5)
        return std::nullopt;
    if (size <= few_dimensions && cost_ < 3e4)
        return SurveyEffort{.least_climbs = 20, .most_evaluations = std::min(affordable, 200'000UZ)};
    return SurveyEffort{.least_climbs = cost_ < 1e5 ? 4UZ : 2UZ,
                        .most_evaluations = std::min(affordable, 6000UZ),
                        .new_share = 0.5};
}

double Terrain::log_density(std::span<const double> position, double prior_power) {
    return height_(position).at(1) - prior_power * dot(position, position) / 2;
}

void Terrain::align(std::span<double> position, std::span<const double> reference) {
    if (!flips_.empty())
        flips_.align(position, reference, height_);
}

Landscape Terrain::landscape() {
    Landscape landscape{.log_density = std::bind_front(&Terrain::log_density, this),
                        .draw_from_prior = &Random::fill_normal,
                        .align = std::bind_front(&Terrain::align, this),
                        .offsets = posterior_->offsets};
    if (log_height_)
        landscape.climb = std::bind_front(&Terrain::climb, this);
    if (log_height_ && posterior_->size() <= most_shaped)
        landscape.shape = std::bind_front(&Terrain::shape, this);
    return landscape;
}

Summits Terrain::survey_from(std::span<const double> position, Random& random) {
    return survey(landscape(), {{std::from_range, position}, log_density(position, 1)}, *effort(), random);
}

Summits Terrain::summit_above(std::span<const double> position) {
    Random unused(0);
    return survey(landscape(), {{std::from_range, position}, log_density(position, 1)}, {}, unused);
}

// Minus the log density, and its gradient.
double Terrain::fall(std::span<const double> position, double prior_power, std::span<double> gradient) {
    const double log_height = log_height_(position, gradient);
    for (std::size_t i = 0; i < position.size(); ++i)
        gradient[i] = prior_power * position[i] - gradient[i];
    return prior_power * dot(position, position) / 2 - log_height;
}

bool Terrain::climb(HyperPoint& point, double prior_power, std::size_t& evaluations) {
    const std::size_t before = evaluations;
    const auto counted = [&](std::span<const double> position, std::span<double> gradient) {
        ++evaluations;
        return fall(position, prior_power, gradient);
    };
    const double least_gain = posterior_->size() <= few_dimensions ? 1e-4 : 3e-3;
    point.log_density = -descend(point.hyper, counted, most_climb_steps, least_gain);
    return std::isfinite(point.log_density) &&
           (evaluations - before <= most_climb_steps || posterior_->size() <= few_dimensions);
}

// In few dimensions the shape is taken over a standard deviation, so kinks and walls do not mislead it.
// Otherwise it is the inverse Hessian, by differences of gradients, with a ridge if that is not positive.
Matrix Terrain::shape(HyperPoint& top) {
    const std::size_t size = top.hyper.size();
    if (size <= few_dimensions)
        return climb_to_mode(top, [&](std::span<const double> point) { return log_density(point, 1); });

    constexpr double step = 1e-5;
    Buffer here(size);
    Matrix hessian(size, size);
    fall(top.hyper, 1, here);
    std::vector<double> point = top.hyper;
    for (std::size_t i = 0; i < size; ++i) {
        point[i] += step;
        fall(point, 1, hessian.row(i));
        point[i] = top.hyper[i];
        for (std::size_t j = 0; j < size; ++j) {
            const double curvature = (hessian(i, j) - here[j]) / step;
            hessian(i, j) = std::isfinite(curvature) ? curvature : 0;
        }
    }
    Matrix lower = hessian;
    for (int power = -1; !cholesky(lower) && power < 1024; power += 2) {
        lower = hessian;
        for (std::size_t i = 0; i < size; ++i)
            lower(i, i) += std::ldexp(1.0, power);
    }
    Matrix root(size, size);
    for (std::size_t i = 0; i < size; ++i)
        root(i, i) = 1;
    solve_lower_transposed(lower, root);
    return gram_factor(std::move(root));
}

} // namespace bip::tempered
