// A chain of whole populations. Each is run afresh on a fixed ladder, and replaces the present one with the
// probability that is the ratio of their evidences (Andrieu, Doucet and Holenstein, 2010). So a particle of
// the present population is a draw from the posterior, however small the populations are.
#include "runtime/kernels/general/sweep_kernel.hpp"
#include "runtime/kernels/tempered/annealer.hpp"
#include "runtime/kernels/tempered/tempered.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

namespace bip {
namespace tempered {
namespace {

// Draws of one population are alike where its weights of the modes are off. They are few, and each picks one
// of many particles at random, so their autocorrelation is short and falling, and the ESS takes all of it in.
constexpr std::size_t draws_of_a_population = 4;
constexpr std::size_t kept_particles = 32;
constexpr double target_variance = 0.3; // of a population's log evidence; 70% are then accepted

// Sums over populations, as logarithms, of the two integrals' estimates and of their products.
struct EvidenceSums {
    enum Term : std::size_t { count, prior, posterior, prior_squared, mixed, posterior_squared };
    std::vector<double> logs = std::vector(6, -HUGE_VAL);

    void merge(std::span<const double> other) {
        for (std::size_t i = 0; i < logs.size(); ++i)
            logs[i] = log_sum(std::array{logs[i], other[i]});
    }
    void add(const LogIntegrals& found) {
        merge(std::array{0.0, found.prior, found.posterior, 2 * found.prior, found.prior + found.posterior,
                         2 * found.posterior});
    }
    // The error of the ratio of two means, to first order. It is NaN after one population.
    KernelEstimate estimate() const {
        const double spread = std::exp(logs[posterior_squared] - 2 * logs[posterior]) -
                              2 * std::exp(logs[mixed] - logs[prior] - logs[posterior]) +
                              std::exp(logs[prior_squared] - 2 * logs[prior]);
        return {"log_evidence", logs[posterior] - logs[prior],
                std::sqrt(std::max(spread, 0.0) / -std::expm1(-logs[count]))};
    }
};

struct Carried {
    Summits modes; // after the first round, all that the chain found; then those that matter
    Ladder ladder;
    std::vector<double> particles; // of the present population
    double log_evidence = -HUGE_VAL;
    std::size_t age = 0;        // iterations, since a population was last proposed
    std::vector<double> trials; // the log evidences of this round of warm-up
    EvidenceSums sums;

    static Carried of(const Chain& chain) {
        Unpacker packed(chain.carried);
        const auto list = [&] { return std::vector<double>(std::from_range, packed.list()); };
        return {unpack_summits(packed.list()),
                Ladder::unpack(packed),
                list(),
                packed.number(),
                packed.count(),
                list(),
                {list()}};
    }

    void save(Chain& chain) const {
        chain.carried.clear();
        Packer packer(chain.carried);
        std::vector<double> packed_modes;
        pack(modes, Packer(packed_modes));
        packer.list(packed_modes);
        ladder.pack(packer);
        packer.list(particles);
        packer.number(log_evidence);
        packer.count(age);
        packer.list(trials);
        packer.list(sums.logs);
    }
};

// The prior's ties in the place of a likelihood. Guards are left to the next leg: what they cut off is lost
// evidence, and no part of the prior's constant.
PosteriorRef ties_of(const Posterior& posterior) {
    DiscreteModel model = *posterior.model;
    model.observations.clear();
    model.guards.clear();
    Posterior ties = *posterior_of(std::make_shared<const DiscreteModel>(std::move(model)));
    std::swap(ties.log_weight, ties.log_likelihood);
    return std::make_shared<const Posterior>(std::move(ties));
}

// The variance of the log evidences. Populations that mostly miss a mode agree with each other, but fall
// short of the larger one that made the ladder, so that counts too.
double variance_of(std::span<const double> trials, double expected) {
    const auto count = static_cast<double>(trials.size());
    const double mean = std::reduce(trials.begin(), trials.end()) / count;
    if (!std::isfinite(mean))
        return HUGE_VAL;
    const double squares = std::transform_reduce(trials.begin(), trials.end(), 0.0, std::plus{},
                                                 [&](double trial) { return std::pow(trial - mean, 2); });
    return std::max(squares / (count - 1), 2 * (expected - mean - 0.8));
}

class SmcKernel final : public Kernel {
public:
    SmcKernel(const PosteriorRef& posterior, const MoveMaker& move_for, bool is_smooth)
        : size_(posterior->size()), terrain_(posterior, is_smooth), writer_(*posterior) {
        if (!posterior->is_normalised) {
            const PosteriorRef ties = ties_of(*posterior);
            legs_.emplace_back(ties, move_for(ties));
        }
        legs_.emplace_back(posterior, move_for(posterior));
    }

