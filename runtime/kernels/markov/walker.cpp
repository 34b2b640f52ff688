#include "runtime/kernels/markov/walker.hpp"

#include "runtime/kernels/markov/grid_filter.hpp"

#include <cmath>
#include <utility>

namespace bip::markov {
namespace {

constexpr double smoothing = 1e3;

} // namespace

CarriedLayout::CarriedLayout(const Path& path)
    : steps(path.model->hyper_count), moves_given_positions(steps + path.size()),
      moves_given_variances(moves_given_positions + HyperMoves::saved_size(steps)),
      aim(moves_given_variances + HyperMoves::saved_size(steps)), size(aim + Aim::saved_size(path)) {}

// Given θ, the sweep passes between the readings. They are apart only if each has its own scale of the steps.
Chain Walker::start(const Path& path, Random& random) {
    const auto is_fixed = [](int group) { return group == LinearModel::fixed; };
    if (path.noise_laws.all_normal() || std::ranges::all_of(path.model->scale_groups, is_fixed) ||
        !path.model->start.empty())
        return start_in(path, random.uniform() < 0.5, random);

    std::array chains{start_in(path, false, random), start_in(path, true, random)};
    Walker jumps(path, chains[0], random);
    Walker outliers(path, chains[1], random);
    jumps.settle();
    outliers.settle();
    if (jumps.is_far_from(outliers)) {
        const auto cells = static_cast<std::size_t>(
            std::clamp(std::sqrt(1e9 / static_cast<double>(path.size())), 32.0, 400.0));
        const auto log_odds = [&](std::size_t count) {
            return outliers.log_posterior_on_grid(count) - jumps.log_posterior_on_grid(count);
        };
        // θ is one draw from each mode, whose widths differ; and a coarser grid shows the grid's error.
        const double odds = log_odds(cells);
        const double doubt =
            6 + static_cast<double>(path.model->hyper_count) + std::abs(odds - log_odds(cells / 2));
        if (std::abs(odds) > doubt)
            return chains.at(odds > 0 ? 1 : 0);
        chains[0].carried.append_range(chains[1].carried);
    }
    return chains[0];
}

void Walker::settle() {
    for (int search_round = 0; search_round < 2; ++search_round) {
        search();
        for (int iteration = 0; iteration < 6; ++iteration)
            advance();
    }
    save();
}

bool Walker::is_far_from(const Walker& other) {
    const LogDensity density = densities_.given_positions(point_.hyper, steps_);
    return !(density(other.point_.hyper) > density(point_.hyper) - 20);
}

double Walker::log_posterior_on_grid(std::size_t cells) {
    const Terms& terms = densities_.terms(point_.hyper);
    return densities_.conditioner().conditions(point_.hyper).log_prior +
           log_likelihood_on_grid(path_, terms, path_.positions(terms, steps_), cells);
}

// At a fit of the model in which every variance is 1, which follows every burst, or at a smoother path.
Chain Walker::start_in(const Path& path, bool bursts_are_outliers, Random& random) {
    HyperDensities densities(path);
    Variances variances = path.unit_variances();
    const LogDensity density = densities.given_variances(variances);
    HyperPoint point = draw_possible_hyper(densities.conditioner(), path.model->hyper_count, density, random);
    HyperMoves moves(point.hyper);
    moves.search_widely(point, density, densities.conditioner(), 2, random);

    const CarriedLayout layout(path);
    Chain chain{point.hyper};
    chain.carried.resize(layout.size);
    const std::span carried(chain.carried);
    if (bursts_are_outliers)
        std::ranges::fill(variances.data, smoothing);
    density(point.hyper);
    densities.draw_steps(point.hyper, variances, carried.subspan(layout.steps, path.size()), random);
    for (std::size_t step = 0; step < path.size() && !path.model->start.empty(); ++step)
        if (const double given = path.model->start[path.latents[step]]; !std::isnan(given))
            carried[layout.steps + step] = given;
    moves.save(carried.subspan(layout.moves_given_positions));
    moves.save(carried.subspan(layout.moves_given_variances));
    Aim(path, carried.subspan(layout.aim)).reset();
    return chain;
}

Walker::Walker(const Path& path, Chain& chain, Random& random)
    : path_(path), chain_(chain), random_(random), layout_(path), densities_(path),
      point_{{std::from_range, std::span(chain.carried).first(path.model->hyper_count)}},
      steps_(std::span(chain.carried).subspan(layout_.steps, path.size())),
      moves_given_positions_(point_.hyper.size(),
                             std::span(chain.carried).subspan(layout_.moves_given_positions)),
      moves_given_variances_(point_.hyper.size(),
                             std::span(chain.carried).subspan(layout_.moves_given_variances)),
      aim_(path, std::span(chain.carried).subspan(layout_.aim)), runs_(aimed_runs(path, aim_.tension())) {}

void Walker::save() {
    chain_.not_finite += std::exchange(densities_.conditioner().not_finite, 0);
    const std::span carried(chain_.carried);
    std::ranges::copy(point_.hyper, carried.begin());
    moves_given_positions_.save(carried.subspan(layout_.moves_given_positions));
    moves_given_variances_.save(carried.subspan(layout_.moves_given_variances));
}

// Whatever a stage integrates out is drawn afresh before a later stage conditions on it.
void Walker::iterate(const HyperUpdate& update_hyper) {
    const auto update = [&](HyperMoves& moves, const LogDensity& density) {
        point_.log_density = density(point_.hyper);
        if (std::isfinite(point_.log_density))
            update_hyper(moves, density);
    };
    if (!point_.hyper.empty()) {
        update(moves_given_positions_, densities_.given_positions(point_.hyper, steps_));
        densities_.rescale_steps(point_.hyper, steps_);
    }

    CollapsedPath collapsed(path_, densities_.terms(point_.hyper), steps_, random_);
    Sweep(collapsed, runs_, aim_.effort(), random_).run(chain_);
    const Variances variances = std::move(collapsed).release();

    if (!point_.hyper.empty())
        update(moves_given_variances_, densities_.given_variances(variances));
    densities_.draw_steps(point_.hyper, variances, steps_, random_);
}

void Walker::advance() {
    for (std::size_t iteration = 0; iteration < aim_.iterations(); ++iteration)
        iterate([&](HyperMoves& moves, const LogDensity& density) {
            for (std::size_t move = 0; move < point_.hyper.size(); ++move)
                moves.move(point_, density, random_);
        });
}

void Walker::write_state(std::span<double> state) {
    std::vector<double> latents(path_.size());
    path_.to_model_order(steps_, latents);
    densities_.conditioner().write_state(point_.hyper, latents, state);
}

void Walker::search() {
    iterate([&](HyperMoves& moves, const LogDensity& density) {
        moves = HyperMoves(point_.hyper);
        moves.search(point_, density);
    });
}

std::vector<double> Walker::snapshot() {
    std::vector<double> result = path_.positions(densities_.terms(point_.hyper), steps_);
    result.append_range(point_.hyper);
    return result;
}

void Walker::learn(std::size_t draws) {
    std::vector<double> before = snapshot();
    for (std::size_t draw = 0; draw < draws; ++draw) {
        advance();
        moves_given_positions_.observe(point_.hyper);
        moves_given_variances_.observe(point_.hyper);
        std::vector<double> after = snapshot();
        aim_.record(densities_.terms(point_.hyper), before, after);
        before = std::move(after);
    }
}

} // namespace bip::markov
