// Draws one latent's rung, given the data and all other variances.
#pragma once

#include "runtime/kernels/collapsed/ladder.hpp"
#include "runtime/kernels/collapsed/pack.hpp"

#include <array>

namespace bip::collapsed {

// The likelihood of a variance v is exp(−surprise / t) / √t, where t = base + slope · v.
// With a mean m, `surprise` becomes slope · (estimate − m)² / 2. As made, it is constant.
struct Evidence {
    double base = 1; // at least 1e-16
    double slope = 0;
    double surprise = 0;
    double estimate = 0;
};

// The rungs of most weight are taken singly, in vector lanes. The rest form two tails, each of which takes a
// lane with an upper bound on its mass, and is then sampled by rejection. Rungs with means are all in
// lanes, the heaviest first, and are read until the rest could not change a float.
class RungSampler {
public:
    explicit RungSampler(Ladder ladder);

    std::size_t draw(const Evidence& evidence, Random& random) const;
    const Ladder& ladder() const { return ladder_; }
    double variance(std::size_t rung) const { return ladder_.variances[rung]; }
    double mean(std::size_t rung) const { return ladder_.mean(rung); }
    bool has_means() const { return !ladder_.means.empty(); }

private:
    static constexpr std::size_t lane_count = 32;
    static constexpr std::size_t width = width_of<FloatPack>;
    static constexpr std::size_t pack_count = lane_count / width;
    using Lanes = std::array<FloatPack, pack_count>;

    struct Tail {
        std::size_t first = 0;
        std::vector<double> running_weights;
        double least = 0; // bounds on its variances
        double most = 0;
    };

    struct Shifted {
        FloatPack weights{};
        FloatPack means{};
        FloatPack variances{};
        std::array<std::size_t, width> rungs{};
        float later_weight = 0; // of all rungs that are not in this pack or an earlier one
    };

    void pack_shifted();
    std::size_t draw_shifted(const Evidence& evidence, Random& random) const;
    Tail tail(std::size_t first, std::size_t end, double least, double most) const;
    void set_lane(std::size_t lane, double weight, double least, double most);
    std::size_t draw_in_tail(const Tail& tail, const Evidence& evidence, Random& random) const;
    std::size_t draw_from_all(const Evidence& evidence, Random& random) const;

    Lanes weights_{}; // lane 0 is the lower tail, and the last lane is the upper one
    Lanes least_{};
    Lanes most_{};
    Ladder ladder_;
    std::size_t first_single_ = 0;
    std::size_t single_count_ = 0;
    Tail lower_;
    Tail upper_;
    std::vector<Shifted> shifted_;
};

} // namespace bip::collapsed
