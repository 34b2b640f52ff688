#include "runtime/studies/mode/landscape.hpp"

#include "runtime/equations/roughness.hpp"

#include <cmath>

namespace bip::studies {
namespace {

enum Output : std::size_t { prior_output, likelihood_output, rough_output };

std::vector<Value> outputs_of(const StatedDensity& density) {
    std::vector<Value> rough;
    rough.reserve(density.rough_terms.size());
    for (const RoughTerm& term : density.rough_terms)
        rough.push_back(term.values);
    return {density.log_prior, density.log_likelihood, concatenate(std::move(rough))};
}

// A penalty that is concave in |t| is bounded by its tangent, so weights alone stand for it.
bool is_reweighted(const Penalty& penalty) {
    return penalty.softens() || (penalty.kink() > 0 && penalty.slope(1e-3) <= penalty.kink() * (1 + 1e-12));
}

} // namespace

Landscape::Landscape(StatedDensity density, std::span<const Latent> latents)
    : density_(std::move(density)),
      evaluator_(evaluator_of({.varying = inputs_of(latents), .wanted = outputs_of(density_)})) {
    const std::size_t size = density_.penalties.size();
    edges_ = {Buffer(size, -HUGE_VAL), Buffer(size, INFINITY), Buffer(size)};
    is_logarithmic_.resize(size);
    for (const RoughTerm& term : density_.rough_terms) {
        rough_penalties_.append_range(term.penalties);
        rough_penalties_.resize(rough_penalties_.size() + term.values->size - term.penalties.size());
    }
    for (const PenaltyRef& penalty : rough_penalties_) {
        rough_edges_.lower.push_back(penalty ? penalty->support().lower : 0);
        rough_edges_.upper.push_back(penalty ? penalty->support().upper : 0);
        has_remainder_.push_back(static_cast<char>(penalty && !is_reweighted(*penalty)));
    }
    rough_edges_.kinks = nearest_ = rough_slopes_ = Buffer(rough_penalties_.size());
    const std::vector<Value> outputs = outputs_of(density_);
    for (const Value& vertex : vertices_below(outputs))
        if (!std::ranges::all_of(rough_inputs(*vertex), &Vertex::is_constant))
            (dynamic_cast<const SolverStep*>(vertex->step.get()) != nullptr ? takes_differences_
                                                                            : has_jumps_) = true;
    const auto entries = static_cast<double>(size);
    gradient_cost_ = 1000 + 50 * entries + 2 * counted_cost(outputs) * (takes_differences_ ? entries : 1);
}

void Landscape::bound(std::size_t entry, Support support) {
    edges_.lower[entry] = support.lower;
    edges_.upper[entry] = support.upper;
}

void Landscape::take_logarithm(std::size_t entry) {
    is_logarithmic_[entry] = 1;
    bound(entry, {-HUGE_VAL, std::log(edges_.upper[entry])});
}

double Landscape::value(const Buffer& state) {
    evaluator_.run(state);
    double sum = -evaluator_.output(prior_output)[0] - evaluator_.output(likelihood_output)[0];
    for (std::size_t i = 0; i < state.size(); ++i)
        if (const PenaltyRef& penalty = density_.penalties[i])
            sum += penalty->value(state[i]);
    for (std::size_t i = 0; i < rough_penalties_.size(); ++i)
        if (const PenaltyRef& penalty = rough_penalties_[i])
            sum += penalty->value(
                std::clamp(evaluator_.output(rough_output)[i], rough_edges_.lower[i], rough_edges_.upper[i]));
    return std::isfinite(sum) ? sum : INFINITY;
}

// The Moreau envelope of each entry's penalty, at its value moved by its multiplier. Past a wall, the
// remainder goes on as a line.
double Landscape::rough_part(std::span<const double> values) {
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double weight = rough_edges_.kinks[i];
        const double moved = values[i] + multipliers_[i] / stiffness_;
        const double shrunk = std::copysign(std::max(std::abs(moved) - weight / stiffness_, 0.0), moved);
        nearest_[i] = std::clamp(shrunk, rough_edges_.lower[i], rough_edges_.upper[i]);
        const double gap = values[i] - nearest_[i];
        rough_slopes_[i] = multipliers_[i] + stiffness_ * gap;
        sum += weight * std::abs(nearest_[i]) + gap * (multipliers_[i] + stiffness_ * gap / 2);
        if (has_remainder_[i] == 0)
            continue;
        const double inside = std::clamp(values[i], rough_edges_.lower[i], rough_edges_.upper[i]);
        const double slope =
            rough_penalties_[i]->slope(inside) - (inside == 0 ? 0 : std::copysign(weight, inside));
        sum += rough_penalties_[i]->value(inside) - weight * std::abs(inside) + slope * (values[i] - inside);
        rough_slopes_[i] += slope;
    }
    return sum;
}

