// A Markov chain on θ alone, under the marginal likelihood. Each kept θ gets an exact draw of the latents.
#include "runtime/kernels/exploring.hpp"
#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/hyper_moves.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace bip::gaussian {
namespace {

// One thread's posterior density of θ, and its draws given θ.
class Posterior {
public:
    Posterior(const LinearModel& model, const Solver& solver)
        : conditioner_(model.conditioner()), solver_(solver.copy()) {}

    double log_density(std::span<const double> hyper, double prior_power = 1) {
        conditioned_at_.assign_range(hyper);
        const Conditions conditions = conditioner_->conditions(hyper);
        if (!std::isfinite(conditions.log_prior))
            return -HUGE_VAL;
        return prior_power * conditions.log_prior + solver_->condition(*conditioner_, conditions);
    }

    LogDensity density() {
        return [this](std::span<const double> hyper) { return log_density(hyper); };
    }

    Landscape landscape() {
        return {.log_density = std::bind_front(&Posterior::log_density, this),
                .draw_from_prior = std::bind_front(&Conditioner::draw_from_prior, conditioner_.get())};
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

// A chain carries θ, its log density, a `Modes`, and its moves. Between the first round and its pooling, the
// summits that it found are in place of the moves.
class MarginalKernel final : public ExploringKernel {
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
            save(point, HyperMoves(point.hyper), chain);
        }
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group) {
            Posterior posterior(*model_, *solver_);
            if (dimension_ > 0 && round.warm_up && round.number == 0)
                search(posterior, lane);
            else if (dimension_ > 0)
                advance_hyper(posterior, lane, round);
            else
                write_states(posterior, lane, round.draws, [&](const Matrix& hypers) {
                    posterior.solver().order_draws(hypers.rows, lane.random);
                });
            lane.chain->not_finite += posterior.conditioner().not_finite;
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        if (dimension_ > 0 && finished.number == 0)
            share_modes(chains);
        else if (dimension_ > 0)
            HyperMoves::pool(chains, dimension_, moves_place());
    }

    // Tempering moves the latents too, so it is worth its cost only if they are few.
    bool needs_tempering(const Chain& chain) const override {
        if (dimension_ == 0 || !is_cheap() || model_->laws.size() > 100)
            return false;
        const auto modes = static_cast<Modes>(chain.carried[dimension_ + 1]);
        return modes == Modes::too_many || (modes == Modes::several && moves_of(chain).acceptance() < 0.02);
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
    enum class Modes { one, several, too_many };

    bool is_cheap() const { return evaluation_cost_ < 1e6; }
    std::size_t moves_place() const { return dimension_ + 2; }

    HyperPoint point_of(const Chain& chain) const {
        return {{std::from_range, std::span(chain.carried).first(dimension_)}, chain.carried[dimension_]};
    }
    HyperMoves moves_of(const Chain& chain) const {
        return {dimension_, std::span(chain.carried).subspan(moves_place())};
    }

    void save(const HyperPoint& point, const HyperMoves& moves, Chain& chain) const {
        chain.carried.resize(moves_place() + moves.saved_size());
        *std::ranges::copy(point.hyper, chain.carried.begin()).out = point.log_density;
        moves.save(std::span(chain.carried).subspan(moves_place()));
    }

    // Scales alone seldom make several modes.
    void search(Posterior& posterior, Lane& lane) const {
        const std::size_t thorough =
            model_->offsets_vary || model_->matrix_varies || model_->laws.size() <= 16 ? 4 : 1;
        const SurveyEffort effort{.least_climbs =
                                      thorough * (is_cheap() && dimension_ <= few_dimensions ? 5 : 1),
                                  .most_evaluations = static_cast<std::size_t>(3e9 / evaluation_cost_)};
        const Summits summits = survey(posterior.landscape(), point_of(*lane.chain), effort, lane.random);
        lane.chain->carried.resize(moves_place());
        pack(summits, Packer(lane.chain->carried));
    }

    // The chains go on from different modes, so R-hat shows it if they do not cross.
    void share_modes(std::span<Chain> chains) const {
        Summits all;
        for (const Chain& chain : chains)
            all.append_range(unpack_summits(std::span(chain.carried).subspan(moves_place())));
        Posterior posterior(*model_, *solver_);
        const ModeMap map = merge_surveys(posterior.landscape(), std::move(all));
        const Modes known = map.heavy > 1 ? Modes::several : Modes::one;
        const HyperMoves moves(map.modes);
        for (std::size_t i = 0; i < chains.size(); ++i) {
            save(map.modes[i % map.heavy].top, moves, chains[i]);
            chains[i].carried[dimension_ + 1] = std::to_underlying(map.is_crowded ? Modes::too_many : known);
        }
    }

    void advance_hyper(Posterior& posterior, Lane& lane, const Round& round) const {
        HyperPoint point = point_of(*lane.chain);
        HyperMoves moves = moves_of(*lane.chain);
        const LogDensity density = posterior.density();

        if (round.warm_up) {
            for (std::size_t i = 0; i < round.draws; ++i) {
                moves.move(point, density, lane.random);
                moves.observe(point.hyper);
            }
        } else {
            const bool crosses = moves.fits_closely();
            const std::size_t steps =
                round.thinning * (crosses ? 1 : moves.moves_per_draw(draw_cost_ / evaluation_cost_));
            write_states(posterior, lane, round.draws, [&](Matrix& hypers) {
                for (std::size_t i = 0; i < hypers.rows; ++i) {
                    for (std::size_t step = 0; step < steps; ++step)
                        crosses ? moves.cross(point, density, lane.random)
                                : moves.move(point, density, lane.random);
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