    // The first round looks for modes, the second makes the ladder, and the others size the populations.
    std::vector<std::size_t> warm_up_rounds(std::optional<std::size_t> total) const override {
        const std::size_t rest = std::max(total.value_or(2 + 12 * draws_of_a_population), 2UZ) - 2;
        std::vector<std::size_t> rounds{1, 1, rest / 2, rest - rest / 2};
        std::erase(rounds, 0);
        return rounds;
    }

    Chain start(Random&) const override {
        Chain chain;
        Carried{}.save(chain);
        return chain;
    }

    void advance(std::span<Lane> group, const Round& round) const override {
        for (Lane& lane : group) {
            Chain warming;
            Carried carried = Carried::of(*lane.chain);
            const Landmarks landmarks(*legs_.back().posterior, terrain_, carried.modes);
            Annealer annealer(legs_, landmarks, lane.random, warming);
            if (round.warm_up && round.number == 0)
                carried.modes = search(lane.random);
            else if (round.warm_up && round.number == 1)
                make_ladder(annealer, carried);
            else
                sample(annealer, carried, lane, round);
            lane.chain->not_finite += warming.not_finite;
            carried.save(*lane.chain);
        }
    }

    void pool(std::span<Chain> chains, const Round& finished) const override {
        std::vector<Carried> all(chains.size());
        std::ranges::transform(chains, all.begin(), Carried::of);
        if (finished.number == 0)
            share_modes(all);
        else if (finished.number == 1)
            share_ladder(all);
        else
            resize_populations(all);
        for (std::size_t i = 0; i < chains.size(); ++i)
            all[i].save(chains[i]);
    }

    std::vector<KernelEstimate> estimates(std::span<const Chain> chains) const override {
        if (legs_.back().posterior->model->observations.empty())
            return {};
        EvidenceSums sums;
        for (const Chain& chain : chains)
            sums.merge(Carried::of(chain).sums.logs);
        return {sums.estimate()};
    }

    std::string description() const override {
        return "populations tempered from the prior, each accepted or rejected whole, and moved by " +
               legs_.back().move->description();
    }

private:
    // A cheap model gets many more than its evidence needs, so that they find modes that are hard to find.
    std::size_t first_ancestors() const {
        return std::clamp(static_cast<std::size_t>(4e5 / terrain_.cost()), 48UZ, 256UZ);
    }
    std::size_t within_limits(double ancestors) const {
        const auto fewest = static_cast<double>(std::max(first_ancestors() / 8, 12UZ));
        const double most = std::clamp(0x1p20 / static_cast<double>(size_), 64.0, 4096.0);
        return static_cast<std::size_t>(std::clamp(ancestors, fewest, most));
    }

    Summits search(Random& random) const {
        Terrain terrain = terrain_;
        Buffer position(size_);
        for (int attempt = 0; attempt < 1000 && terrain.effort(); ++attempt) {
            random.fill_normal(position);
            if (std::isfinite(terrain.height(position).at(1)))
                return terrain.survey_from(position, random);
        }
        return {};
    }