double Landscape::shared_part(std::span<const double> state, std::span<double> gradient) {
    if (takes_differences_ && !gradient.empty()) {
        Buffer moved(std::from_range, state);
        for (std::size_t i = 0; i < state.size(); ++i) {
            const double step = 1e-5 * (is_logarithmic(i) ? state[i] : std::max(std::abs(state[i]), 1.0));
            const double low =
                is_logarithmic(i) ? state[i] - step : std::max(state[i] - step, edges_.lower[i]);
            const double high =
                is_logarithmic(i) ? state[i] + step : std::min(state[i] + step, edges_.upper[i]);
            moved[i] = high;
            const double above = shared_part(moved, {});
            moved[i] = low;
            gradient[i] = (above - shared_part(moved, {})) / (high - low);
            moved[i] = state[i];
        }
        return shared_part(state, {});
    }
    evaluator_.run(state);
    const double value = rough_part(evaluator_.output(rough_output)) - evaluator_.output(prior_output)[0] -
                         easing_.power * evaluator_.output(likelihood_output)[0];
    const std::array weights{-1.0, -easing_.power};
    const std::array<Seed, 3> seeds{{{prior_output, std::span(weights).first(1)},
                                     {likelihood_output, std::span(weights).last(1)},
                                     {rough_output, rough_slopes_}}};
    if (!gradient.empty() && std::isfinite(value))
        evaluator_.pull_back(std::span(seeds).first(rough_slopes_.empty() ? 2 : 3), gradient);
    return value;
}

double Landscape::objective(std::span<const double> point, std::span<double> gradient) {
    state_.resize(point.size());
    for (std::size_t i = 0; i < point.size(); ++i)
        state_[i] = is_logarithmic(i) ? std::exp(point[i]) : point[i];
    double sum = shared_part(state_, gradient);
    for (std::size_t i = 0; i < point.size(); ++i) {
        if (const PenaltyRef& penalty = density_.penalties[i]) {
            sum += penalty->value(state_[i], softening_of(i));
            gradient[i] += penalty->slope(state_[i], softening_of(i));
        }
        gradient[i] *= is_logarithmic(i) ? state_[i] : 1;
    }
    return sum;
}

void Landscape::reweigh(const Foothold& foothold) {
    multipliers_ = foothold.multipliers;
    stiffness_ = foothold.stiffness;
    for (std::size_t i = 0; i < rough_penalties_.size(); ++i) {
        if (const PenaltyRef& penalty = rough_penalties_[i]) {
            const double at = has_remainder_[i] == 0 ? foothold.rough_values[i] : 0;
            rough_edges_.kinks[i] =
                at == 0 ? penalty->kink(easing_.softening) : std::abs(penalty->slope(at, easing_.softening));
        }
    }
}

// Returns how far the weights are from those that the new values call for.
double Landscape::update_multipliers(Foothold& foothold) {
    shared_part(foothold.state, {});
    foothold.violation = 0;
    for (std::size_t i = 0; i < nearest_.size(); ++i) {
        const double gap = evaluator_.output(rough_output)[i] - nearest_[i];
        foothold.multipliers[i] += stiffness_ * gap;
        foothold.violation = std::max(foothold.violation, std::abs(gap));
    }
    foothold.rough_values = nearest_;
    const Buffer before = rough_edges_.kinks;
    reweigh(foothold);
    double change = 0;
    for (std::size_t i = 0; i < before.size(); ++i)
        change = std::max(change, std::abs(rough_edges_.kinks[i] - before[i]) / (1 + before[i]));
    return change;
}

