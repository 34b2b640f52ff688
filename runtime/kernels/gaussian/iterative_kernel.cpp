// Draws of the latents by conjugate gradients, in turn with moves of θ that carry the latents along.
#include "runtime/kernels/costed.hpp"
#include "runtime/kernels/gaussian/system.hpp"
#include "runtime/kernels/jumps/line_slice.hpp"
#include "runtime/kernels/linear_facts.hpp"
#include "runtime/kernels/packing.hpp"
#include "runtime/operators/vector_math.hpp"

#include <fmt/core.h>

namespace bip::gaussian {
namespace {

struct Carried {
    double tolerance = 0.01;
    std::vector<double> hyper;
    std::vector<double> reference; // a θ near the posterior
    std::vector<double> windows;   // of each coordinate's slices
    std::vector<double> latents;

    static Carried of(const Chain& chain) {
        Unpacker packed(chain.carried);
        Carried carried{packed.number()};
        for (auto* list : {&carried.hyper, &carried.reference, &carried.windows, &carried.latents})
            list->assign_range(packed.list());
        return carried;
    }
    void save(Chain& chain) const {
        chain.carried.clear();
        Packer packer(chain.carried);
        packer.number(tolerance);
        for (const auto* list : {&hyper, &reference, &windows, &latents})
            packer.list(*list);
    }
};

// A stand-in for the likelihood in which the latents are independent. It has the true one's slope at the
// posterior mean under the reference θ, and so gives that mean there.
class Reference {
public:
    Reference(const Equations& equations, const Conditions& conditions) {
        const System system(equations, conditions);
        factor = system.by_factor(conditions);
        Buffer mean(system.scales.size());
        Buffer residual = system.pulled_back(system.data);
        system.solve(factor ? *factor : *system.by_diagonal(), 1e-3, most_solver_steps, mean, residual);
        for (std::size_t j = 0; j < mean.size(); ++j) {
            const double pull = mean[j] * (1 + system.strength(j)) / (system.precision * system.scales[j]);
            pulls_.push_back(std::isfinite(pull) ? pull : 0);
        }
    }

    double mean(const System& system, std::size_t latent) const {
        return system.precision * system.scales[latent] * pulls_[latent] / (1 + system.strength(latent));
    }

    OperatorRef factor; // null if the diagonal preconditions

private:
    Buffer pulls_;
};

class Walker {
public:
    Walker(const Equations& equations, const Reference& reference, Conditioner& conditioner, Lane& lane,
           bool tunes)
        : state(Carried::of(*lane.chain)), equations_(equations), reference_(reference),
          conditioner_(conditioner), lane_(lane), tunes_(tunes) {}

    Carried state;

    // Given z ~ N(Q ξ + Bᵀ b, Q), ξ is normal about Q⁻¹ z / 2. It is reflected in a rough solution, and a
    // Metropolis test makes that exact (Gilavert, Moussaoui and Idier). An exact solution gives an
    // independent draw.
    void draw_latents() {
        const System system(equations_, conditioner_.conditions(state.hyper));
        Random& random = lane_.random;
        Buffer proposal(state.latents.size()); // the solution, less ξ
        for (std::size_t j = 0; j < proposal.size(); ++j)
            proposal[j] = 2 * reference_.mean(system, j) - state.latents[j];
        Buffer rows(system.data.size());
        random.fill_normal(rows);
        add_scaled(rows, 1, system.data);
        add_scaled(rows, -1, system.image(proposal));
        Buffer residual(proposal.size());
        random.fill_normal(residual);
        add_scaled(residual, 1, system.pulled_back(rows));
        add_scaled(residual, -1, proposal);
        system.solve(reference_.factor ? *reference_.factor : *system.by_diagonal(), state.tolerance,
                     most_solver_steps, proposal, residual);
        const double gain = dot(residual, proposal) - dot(residual, state.latents);
        ++lane_.chain->proposals;
        if (gain > -random.exponential() || (tunes_ && std::isfinite(gain))) {
            state.latents.assign_range(proposal);
            ++lane_.chain->accepted;
        }
        if (tunes_) // settles where 19 in 20 are accepted
            state.tolerance *= std::abs(gain) < 0.08 ? 2 : 0.5;
    }

