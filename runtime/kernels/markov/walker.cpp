#include "runtime/kernels/markov/walker.hpp"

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

Chain Walker::start(const Path& path, Random& random) {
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
    // That fit follows every burst. A smoother start takes bursts for outliers, so if both readings are
    // modes, the chains disagree and R-hat says so.
    if (random.uniform() < 0.5)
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
