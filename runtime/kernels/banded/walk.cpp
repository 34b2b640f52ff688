#include "runtime/kernels/banded/walk.hpp"

#include "runtime/kernels/antithetic.hpp"
#include "runtime/kernels/banded/sweep.hpp"
#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/operators/not_finite.hpp"

#include <numeric>
#include <stdexcept>

namespace bip::banded {
namespace {

// One chain. The last accepted point is in `carried`.
struct Member {
    Member(const Problem& problem, Lane& own)
        : lane(&own), carried(problem, *own.chain), conditioner(problem.model->conditioner()),
          hyper_moves(carried.hyper.size(), carried.hyper_moves), latents(problem.model->laws.size()) {}

    Lane* lane;
    Carried carried;
    std::unique_ptr<Conditioner> conditioner;
    HyperMoves hyper_moves;
    std::vector<double> latents;
    collapsed::Weight weight;

    // The point that the moves work on.
    std::vector<double> hyper;
    double mean_scale = 0;
    std::vector<double> normals = std::vector(std::from_range, carried.normals);
    std::vector<double> proposed = latents;
};

class Walk {
public:
    Walk(const Problem& problem, std::span<Lane> group, const Round& round)
        : problem_(problem), round_(round), common_(round.number), rungs_(problem.steps.size()),
          setting_{.level = everywhere(1), .scales = Quads(rungs_.size()), .variances = Quads(rungs_.size())},
          forwards_(problem, static_cast<std::size_t>(*Carried(problem, *group[0].chain).width), false),
          backwards_(problem, forwards_.width(), true), normals_(problem.nodes()), nodes_(problem.nodes()),
          latents_(rungs_.size()) {
        randoms_.fill(&spare_);
        for (Lane& lane : group) {
            randoms_[members_.size()] = &lane.random;
            members_.emplace_back(problem, lane);
            restore(members_.size() - 1);
        }
        effort_.passes = members_.front().carried.passes;
        conclude(true);
    }

    // The first round leaves the prior for the posterior's bulk, and accepts all that is proposed.
    void settle() {
        if (problem_.is_noise_known())
            cool();
        move_hyper(
            [](Member&, HyperPoint& point, const LogDensity& density) { climb_to_mode(point, density); });
        conclude(true);
        for (std::size_t done = 0; done < round_.draws; ++done)
            iterate(true);
        move_hyper([](Member& member, HyperPoint& point, const LogDensity& density) {
            member.hyper_moves.search(point, density);
        });
        conclude(true);
    }

    void warm_up() {
        Quads sums(problem_.full_width());
        Quads squares(sums.size());
        effort_.leverages = effort_.squared_leverages = Quads(rungs_.size());
        for (std::size_t done = 0; done < round_.draws; ++done) {
            iterate(false);
            const Quads losses = narrowing_losses(problem_, nodes_, 1);
            for (std::size_t k = 0; k < sums.size(); ++k) {
                const Quad loss = setting_.level * losses[k];
                sums[k] += loss / static_cast<double>(round_.draws);
                squares[k] += loss * loss / static_cast<double>(round_.draws);
            }
            for (Member& member : members_)
                member.hyper_moves.observe(member.carried.hyper);
        }
        const auto sweeps = static_cast<double>(2 * round_.draws);
        for (std::size_t lane = 0; lane < members_.size(); ++lane) {
            const Carried& carried = members_[lane].carried;
            for (std::size_t k = 0; k < sums.size(); ++k)
                carried.scatters[k + 1] = squares[k][lane] - sums[k][lane] * sums[k][lane];
            for (std::size_t t = 0; t < rungs_.size(); ++t) {
                carried.leverages[t] = effort_.leverages[t][lane] / sweeps;
                carried.squared_leverages[t] = effort_.squared_leverages[t][lane] / sweeps;
            }
        }
    }