    // A slice step in each coordinate, while each latent keeps its place within the stand-in's posterior. If
    // the columns are nearly orthogonal, that is nearly a step on the marginal likelihood.
    void move_hyper() {
        const Conditions conditions = conditioner_.conditions(state.hyper);
        const System system(equations_, conditions);
        places_.resize(state.latents.size());
        for (std::size_t j = 0; j < places_.size(); ++j)
            places_[j] = (state.latents[j] - reference_.mean(system, j)) * std::sqrt(1 + system.strength(j));
        double height = log_density(state.hyper);
        for (std::size_t k = 0; k < state.hyper.size(); ++k) {
            const double least = height - lane_.random.exponential();
            slice_line(state.windows[k] / std::sqrt(lane_.random.uniform()), lane_.random,
                       [&](double offset) {
                           std::vector<double> trial = state.hyper;
                           trial[k] += offset;
                           const double there = log_density(trial);
                           if (!std::isfinite(there) || there < least)
                               return false;
                           height = there;
                           state.hyper = std::move(trial);
                           state.latents.assign_range(trial_latents_);
                           state.windows[k] += tunes_ ? 0.15 * (4 * std::abs(offset) - state.windows[k]) : 0;
                           return true;
                       });
        }
    }

private:
    // Of θ and the places.
    double log_density(std::span<const double> hyper) {
        const Conditions conditions = conditioner_.conditions(hyper);
        if (!std::isfinite(conditions.log_prior))
            return -HUGE_VAL;
        const System system(equations_, conditions);
        trial_latents_.resize(places_.size());
        double sum = conditions.log_prior;
#pragma omp simd reduction(+ : sum)
        for (std::size_t j = 0; j < places_.size(); ++j) {
            const double spread = 1 / std::sqrt(1 + system.strength(j));
            trial_latents_[j] = reference_.mean(system, j) + spread * places_[j];
            sum += std::log(spread);
        }
        sum += log_product(system.weights);
        Buffer misfit = system.image(trial_latents_);
        add_scaled(misfit, -1, system.data);
        return sum - (dot(trial_latents_, trial_latents_) + dot(misfit, misfit)) / 2;
    }

    const Equations& equations_;
    const Reference& reference_;
    Conditioner& conditioner_;
    Lane& lane_;
    bool tunes_;
    Buffer places_;
    Buffer trial_latents_;
};

class IterativeKernel final : public Kernel {
public:
    explicit IterativeKernel(Equations equations)
        : equations_(std::move(equations)), model_(*equations_.model.linear) {
        if (model_.hyper_count == 0)
            fixed_.emplace(equations_, model_.conditioner()->conditions({}));
    }

    // Each round moves the reference to where the chain then is.
    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        if (fixed_)
            return {total.value_or(12)};
        const std::size_t unit = total.value_or(80) / 20;
        return {unit, unit, 2 * unit, 2 * unit, 4 * unit, 4 * unit, total.value_or(80) - 14 * unit};
    }

    Chain start(Random& random) const override {
        Carried state{.hyper = rough_hyper(equations_, *model_.conditioner(), random),
                      .windows = std::vector(model_.hyper_count, 0.3),
                      .latents = std::vector<double>(model_.laws.size())};
        state.reference = state.hyper;
        Chain chain;
        state.save(chain);
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group)
            advance_one(lane, round);
    }

    std::string description() const override {
        const std::size_t others = model_.hyper_count;
        return fmt::format(
            "draws of {} normal latents by conjugate gradients{}, made exact by a Metropolis test{}",
            model_.laws.size(), equations_.sparse ? " on a sparse Cholesky factor" : "",
            others == 0
                ? ""
                : fmt::format("; slice steps on {} hyperparameter{}", others, others == 1 ? "" : "s"));
    }

private:
    void advance_one(Lane& lane, const Round& round) const {
        const auto conditioner = model_.conditioner();
        std::optional<Reference> own;
        if (!fixed_)
            own.emplace(equations_, conditioner->conditions(Carried::of(*lane.chain).reference));
        Walker walker(equations_, fixed_ ? *fixed_ : *own, *conditioner, lane, round.warm_up);
        for (std::size_t draw = 0; draw < round.draws; ++draw) {
            for (std::size_t i = 0; i < round.thinning; ++i) {
                walker.draw_latents();
                if (!fixed_)
                    walker.move_hyper();
            }
            if (!round.warm_up)
                conditioner->write_state(walker.state.hyper, walker.state.latents,
                                         lane.states.subspan(draw * model_.state_size, model_.state_size));
        }
        if (round.warm_up)
            walker.state.reference = walker.state.hyper;
        walker.state.save(*lane.chain);
        lane.chain->not_finite += conditioner->not_finite;
    }

    Equations equations_;
    const LinearModel& model_;
    std::optional<Reference> fixed_; // if there is no θ
};

} // namespace

KernelRef iterative_kernel(Equations equations, double iteration_cost) {
    return with_cost(std::make_shared<const IterativeKernel>(std::move(equations)), iteration_cost);
}

} // namespace bip::gaussian
