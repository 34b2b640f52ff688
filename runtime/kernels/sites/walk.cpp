#include "runtime/kernels/sites/walk.hpp"

#include "runtime/kernels/sites/sweeper.hpp"

namespace bip::sites {
namespace {

constexpr std::size_t sweeps_between_exact_residuals = 150;
constexpr std::size_t sweeps_between_fresh_moves = 10;

class Walk {
public:
    Walk(const Problem& problem, std::span<Lane> group, const Round& round)
        : problem_(problem), group_(group), round_(round), members_(members_of(problem, group)),
          sweeper_(problem, members_, randoms_of(group)) {
        for (Member& member : members_)
            member.compute_residuals();
        load();
        if (problem.to_stated)
            to_stated_.emplace(problem.to_stated);
    }

    void run(std::span<const std::size_t> watched) {
        const std::size_t size = round_.draws == 0 ? 0 : group_.front().states.size() / round_.draws;
        std::vector<std::vector<double>> last(members_.size());
        const Quad first_power = each_lane(
            [&](std::size_t lane) { return lane < members_.size() ? fitting_power(members_[lane]) : 1; });
        for (std::size_t draw = 0; draw < round_.draws; ++draw) {
            if (settles())
                sweeper_.temper(each_lane([&](std::size_t lane) {
                    return std::pow(first_power[lane],
                                    1 - static_cast<double>(draw + 1) / static_cast<double>(round_.draws));
                }));
            for (std::size_t i = 0; i < round_.thinning * first().steps; ++i)
                step();
            sweeper_.store_values();
            for (std::size_t lane = 0; lane < members_.size(); ++lane) {
                Member& member = members_[lane];
                if (round_.warm_up)
                    watch(member.state, watched, last[lane]);
                else
                    write_state(member, group_[lane].states.subspan(draw * size, size));
            }
        }
        for (std::size_t lane = 0; lane < members_.size(); ++lane) {
            members_[lane].state.save(*group_[lane].chain);
            group_[lane].chain->not_finite += members_[lane].conditioner().not_finite;
        }
    }

private:
    static std::vector<Member> members_of(const Problem& problem, std::span<Lane> group) {
        std::vector<Member> members;
        for (Lane& lane : group)
            members.emplace_back(problem, Carried::of(*lane.chain), lane.random);
        return members;
    }
    static std::vector<Random*> randoms_of(std::span<Lane> group) {
        std::vector<Random*> randoms;
        for (Lane& lane : group)
            randoms.push_back(&lane.random);
        return randoms;
    }

    static void watch(Carried& state, std::span<const std::size_t> watched, std::vector<double>& last) {
        std::vector<double> now;
        for (const std::size_t site : watched)
            now.push_back(state.values[site]);
        Watch& watch = state.watch;
        for (std::vector<double>* list : {&watch.sums, &watch.squares, &watch.squared_jumps})
            list->resize(now.size());
        for (std::size_t k = 0; k < last.size(); ++k) {
            watch.sums[k] += (now[k] + last[k]) / 2;
            watch.squares[k] += (now[k] * now[k] + last[k] * last[k]) / 2;
            watch.squared_jumps[k] += (now[k] - last[k]) * (now[k] - last[k]);
        }
        watch.draws += last.empty() ? 0 : 1;
        last = std::move(now);
    }

    void write_state(Member& member, std::span<double> state) {
        Buffer own(to_stated_ ? problem_.model->state_size : 0);
        member.conditioner().write_state(member.state.hyper, member.state.values, to_stated_ ? own : state);
        if (!to_stated_)
            return;
        to_stated_->run(own);
        std::ranges::copy(to_stated_->output(0), state.begin());
    }

    const Carried& first() const { return members_.front().state; }

    void load() {
        sweeper_.load_values();
        sweeper_.load_setting();
        sweeper_.load_residuals();
    }

    // The first round fits the sites to the first θ. The data come in gradually: if they came at once, weak
    // columns would take up the first residuals, with huge coefficients that cancel and so fade very slowly.
    bool settles() const { return round_.warm_up && round_.number == 0; }

    // Of the likelihood, at which the residuals are well within the noise.
    static double fitting_power(const Member& member) {
        double squares = 0;
        for (std::size_t i = 0; i < member.residuals.size(); ++i)
            squares += std::pow(member.residuals[i] / member.setting.noise_scales[i], 2);
        return std::clamp(0.1 * static_cast<double>(member.residuals.size()) / squares, 1e-12, 1.0);
    }

    void step() {
        const std::size_t period = settles() ? 1 : sweeps_between_fresh_moves;
        for (std::size_t i = 0; i < sweeps_in_a_step; ++i)
            sweeper_.sweep(first().sweeps + i, period);
        for (Member& member : members_)
            member.state.sweeps += sweeps_in_a_step;
        const bool moves_hyper = problem_.model->hyper_count > 0 && !settles();
        const bool corrects = first().sweeps % sweeps_between_exact_residuals == 0;
        if (!moves_hyper && !corrects && !problem_.is_weighted)
            return;
        sweeper_.store_values();
        sweeper_.store_residuals();
        for (Member& member : members_) {
            if (corrects)
                member.compute_residuals();
            if (round_.warm_up && !settles())
                follow_rates(problem_, member.state.centres, member.residuals);
            if (moves_hyper)
                member.move_hyper(round_.warm_up);
        }
        if (moves_hyper && !problem_.scaling.empty())
            move_jointly(problem_.scaling[first().sweeps / sweeps_in_a_step % problem_.scaling.size()]);
        load();
    }

    void move_jointly(std::size_t coordinate) {
        Matrix changes(members_.size(), problem_.size());
        for (std::size_t lane = 0; lane < members_.size(); ++lane)
            if (!members_[lane].propose_joint(coordinate, changes.row(lane)))
                std::ranges::fill(changes.row(lane), 0);
        const Matrix images = sweeper_.images(changes);
        for (std::size_t lane = 0; lane < members_.size(); ++lane) {
            ++group_[lane].chain->proposals;
            group_[lane].chain->accepted +=
                members_[lane].settle_joint(coordinate, images.row(lane), round_.warm_up) ? 1 : 0;
        }
    }

    const Problem& problem_;
    std::span<Lane> group_;
    Round round_;
    std::vector<Member> members_;
    Sweeper sweeper_;
    std::optional<Evaluator> to_stated_;
};

} // namespace

void walk(const Problem& problem, std::span<Lane> group, const Round& round,
          std::span<const std::size_t> watched) {
    Walk(problem, group, round).run(watched);
}

std::vector<double> watched_correlations(std::span<const Carried> states) {
    std::vector<double> correlations;
    for (std::size_t k = 0; k < states.front().watch.sums.size(); ++k) {
        double draws = 0;
        double sum = 0;
        double squares = 0;
        double jumps = 0;
        for (const Carried& state : states) {
            draws += state.watch.draws;
            sum += state.watch.sums[k];
            squares += state.watch.squares[k];
            jumps += state.watch.squared_jumps[k];
        }
        if (const double spread = squares - sum * sum / draws; spread > 1e-12 * squares)
            correlations.push_back(1 - jumps / (2 * spread));
    }
    std::ranges::sort(correlations);
    return correlations;
}

} // namespace bip::sites
