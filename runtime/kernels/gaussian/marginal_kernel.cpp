// A Markov chain on θ alone, under the marginal likelihood. Each kept θ gets an exact draw of the latents.
#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/hyper_moves.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip::gaussian {
namespace {

// One thread's posterior density of θ, and its draws given θ.
class Posterior {
public:
    Posterior(const LinearModel& model, const Solver& solver)
        : conditioner_(model.conditioner()), solver_(solver.copy()) {}

    double log_density(std::span<const double> hyper) {
        conditioned_at_.assign_range(hyper);
        const Conditions conditions = conditioner_->conditions(hyper);
        if (!std::isfinite(conditions.log_prior))
            return -HUGE_VAL;
        return conditions.log_prior + solver_->condition(*conditioner_, conditions);
    }

    LogDensity density() {
        return [this](std::span<const double> hyper) { return log_density(hyper); };
    }

    void order_draws(const std::vector<double>& hyper, std::size_t count, Random& random) {
        if (hyper != conditioned_at_)
            log_density(hyper);
        solver_->order_draws(count, random);
    }

    Conditioner& conditioner() { return *conditioner_; }
    Solver& solver() { return *solver_; }

private:
    std::unique_ptr<Conditioner> conditioner_;
    std::unique_ptr<Solver> solver_;
    std::vector<double> conditioned_at_;
};

// A chain carries θ, its log density, and its moves.
class MarginalKernel final : public Kernel {
public:
    MarginalKernel(LinearModelRef model, std::unique_ptr<Solver> solver)
        : model_(std::move(model)), solver_(std::move(solver)), dimension_(model_->hyper_count) {
        const auto latents = static_cast<double>(model_->laws.size());
        const auto data = static_cast<double>(model_->data.size());
        // Both include the work outside the solver: evaluating the model, and storing and summarising a draw.
        evaluation_cost_ = solver_->cost().evaluation + 2 * plain_operation * (latents + data) + 2e4;
        draw_cost_ = solver_->cost().draw + 10 * special_operation * latents + 2e4;
    }

    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        if (dimension_ == 0 || total == 0UZ)
            return {};
        const std::size_t moves = total.value_or((is_cheap() ? 60 : 20) * (dimension_ + 2)) - 1;
        return {1, moves / 3, moves - moves / 3}; // the first is the search for modes
    }

    Chain start(Random& random) const override {
        Chain chain;
        if (dimension_ > 0) {
            Posterior posterior(*model_, *solver_);
            const HyperPoint point =
                draw_possible_hyper(posterior.conditioner(), dimension_, posterior.density(), random);
            chain.carried.resize(dimension_ + 1 + HyperMoves::saved_size(dimension_));
            save(point, HyperMoves(point.hyper), chain);
        }
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group) {
            Posterior posterior(*model_, *solver_);
            if (dimension_ > 0)
                advance_hyper(posterior, lane, round);
            else
                write_states(posterior, lane, round.draws, [&](const Matrix& hypers) {
                    posterior.solver().order_draws(hypers.rows, lane.random);
                });
            lane.chain->not_finite += posterior.conditioner().not_finite;
        }
    }

    void pool(std::span<Chain> chains, const Round&) const override {
        if (dimension_ > 0)
            HyperMoves::pool(chains, dimension_, dimension_ + 1);
    }

    std::string description() const override {
        std::string draws = fmt::format("exact draws of {} normal latents, by {}", model_->laws.size(),
                                        solver_->description());
        if (dimension_ == 0)
            return draws;
        const std::string moves = fmt::format("Metropolis and slice steps on {} hyperparameter{}", dimension_,
                                              dimension_ == 1 ? "" : "s");
        return model_->laws.empty() ? moves
                                    : fmt::format("{}; {}, with the latents integrated out", draws, moves);
    }

private:
    bool is_cheap() const { return evaluation_cost_ < 1e6; }

    void save(const HyperPoint& point, const HyperMoves& moves, Chain& chain) const {
        *std::ranges::copy(point.hyper, chain.carried.begin()).out = point.log_density;
        moves.save(std::span(chain.carried).subspan(dimension_ + 1));
    }

    void advance_hyper(Posterior& posterior, Lane& lane, const Round& round) const {
        const std::span<const double> carried = lane.chain->carried;
        HyperPoint point{{std::from_range, carried.first(dimension_)}, carried[dimension_]};
        HyperMoves moves(dimension_, carried.subspan(dimension_ + 1));
        const LogDensity density = posterior.density();

        if (round.warm_up) {
            if (round.number == 0)
                moves.search_widely(point, density, posterior.conditioner(), is_cheap() ? 4 : 1, lane.random);
            for (std::size_t i = 0; i < round.draws; ++i) {
                moves.move(point, density, lane.random);
                moves.observe(point.hyper);
            }
        } else {
            const std::size_t steps = round.thinning * moves.moves_per_draw(draw_cost_ / evaluation_cost_);
            write_states(posterior, lane, round.draws, [&](Matrix& hypers) {
                for (std::size_t i = 0; i < hypers.rows; ++i) {
                    for (std::size_t step = 0; step < steps; ++step)
                        moves.move(point, density, lane.random);
                    std::ranges::copy(point.hyper, hypers.row(i).begin());
                    posterior.order_draws(point.hyper, 1, lane.random);
                }
            });
            moves.count_jumps(*lane.chain);
        }
        save(point, moves, *lane.chain);
    }

    // `order_batch` fills each row of its argument with a θ, and orders a draw at each.
    void write_states(Posterior& posterior, Lane& lane, std::size_t count,
                      const std::function<void(Matrix&)>& order_batch) const {
        const std::size_t size = model_->state_size;
        // Draws in a batch share their matrix products. Small models gain more from staying in the cache.
        const std::size_t longest = solver_->cost().draw < 1e5 ? 16 : 64;
        const std::size_t batch_size = std::clamp((1UZ << 19U) / (model_->laws.size() + 1), 1UZ, longest);
        Matrix latents;
        for (std::size_t first = 0; first < count; first += batch_size) {
            Matrix hypers(std::min(batch_size, count - first), dimension_);
            if (latents.rows != hypers.rows)
                latents = Matrix(hypers.rows, model_->laws.size());
            order_batch(hypers);
            posterior.solver().collect_draws(latents, lane.random);
            for (std::size_t i = 0; i < hypers.rows; ++i) {
                centre(latents.row(i), *model_);
                posterior.conditioner().write_state(hypers.row(i), latents.row(i),
                                                    lane.states.subspan((first + i) * size, size));
            }
        }
    }

    LinearModelRef model_;
    std::unique_ptr<const Solver> solver_; // already conditioned, if there is no θ
    std::size_t dimension_;
    double evaluation_cost_ = 0;
    double draw_cost_ = 0;
};

} // namespace

KernelOrReason marginal_kernel(const LinearModelRef& model, std::unique_ptr<Solver> solver) {
    if (model->hyper_count == 0) {
        const auto conditioner = model->conditioner();
        const Conditions conditions = conditioner->conditions({});
        if (!std::isfinite(conditions.log_prior))
            return std::unexpected("the model is undefined");
        if (!std::isfinite(solver->condition(*conditioner, conditions)))
            return std::unexpected(
                "the noise is too small beside the prior or the data for double precision");
    }
    return std::make_shared<const MarginalKernel>(model, std::move(solver));
}

} // namespace bip::gaussian
