// One chain during one round. An iteration draws the noises' variances given the residuals. It then proposes
// variances, θ and latents by moves that are reversible under the approximate posterior, and accepts them
// all with the ratio of exact to approximate.
#pragma once

#include "runtime/kernels/collapsed/carried.hpp"
#include "runtime/kernels/collapsed/sweep.hpp"

namespace bip::collapsed {

// A chain at a draw of θ and the variances from their priors.
Chain starting_chain(const Problem& problem, Random& random);

class Walker {
public:
    Walker(const Problem& problem, Chain& chain, Random& random);
    Walker(const Walker&) = delete;
    Walker& operator=(const Walker&) = delete;

    // The first round of warm-up, which leaves the prior for the posterior's bulk.
    void settle(std::size_t iterations);
    void warm_up(std::size_t iterations);
    void sample(const Round& round, std::span<double> states);

private:
    // All that depends on θ.
    struct Setting {
        std::vector<double> hyper;
        double log_prior = 0;
        Marginal marginal;
    };

    enum class Phase { settling, warming, sampling };

    bool set(Setting& setting, std::span<const double> hyper);
    void restore();
    double log_density(Setting& setting) const;
    LogDensity hyper_density();
    void take_hyper(std::span<const double> hyper);

    void draw_noise_variances();
    void move_hyper(Phase phase);
    void propose_normals();
    bool propose(Phase phase);
    bool iterate(Phase phase);

    void climb();
    void settle_briefly(double cooling);
    void observe(bool thoroughly);
    void save();

    const Problem* problem_;
    Chain* chain_;
    Random* random_;
    Carried carried_;
    std::unique_ptr<Conditioner> conditioner_;
    HyperMoves hyper_moves_;
    std::vector<double> noise_variances_;
    double temperature_ = 1; // multiplies them while the chain settles

    Weight weight_; // of the last accepted point, which is in `carried_`

    // The point that the moves work on.
    Rungs rungs_;
    Covariance covariance_;
    Setting current_;
    Setting trial_;
    std::vector<double> normals_;
    std::vector<double> latents_;
    Sweep sweep_;
};

} // namespace bip::collapsed
