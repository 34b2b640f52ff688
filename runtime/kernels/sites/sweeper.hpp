// Up to four chains, side by side, and sweeps over their sites.
#pragma once

#include "runtime/kernels/sites/coefficients.hpp"
#include "runtime/kernels/sites/counts.hpp"
#include "runtime/kernels/sites/member.hpp"

namespace bip::sites {

class Sweeper {
public:
    // Lanes past the last member repeat the first, and are thrown away.
    Sweeper(const Problem& problem, std::span<Member> members, std::span<Random* const> randoms);
    Sweeper(const Sweeper&) = delete;
    Sweeper& operator=(const Sweeper&) = delete;

    // Between the members' own numbers and the lanes. Loading draws the variances of noise that is not
    // normal.
    void load_values();
    void load_setting();
    void load_residuals();
    void store_values();
    void store_residuals();

    // Each site has its slack drawn again in one of every `period` sweeps.
    void sweep(std::size_t number, std::size_t period);
    // Raises the likelihood to this power in later sweeps. For counts, their likeness takes its place.
    void temper(Quad power) {
        power_ = power;
        is_tempered_ = true;
    }

    // A times each member's row of `changes`, a row each.
    Matrix images(const Matrix& changes) const;

private:
    // Says which visits are fresh. Neighbours take their turns at different times.
    struct Turns {
        std::size_t period;
        std::size_t phase;

        Turns(std::size_t length, std::size_t sweep) : period(length), phase(sweep % length) {}

        bool next() {
            phase = phase + 1 == period ? 0 : phase + 1;
            return phase == 0;
        }
    };
    struct NetSetting;

    const Member& member(std::size_t lane) const { return members_[lane < members_.size() ? lane : 0]; }
    Quad scale(std::size_t place) const;
    double shift(std::size_t datum, std::size_t lane) const {
        return counts_ ? counts_->shift(datum, lane) : 0;
    }
    void draw_weights(std::size_t lane);
    Site tested_on_counts(std::size_t site, Site next, Quad slope, Quad curvature);
    template <std::size_t count>
    Surroundings<count> seen_by_data(std::size_t site) const;
    // True if the visit is fresh.
    bool begin_visit(std::size_t site, Turns& turns);
    void commit(std::size_t site, Site next);
    void sweep_free(IndexRange range, std::size_t number, std::size_t period, const auto& move);
    void sweep_net(const Net& net, Turns turns);
    NetSetting setting_of(const Net& net) const;
    Quad log_ties(const Net& net, const NetSetting& setting, std::array<std::size_t, 2> pair) const;
    void exchange(const Net& net, const NetSetting& setting, std::array<std::size_t, 2> pair);
    void exchange_across_jumps(const Net& net, std::size_t sweep_number);
    template <std::size_t count>
    Site moved_in(const Net& net, const NetSetting& setting, std::size_t site, bool is_fresh);

    const Problem& problem_;
    std::span<Member> members_;
    Dice dice_;
    std::vector<std::optional<Coefficients>> coefficients_; // for each stretch of free sites that needs them
    std::vector<Site> sites_;
    std::vector<Quad> gains_; // each site's scale, times its column's length
    Quad power_ = everywhere(1);
    bool is_tempered_ = false;
    std::optional<CountLikeness> counts_;
    Rows residuals_;
    Rows weights_;     // the noise's precision at each datum, if the problem is weighted
    Quad precision_{}; // at all of them, if it is not
};

} // namespace bip::sites