    void sample() {
        const std::size_t size = problem_.model->state_size;
        for (std::size_t draw = 0; draw < round_.draws; ++draw) {
            for (std::size_t step = 0; step < round_.thinning; ++step)
                iterate(false);
            for (Member& member : members_) {
                member.proposed = member.latents;
                if (problem_.is_tied)
                    member.proposed[problem_.steps.back().latent] = closing_latent(member.latents);
                member.conditioner->write_state(member.carried.hyper, member.proposed,
                                                member.lane->states.subspan(draw * size, size));
            }
        }
        // θ is kept from losing digits, which is harmless only while no chain comes near that.
        for (std::size_t lane = 0; lane < members_.size(); ++lane)
            if (!problem_.keeps_digits(10 * setting_.level[lane]))
                throw std::runtime_error(
                    "the noise is too small for the banded sampler; try --sampler collapsed");
    }

    void save() {
        for (Member& member : members_) {
            member.hyper_moves.save(member.carried.hyper_moves);
            member.lane->chain->not_finite += member.conditioner->not_finite;
        }
    }

private:
    // The noise starts as large as the data, so that their strongest features are explained first.
    void cool() {
        constexpr std::size_t sweeps = 12;
        const Quad level = setting_.level;
        const double heat =
            level[0] * problem_.data_squares / static_cast<double>(problem_.model->data.size());
        for (std::size_t left = sweeps; left-- > 0;) {
            setting_.level = level / std::pow(std::max(heat, 1.0), static_cast<double>(left) / sweeps);
            forwards_.factorise(setting_);
            sweep(problem_, forwards_, left % block_length, setting_, rungs_, randoms_, effort_);
        }
    }

    // Returns θ's log prior.
    double set_hyper(std::size_t lane, std::span<const double> hyper) {
        Member& member = members_[lane];
        const Conditions conditions = member.conditioner->conditions(hyper);
        if (!std::isfinite(conditions.log_prior))
            return impossible;
        member.hyper.assign_range(hyper);
        setting_.level[lane] = level_of(conditions);
        for (std::size_t t = 0; t < problem_.steps.size(); ++t)
            setting_.scales[t][lane] = problem_.steps[t].gain * conditions.scales[problem_.steps[t].latent];
        if (problem_.mean)
            member.mean_scale = problem_.mean->gain * conditions.scales[problem_.mean->latent];
        return conditions.log_prior;
    }

    void restore(std::size_t lane) {
        const Carried& carried = members_[lane].carried;
        set_hyper(lane, carried.hyper);
        for (std::size_t t = 0; t < rungs_.size(); ++t) {
            rungs_[t][lane] = static_cast<std::uint32_t>(carried.rungs[t]);
            const collapsed::Mixture* mixture = problem_.steps[t].mixture;
            setting_.variances[t][lane] = mixture == nullptr ? 1 : mixture->rungs.variance(rungs_[t][lane]);
        }
    }

    void move_hyper(const std::function<void(Member&, HyperPoint&, const LogDensity&)>& move) {
        for (std::size_t lane = 0; lane < members_.size() && problem_.model->hyper_count > 0; ++lane) {
            const LogDensity density = [&](std::span<const double> hyper) {
                const double log_prior = set_hyper(lane, hyper);
                if (log_prior == impossible || !problem_.keeps_digits(setting_.level[lane]))
                    return impossible;
                backwards_.factorise(setting_);
                const double sum = log_prior + backwards_.log_density(setting_, lane);
                return std::isfinite(sum) ? sum : impossible;
            };
            HyperPoint point{members_[lane].hyper};
            point.log_density = density(point.hyper);
            if (point.log_density > impossible)
                move(members_[lane], point, density);
            set_hyper(lane, point.hyper);
        }
    }

    void iterate(bool is_settling) {
        sweep(problem_, forwards_, common_.below(block_length), setting_, rungs_, randoms_, effort_);
        move_hyper([&](Member& member, HyperPoint& point, const LogDensity& density) {
            for (std::size_t step = 0; step < point.hyper.size(); ++step) {
                if (is_settling)
                    member.hyper_moves.slice(point, density, member.lane->random);
                else
                    member.hyper_moves.move(point, density, member.lane->random);
            }
        });
        backwards_.factorise(setting_);
        sweep(problem_, backwards_, common_.below(block_length), setting_, rungs_, randoms_, effort_);
        for (Member& member : members_) {
            member.lane->random.fill_normal(member.normals);
            oppose(member.normals, member.carried.normals, 0.5);
            ++member.lane->chain->proposals;
        }
        conclude(is_settling);
    }

