#include "runtime/kernels/hyper_moves.hpp"

#include <cmath>
#include <stdexcept>

namespace bip {
namespace {

constexpr std::size_t own_numbers = 3; // saved ahead of the proposal's

} // namespace

HyperPoint draw_possible_hyper(Conditioner& conditioner, std::size_t dimension, const LogDensity& density,
                               Random& random) {
    HyperPoint point{std::vector<double>(dimension)};
    for (int attempt = 0; attempt < (dimension == 0 ? 1 : 1000); ++attempt) {
        conditioner.draw_from_prior(random, point.hyper);
        point.log_density = density(point.hyper);
        if (std::isfinite(point.log_density))
            return point;
    }
    throw std::runtime_error(
        "no draw from the prior gives the data a positive, finite density, so the chains cannot start");
}

HyperMoves::HyperMoves(std::span<const double> start)
    : proposal_(start), trial_(start.size()), direction_(start.size()) {}

HyperMoves::HyperMoves(const Summits& modes)
    : proposal_(modes), trial_(modes.front().top.hyper.size()), direction_(trial_.size()) {}

std::size_t HyperMoves::saved_size() const {
    return own_numbers + proposal_.saved_size();
}

std::size_t HyperMoves::saved_size(std::size_t dimension) {
    return own_numbers + HyperProposal::saved_size(dimension);
}

HyperMoves::HyperMoves(std::size_t dimension, std::span<const double> saved)
    : proposal_(dimension, saved.subspan(own_numbers)), acceptance_(saved[0]), earlier_{saved[1], saved[2]},
      trial_(dimension), direction_(dimension) {}

void HyperMoves::save(std::span<double> saved) const {
    saved[0] = acceptance_;
    saved[1] = earlier_.tried + recent_.tried;
    saved[2] = earlier_.accepted + recent_.accepted;
    proposal_.save(saved.subspan(own_numbers));
}

bool HyperMoves::jump(HyperPoint& point, const LogDensity& density, Random& random) {
    if (trial_.empty())
        return false;
    proposal_.draw(random, trial_);
    return take_trial(point, density, random);
}

// The trial came from a move that is reversible under the approximation.
bool HyperMoves::take_trial(HyperPoint& point, const LogDensity& density, Random& random) {
    if (proposed_at_.hyper != point.hyper)
        proposed_at_ = {point.hyper, proposal_.log_density(point.hyper)};
    const double proposed = proposal_.log_density(trial_);
    const double value = density(trial_);
    const double log_ratio = (value - point.log_density) - (proposed - proposed_at_.log_density);
    ++recent_.tried;
    if (!std::isfinite(log_ratio) || log_ratio < -random.exponential())
        return false;
    ++recent_.accepted;
    point.hyper = proposed_at_.hyper = trial_;
    point.log_density = value;
    proposed_at_.log_density = proposed;
    return true;
}

// Neal's shrinking interval. Its first width has a heavy tail, which takes the place of stepping out.
void HyperMoves::slice(HyperPoint& point, const LogDensity& density, Random& random) {
    if (trial_.empty())
        return;
    proposal_.draw_axis(random, direction_);
    const double depth = random.exponential();
    const double width = 5 / random.uniform();
    double lower = -width * random.uniform();
    double upper = lower + width;
    for (int step = 0; step < 100; ++step) {
        const double distance = lower + (upper - lower) * random.uniform();
        trial_ = point.hyper;
        add_scaled(trial_, distance, direction_);
        const double value = density(trial_);
        if (std::isfinite(value) && value - point.log_density > -depth) {
            point.hyper = trial_;
            point.log_density = value;
            return;
        }
        (distance < 0 ? lower : upper) = distance;
    }
}

double HyperMoves::jump_chance() const {
    return std::clamp(1.2 * acceptance_, 0.3, 0.93);
}

void HyperMoves::move(HyperPoint& point, const LogDensity& density, Random& random) {
    if (random.uniform() < jump_chance())
        jump(point, density, random);
    else
        slice(point, density, random);
}

bool HyperMoves::fits_closely() const {
    return !trial_.empty() && proposal_.has_one_mode() && acceptance_ > 0.75;
}

// Under a skewed density, the point opposite to one in the long tail is refused. The first move keeps such a
// point from sticking, and leaves most others alone.
void HyperMoves::cross(HyperPoint& point, const LogDensity& density, Random& random) {
    if (const std::optional<double> log_odds = proposal_.draw_far(point.hyper, random, trial_)) {
        const double value = density(trial_);
        if (std::isfinite(value) && value - point.log_density + *log_odds > -random.exponential())
            point = {trial_, value};
    }
    proposal_.draw_opposite(point.hyper, random, trial_);
    take_trial(point, density, random);
}

// Rejections come in runs, so jumps renew θ less often than they are accepted.
double HyperMoves::renewal() const {
    if (trial_.empty())
        return 1;
    return jump_chance() * std::pow(acceptance_, 1.5) +
           (1 - jump_chance()) * 0.6 / static_cast<double>(trial_.size());
}

// Draws with autocorrelation ρ are each worth (1 − ρ)/(1 + ρ). Below 0.1, noise in the ESS hides any gain.
std::size_t HyperMoves::moves_per_draw(double draw_cost) const {
    const auto work = [&](std::size_t count) {
        const auto moves = static_cast<double>(count);
        const double correlation = std::max(std::pow(1 - renewal(), moves), 0.1);
        return (draw_cost + moves * (3 - 2 * jump_chance())) * (1 + correlation) / (1 - correlation);
    };
    std::size_t count = 1;
    while (work(count + 1) < work(count))
        ++count;
    return count;
}

void HyperMoves::count_jumps(Chain& chain) const {
    chain.proposals += static_cast<std::uint64_t>(recent_.tried);
    chain.accepted += static_cast<std::uint64_t>(recent_.accepted);
}

void HyperMoves::search(HyperPoint& point, const LogDensity& density) {
    Matrix factor = climb_to_mode(point, density);
    proposal_.add_mode(point.hyper, std::move(factor), point.log_density);
    proposed_at_ = {};
}

void HyperMoves::search_widely(HyperPoint& point, const LogDensity& density, Conditioner& conditioner,
                               std::size_t starts, Random& random) {
    if (point.hyper.empty())
        return;
    const Landscape landscape{
        .log_density = [&](std::span<const double> hyper, double) { return density(hyper); },
        .draw_from_prior = std::bind_front(&Conditioner::draw_from_prior, &conditioner)};
    const Summits summits = survey(landscape, point, {.least_climbs = starts}, random);
    for (const Summit& summit : summits)
        proposal_.add_mode(summit.top.hyper, summit.factor, summit.top.log_density);
    proposed_at_ = {};
    point = summits.front().top;
}

void HyperMoves::observe(std::span<const double> hyper) {
    proposal_.observe(hyper);
}

void HyperMoves::pool(std::span<Chain> chains, std::size_t dimension, std::size_t offset) {
    const auto saved = [&](Chain& chain) { return std::span(chain.carried).subspan(offset); };
    HyperMoves pooled(dimension, saved(chains.front()));
    for (Chain& chain : chains.subspan(1)) {
        const HyperMoves other(dimension, saved(chain));
        pooled.proposal_.merge(other.proposal_);
        pooled.earlier_.tried += other.earlier_.tried;
        pooled.earlier_.accepted += other.earlier_.accepted;
    }
    pooled.proposal_.refit();
    pooled.acceptance_ = (pooled.earlier_.accepted + 5 * pooled.acceptance_) / (pooled.earlier_.tried + 5);
    pooled.earlier_ = {};
    for (Chain& chain : chains)
        pooled.save(saved(chain));
}

} // namespace bip
