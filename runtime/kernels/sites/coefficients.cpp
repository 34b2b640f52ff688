#include "runtime/kernels/sites/coefficients.hpp"

#include "runtime/laws/standard.hpp"
#include "runtime/operators/vector_math.hpp"

#include <numbers>

namespace bip::sites {
namespace {

constexpr std::size_t sweeps_to_renew_reserve = 12;

std::span<double> numbers_of(std::vector<Quad>& quads) {
    return {reinterpret_cast<double*>(quads.data()), lanes * quads.size()};
}

// In place.
void to_log_densities(const StandardLaw& law, std::vector<Quad>& points) {
    const std::vector values(std::from_range, numbers_of(points));
    law.log_densities(values, numbers_of(points));
}

} // namespace

// A heavy tail hardly pulls at the values that the data call for.
Coefficients::Coefficients(const Stretch& stretch, Dice& dice)
    : shape_(&stretch.shape), dice_(&dice),
      pull_(shape_->softening > 0 ? std::pow(0.4 / shape_->reach, 2) : 1 / shape_->variance),
      log_priors_(stretch.range.size), spares_(stretch.range.size) {
    draw_spares(0, spares_.size());
}

void Coefficients::load(std::span<const Site> sites) {
    std::ranges::transform(sites, log_priors_.begin(), &Site::value);
    to_log_densities(*shape_->law, log_priors_);
}

void Coefficients::draw_spares(std::size_t first, std::size_t count) {
    std::vector<Quad> values(count);
    std::vector<double> draws(count);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        shape_->law->draw_many(draws, dice_->of(lane));
        for (std::size_t i = 0; i < count; ++i)
            values[i][lane] = draws[i];
    }
    std::vector<Quad> log_priors = values;
    to_log_densities(*shape_->law, log_priors);
    for (std::size_t i = 0; i < count; ++i)
        spares_[(first + i) % spares_.size()] = {values[i], log_priors[i]};
}

void Coefficients::begin_sweep(std::size_t number) {
    const std::size_t count = (spares_.size() - 1) / sweeps_to_renew_reserve + 1;
    draw_spares(number * count, count);
    const double turn = std::fmod(static_cast<double>(number) * std::numbers::phi, 1);
    next_spare_ = static_cast<std::size_t>(turn * static_cast<double>(spares_.size()));
    fresh_visits_ = static_cast<std::size_t>(turn * 64);
}

// Most visits reflect the site in the likeness's mean. Three fresh ones in four propose an independent draw
// from the likeness, which is 0 half of the time if the law has an atom. The fourth proposes a random step,
// which serves where the likeness is poor.
void Coefficients::try_likeness(Visit& visit, bool is_fresh) {
    const Quad value = visit.site.value;
    const Quad precision = visit.curvature + pull_;
    const Quad centre = value + (visit.slope + pull_ * (shape_->middle - value)) / precision;
    const bool is_independent = is_fresh && ++fresh_visits_ % 4 != 0;
    Quad proposal = 2 * centre - value;
    Quad log_odds{}; // of proposing the way back
    if (is_independent) {
        proposal = centre + dice_->normal() / root(precision);
        const auto log_chance = [&](Quad point) {
            return -precision * (point - centre) * (point - centre) / 2;
        };
        log_odds = log_chance(value) - log_chance(proposal);
        if (shape_->has_atom) {
            proposal = dice_->uniform() < 0.5 ? Quad{} : proposal;
            const Quad log_height =
                each_lane([&](std::size_t lane) { return std::log(precision[lane]) / 2 - log_root_two_pi; });
            log_odds = (value == 0 ? Quad{} : log_height + log_chance(value)) -
                       (proposal == 0 ? Quad{} : log_height + log_chance(proposal));
        }
    } else if (is_fresh) {
        const Quad spread = 1 / root(visit.curvature + 1 / shape_->variance);
        proposal = value + spread * dice_->normal() / dice_->uniform();
    }
    if (shape_->has_atom && !is_independent)
        log_odds = value == 0 || proposal == 0 ? everywhere(-HUGE_VAL) : log_odds;
    const Quad log_prior = log_densities(*shape_->law, std::array{proposal})[0];
    visit.try_value({proposal, log_prior},
                    log_odds + (log_prior - visit.log_prior) + visit.likelihood_gain(proposal));
}

} // namespace bip::sites