// The method of multipliers. The stiffness grows while the violation falls slowly.
void Landscape::descend(Foothold& foothold, Easing easing, double tolerance, Work& work) {
    constexpr double stiffest = 1e4;
    constexpr double settled_violation = 1e-5;
    easing_ = easing;
    foothold.multipliers.resize(nearest_.size());
    foothold.rough_values.resize(nearest_.size());
    reweigh(foothold);
    Buffer point = foothold.state;
    for (std::size_t i = 0; i < point.size(); ++i) {
        point[i] =
            std::clamp(is_logarithmic(i) ? std::log(point[i]) : point[i], edges_.lower[i], edges_.upper[i]);
        const PenaltyRef& penalty = density_.penalties[i];
        edges_.kinks[i] = penalty && !is_logarithmic(i) ? penalty->kink(easing.softening) : 0;
    }
    const Objective function = std::bind_front(&Landscape::objective, this);
    double error = nearest_.empty() ? 0 : 1;
    for (int round = 0, idle = 0; round < 300 && idle < 3; ++round) {
        const double wanted = std::max(tolerance, error / 10);
        foothold.rest = settle(point, function, edges_, wanted, work);
        for (std::size_t i = 0; i < point.size(); ++i)
            foothold.state[i] = is_logarithmic(i) ? std::exp(point[i]) : point[i];
        if (!std::isfinite(foothold.rest.value))
            return;
        const double before = error;
        const double change = update_multipliers(foothold);
        error = std::max(change, foothold.violation);
        if (nearest_.empty() || work.left <= 0 || (error <= tolerance && wanted <= tolerance))
            break;
        idle = error > before / 2 && (error < 1e-9 || stiffness_ == stiffest) ? idle + 1 : 0;
        if (foothold.violation > std::max(before / 3, 1e-9))
            stiffness_ = foothold.stiffness = std::min(3 * stiffness_, stiffest);
    }
    foothold.rest.is_settled = foothold.rest.is_settled && error <= std::max(tolerance, settled_violation);
    foothold.rest.residual = std::max(foothold.rest.residual, error);
    foothold.rest.value = value(foothold.state);
}

// Along an entry, the rest is near a parabola. Its sum with the penalty is scanned from the parabola's lowest
// point to 0, and the true function decides.
bool Landscape::hop(Foothold& foothold, Work& work) {
    constexpr int nodes = 32;
    Buffer& state = foothold.state;
    Buffer gradient(state.size());
    Buffer beside(state.size());
    shared_part(state, gradient);
    double height = value(state);
    bool has_hopped = false;
    for (std::size_t i = 0; i < state.size() && work.left > 0; ++i) {
        const PenaltyRef& penalty = density_.penalties[i];
        if (!penalty || penalty->is_convex() || is_logarithmic(i))
            continue;
        work.left -= 2 * gradient_cost_ + 50 * nodes;
        work.poll();
        const double at = state[i];
        state[i] += 1e-4 * std::max(std::abs(at), 1.0);
        shared_part(state, beside);
        const double curvature = (beside[i] - gradient[i]) / (state[i] - at);
        const double lowest = at - gradient[i] / curvature;
        const auto height_at = [&](double place) {
            return curvature * (place - lowest) * (place - lowest) / 2 + penalty->value(place);
        };
        state[i] = at;
        for (int node = 0; node <= nodes && curvature > 0; ++node) {
            const double place = std::clamp(lowest * node / nodes, edges_.lower[i], edges_.upper[i]);
            state[i] = height_at(place) < height_at(state[i]) - 1e-9 ? place : state[i];
        }
        if (const double there = state[i] == at ? height : value(state); there < height - 1e-9) {
            height = there;
            has_hopped = true;
            shared_part(state, gradient);
        } else {
            state[i] = at;
        }
    }
    return has_hopped;
}

} // namespace bip::studies
