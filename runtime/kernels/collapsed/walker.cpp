// The steps of an iteration, and the three kinds of round.
#include "runtime/kernels/collapsed/walker.hpp"

#include "runtime/kernels/antithetic.hpp"
#include "runtime/kernels/collapsed/tuning.hpp"
#include "runtime/operators/not_finite.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

namespace bip::collapsed {
namespace {

constexpr std::size_t brief = 3; // iterations between choices of the rank, while a chain settles

} // namespace

Chain starting_chain(const Problem& problem, Random& random) {
    const auto conditioner = problem.model->conditioner();
    const std::vector<double> noise_variances(problem.noise_units.size(), 1);
    Rungs rungs(problem.latent_count());
    Chain chain;
    const Carried carried(problem, chain);
    const std::size_t rank = starting_rank(problem);
    *carried.rank = static_cast<double>(rank);
    std::ranges::fill(carried.scattered_rates, 0.6);
    std::ranges::fill(carried.centre_rates, 0.4);

    for (const std::size_t site : problem.sites) {
        const Mixture& mixture = *problem.mixture_of[site];
        rungs.set(site, mixture.rungs, mixture.first_rung(random));
        carried.rungs[site] = static_cast<double>(rungs.indexes[site]);
    }
    Covariance covariance(problem);
    Marginal marginal(problem, covariance);
    const auto density = [&](std::span<const double> hyper) {
        const Conditions conditions = conditioner->conditions(hyper);
        if (!std::isfinite(conditions.log_prior) || !marginal.set(conditions, noise_variances, rank))
            return impossible;
        return marginal.log_density(rungs);
    };
    const HyperPoint point = draw_possible_hyper(*conditioner, carried.hyper.size(), density, random);
    std::ranges::copy(point.hyper, carried.hyper.begin());
    HyperMoves(point.hyper).save(carried.hyper_moves);
    random.fill_normal(carried.normals);
    marginal.latents_from(carried.normals, rungs, carried.latents);
    return chain;
}

Walker::Walker(const Problem& problem, Chain& chain, Random& random)
    : problem_(&problem), chain_(&chain), random_(&random), carried_(problem, chain),
      conditioner_(problem.model->conditioner()), hyper_moves_(carried_.hyper.size(), carried_.hyper_moves),
      noise_variances_(problem.noise_units.size(), 1), rungs_(problem.latent_count()), covariance_(problem),
      current_{.marginal = Marginal(problem, covariance_)}, trial_(current_),
      normals_(carried_.normals.size()), latents_(problem.latent_count()),
      sweep_(problem, rungs_, carried_, random) {
    restore();
    weight_.fit_error = problem.fit_error(carried_.latents);
}

bool Walker::set(Setting& setting, std::span<const double> hyper) {
    setting.hyper.clear();
    const Conditions conditions = conditioner_->conditions(hyper);
    const auto rank = static_cast<std::size_t>(*carried_.rank);
    if (!std::isfinite(conditions.log_prior) || !setting.marginal.set(conditions, noise_variances_, rank))
        return false;
    setting.hyper.assign_range(hyper);
    setting.log_prior = conditions.log_prior;
    return true;
}

// Returns to the last accepted point, under the present rank and noise variances.
void Walker::restore() {
    for (const std::size_t site : problem_->sites)
        rungs_.set(site, problem_->mixture_of[site]->rungs, static_cast<std::size_t>(carried_.rungs[site]));
    if (!set(current_, carried_.hyper))
        throw std::runtime_error("the residuals are too large, beside the noise, to compute with");
    weight_.correction = current_.marginal.likelihood().log_correction(carried_.latents);
}

double Walker::log_density(Setting& setting) const {
    return setting.log_prior + setting.marginal.log_density(rungs_);
}

LogDensity Walker::hyper_density() {
    if (!problem_->noise_is_normal)
        trial_.marginal.share_noise(current_.marginal);
    trial_.hyper.clear();
    return [this](std::span<const double> hyper) {
        return set(trial_, hyper) ? log_density(trial_) : impossible;
    };
}

void Walker::take_hyper(std::span<const double> hyper) {
    if (std::ranges::equal(hyper, current_.hyper))
        return;
    if (std::ranges::equal(hyper, trial_.hyper) || set(trial_, hyper))
        std::swap(current_, trial_);
}

void Walker::draw_noise_variances() {
    const std::vector<double> residuals = current_.marginal.likelihood().standard_residuals(carried_.latents);
    const double heat = std::sqrt(temperature_);
    for (std::size_t i = 0; i < residuals.size(); ++i)
        noise_variances_[i] = temperature_ * problem_->model->noise_laws[i]->mixing()->draw_given(
                                                 residuals[i] / heat, *random_);
    restore();
}

void Walker::move_hyper(Phase phase) {
    if (current_.hyper.empty())
        return;
    HyperPoint point{current_.hyper, log_density(current_)};
    if (!std::isfinite(point.log_density))
        return;
    const LogDensity density = hyper_density();
    for (std::size_t step = 0; step < point.hyper.size(); ++step) {
        if (phase == Phase::settling)
            hyper_moves_.slice(point, density, *random_);
        else
            hyper_moves_.move(point, density, *random_);
    }
    take_hyper(point.hyper);
}

// New variances of the noise break the tie between the last normals and the latents.
void Walker::propose_normals() {
    const std::span normals = std::span(normals_).first(current_.marginal.normal_count());
    random_->fill_normal(normals);
    if (problem_->noise_is_normal)
        oppose(normals, carried_.normals, 0.5);
}

// Two reversible moves, in random order, make a reversible move.
bool Walker::propose(Phase phase) {
    const bool hyper_first = (random_->bits() & 1U) != 0;
    if (hyper_first)
        move_hyper(phase);
    if (!sweep_.run(current_.marginal, *random_, phase != Phase::sampling))
        return false;
    if (!hyper_first)
        move_hyper(phase);
    propose_normals();
    return current_.marginal.latents_from(normals_, rungs_, latents_);
}

bool Walker::iterate(Phase phase) {
    if (!problem_->noise_is_normal || phase == Phase::settling)
        draw_noise_variances();
    if (propose(phase)) {
        const Weight weight{current_.marginal.likelihood().log_correction(latents_),
                            problem_->fit_error(latents_)};
        if (phase == Phase::settling
                ? weight.is_finite()
                : problem_->accepts({carried_.latents, weight_}, {latents_, weight}, *random_)) {
            weight_ = weight;
            std::ranges::copy(current_.hyper, carried_.hyper.begin());
            std::ranges::copy(normals_, carried_.normals.begin());
            std::ranges::copy(latents_, carried_.latents.begin());
            std::ranges::transform(rungs_.indexes, carried_.rungs.begin(),
                                   [](std::size_t rung) { return static_cast<double>(rung); });
            return true;
        }
    }
    restore();
    return false;
}

void Walker::observe(bool thoroughly) {
    const Likelihood::Rows fit = current_.marginal.likelihood().by_row(carried_.latents);
    add_acceptances(fit, carried_.acceptances);
    if (thoroughly)
        *carried_.least_rank =
            static_cast<double>(least_safe_rank(*problem_, fit, current_.marginal.likelihood().scales()));
}

void Walker::save() {
    hyper_moves_.save(carried_.hyper_moves);
    chain_->not_finite += std::exchange(conditioner_->not_finite, 0);
}

// A start far from the posterior can have so high a ratio that no proposal would be accepted. So all are,
// and the rank follows the fit.
void Walker::settle_briefly(double cooling) {
    std::ranges::fill(carried_.tallies, 0);
    for (std::size_t step = 1; step <= brief; ++step) {
        temperature_ = std::max(temperature_ / cooling, 1.0);
        iterate(Phase::settling);
        observe(step == brief);
    }
    *carried_.rank = static_cast<double>(
        best_rank(*problem_, carried_.acceptances, static_cast<std::size_t>(*carried_.least_rank)));
    restore();
}

// A vague prior can start θ hundreds of units away, which is too far to walk in warm-up.
void Walker::climb() {
    HyperPoint point{current_.hyper, log_density(current_)};
    if (point.hyper.empty() || !std::isfinite(point.log_density))
        return;
    climb_to_mode(point, hyper_density());
    take_hyper(point.hyper);
    std::ranges::copy(current_.hyper, carried_.hyper.begin());
    current_.marginal.latents_from(carried_.normals, rungs_, carried_.latents);
}

// The noise starts as large as the data, so that their strongest features are explained first. Otherwise
// the first sites visited would explain everything, and no single move could undo that.
void Walker::settle(std::size_t iterations) {
    const auto mean_square = [&] {
        const std::vector<double> zeros(latents_.size());
        const std::vector<double> data = current_.marginal.likelihood().standard_residuals(zeros);
        return dot(data, data) / static_cast<double>(data.size() + 1);
    };
    // Climbing comes after cooling where it can, since it may call all of the data noise.
    if (mean_square() > 1e24)
        climb();
    temperature_ = std::clamp(mean_square(), 1.0, 1e100);
    const double cooling = std::max(1.5, std::pow(temperature_, 0.01));
    while (temperature_ > 1)
        settle_briefly(cooling);
    climb();
    for (std::size_t done = 0; done < iterations; done += brief)
        settle_briefly(1);

    HyperPoint point{current_.hyper, log_density(current_)};
    if (!point.hyper.empty() && std::isfinite(point.log_density))
        hyper_moves_.search(point, hyper_density());
    save();
}

void Walker::warm_up(std::size_t iterations) {
    std::ranges::fill(carried_.acceptances, 0);
    for (std::size_t done = 1; done <= iterations; ++done) {
        iterate(Phase::warming);
        observe(done == iterations);
        hyper_moves_.observe(carried_.hyper);
    }
    save();
}

void Walker::sample(const Round& round, std::span<double> states) {
    const std::size_t size = problem_->model->state_size;
    for (std::size_t draw = 0; draw < round.draws; ++draw) {
        for (std::size_t step = 0; step < round.thinning; ++step)
            chain_->accepted += iterate(Phase::sampling) ? 1 : 0;
        conditioner_->write_state(carried_.hyper, carried_.latents, states.subspan(draw * size, size));
    }
    chain_->proposals += round.draws * round.thinning;
    save();
}

} // namespace bip::collapsed