    // The log of exact over approximate, apart from the ladders' error. If node 0 should be 0, the true path
    // is the nodes less that one.
    Quad log_corrections() const {
        Quad sum = narrowing_losses(problem_, nodes_, forwards_.width()).front();
        for (std::size_t i = 0; i < nodes_.size() && !problem_.mean; ++i)
            sum += nodes_[0] * (problem_.row_sums[i] * (nodes_[i] - nodes_[0] / 2) - problem_.pulls[i]);
        return setting_.level * sum;
    }

    // Draws the paths, and accepts or rejects each chain's point.
    void conclude(bool accepts_all) {
        forwards_.factorise(setting_);
        for (std::size_t lane = 0; lane < members_.size(); ++lane)
            for (std::size_t i = 0; i < normals_.size(); ++i)
                normals_[i][lane] = members_[lane].normals[i];
        forwards_.draw(setting_, normals_, nodes_, latents_);
        const Quad corrections = log_corrections();
        bool is_any_rejected = false;
        for (std::size_t lane = 0; lane < members_.size(); ++lane) {
            Member& member = members_[lane];
            for (std::size_t t = 0; t < latents_.size(); ++t)
                member.proposed[problem_.steps[t].latent] = latents_[t][lane];
            const collapsed::Weight weight{corrections[lane] + log_prior_of_mean(lane) +
                                               log_gain_of_tie(member.proposed),
                                           problem_.fit_error(member.proposed)};
            if (accepts_all ? weight.is_finite()
                            : problem_.accepts({member.latents, member.weight}, {member.proposed, weight},
                                               member.lane->random)) {
                accept(lane, weight);
                member.lane->chain->accepted += accepts_all ? 0 : 1;
            } else {
                restore(lane);
                is_any_rejected = true;
            }
        }
        if (is_any_rejected)
            forwards_.factorise(setting_);
    }

    // The approximate posterior has a flat prior in its place.
    double log_prior_of_mean(std::size_t lane) {
        if (!problem_.mean)
            return 0;
        Member& member = members_[lane];
        const double mean =
            std::accumulate(nodes_.begin(), nodes_.end(), Quad{})[lane] / static_cast<double>(nodes_.size());
        const double latent = member.proposed[problem_.mean->latent] = mean / member.mean_scale;
        return problem_.model->laws[problem_.mean->latent]->log_density(latent) -
               std::log(std::abs(member.mean_scale));
    }

    // The last step of a tied path truly ends at 0, not just near it.
    double closing_latent(std::span<const double> latents) const {
        return latents[problem_.steps.back().latent] - std::reduce(latents.begin(), latents.end());
    }

    double log_gain_of_tie(std::span<const double> latents) const {
        if (!problem_.is_tied)
            return 0;
        const std::size_t last = problem_.steps.back().latent;
        const StandardLaw& law = *problem_.model->laws[last];
        return law.log_density(closing_latent(latents)) - law.log_density(latents[last]);
    }

    void accept(std::size_t lane, collapsed::Weight weight) {
        Member& member = members_[lane];
        member.weight = weight;
        member.latents.swap(member.proposed);
        std::ranges::copy(member.hyper, member.carried.hyper.begin());
        std::ranges::copy(member.normals, member.carried.normals.begin());
        for (std::size_t t = 0; t < rungs_.size(); ++t)
            member.carried.rungs[t] = rungs_[t][lane];
    }

    const Problem& problem_;
    Round round_;
    Random common_; // for what the chains do alike, whichever share a group
    Random spare_{0};
    Randoms randoms_{};
    std::vector<Member> members_;
    Rungs rungs_;
    Setting setting_;
    Effort effort_;
    Factor forwards_; // up to date between iterations
    Factor backwards_;
    Quads normals_;
    Quads nodes_;
    Quads latents_;
};

} // namespace

void walk(const Problem& problem, std::span<Lane> group, const Round& round) {
    Walk chains(problem, group, round);
    if (!round.warm_up)
        chains.sample();
    else if (round.number == 0)
        chains.settle();
    else
        chains.warm_up();
    chains.save();
}

} // namespace bip::banded