    void share_modes(std::span<Carried> all) const {
        Summits found;
        for (const Carried& each : all)
            found.append_range(each.modes);
        Terrain terrain = terrain_;
        const ModeMap map = merge_surveys(terrain.landscape(), std::move(found));
        for (Carried& each : all)
            each.modes = map.maxima > 1 && !map.is_crowded ? map.modes : Summits{};
    }

    void make_ladder(Annealer& annealer, Carried& carried) const {
        const auto most_draws = static_cast<std::size_t>(std::clamp(4e9 / terrain_.cost(), 2e3, 4e6));
        carried.ladder = annealer.make_ladder(first_ancestors(), most_draws);
        if (carried.ladder.stages.empty()) {
            carried.ladder.log_evidence = -HUGE_VAL;
            return;
        }
        carried.particles.resize(kept_particles * size_);
        annealer.pick(carried.particles);
    }

    // The ladder that found most evidence has missed the least. Each stage adds about 0.4/ancestors to the
    // variance.
    void share_ladder(std::span<Carried> all) const {
        Carried best =
            std::ranges::max(all, {}, [](const Carried& each) { return each.ladder.log_evidence; });
        if (best.ladder.stages.empty())
            throw std::runtime_error("no draw from the prior gives the data a positive, finite density, so "
                                     "tempering cannot start; try another sampler");
        best.ladder.ancestors =
            within_limits(0.4 * static_cast<double>(best.ladder.stages.size()) / target_variance);
        std::ranges::fill(all, best);
    }

    // A lucky estimate from small populations would hold a chain for long, so each goes on from the mean.
    void resize_populations(std::span<Carried> all) const {
        std::vector<double> trials;
        for (const Carried& each : all)
            trials.append_range(each.trials);
        const Ladder& ladder = all.front().ladder;
        const double variance =
            trials.size() < 4 ? target_variance : variance_of(trials, ladder.log_evidence);
        const std::size_t ancestors = within_limits(static_cast<double>(ladder.ancestors) *
                                                    std::clamp(variance / target_variance, 0.7, 6.0));
        for (Carried& each : all) {
            each.ladder.ancestors = ancestors;
            each.log_evidence =
                std::min(each.log_evidence, log_sum(trials) - std::log(static_cast<double>(trials.size())));
            each.trials.clear();
            each.age = 0;
        }
    }

    static void propose(Annealer& annealer, Carried& carried, Lane& lane, bool warm_up) {
        const LogIntegrals found = annealer.run();
        if (warm_up)
            carried.trials.push_back(found.posterior);
        else
            carried.sums.add(found);
        ++lane.chain->proposals;
        if (found.posterior - carried.log_evidence > -lane.random.exponential()) {
            ++lane.chain->accepted;
            carried.log_evidence = found.posterior;
            annealer.pick(carried.particles);
        }
    }

    void sample(Annealer& annealer, Carried& carried, Lane& lane, const Round& round) const {
        annealer.follow(carried.ladder);
        for (std::size_t draw = 0; draw < round.draws; ++draw) {
            for (std::size_t i = 0; i < round.thinning; ++i) {
                if (carried.age == 0)
                    propose(annealer, carried, lane, round.warm_up);
                carried.age = (carried.age + 1) % draws_of_a_population;
            }
            if (!round.warm_up)
                annealer.refresh(
                    std::span(carried.particles).subspan(lane.random.below(kept_particles) * size_, size_),
                    lane.states.subspan(draw * size_, size_));
        }
        StateWriter write_states = writer_;
        write_states(lane.states);
    }

    std::vector<Leg> legs_;
    std::size_t size_;
    Terrain terrain_;
    StateWriter writer_;
};

} // namespace
} // namespace tempered

KernelRef smc_kernel(const PosteriorRef& posterior, const MoveMaker& move_for, bool is_smooth) {
    return std::make_shared<tempered::SmcKernel>(posterior, move_for, is_smooth);
}

} // namespace bip
