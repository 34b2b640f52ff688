// One chain during one round: its θ and ξ, its tuning, and the iteration that moves them.
#pragma once

#include "runtime/kernels/hyper_moves.hpp"
#include "runtime/kernels/markov/hyper_densities.hpp"
#include "runtime/kernels/markov/sweep.hpp"

namespace bip::markov {

// Where each part lies in a chain's carried numbers. θ comes first.
struct CarriedLayout {
    explicit CarriedLayout(const Path& path);

    std::size_t steps;
    std::size_t moves_given_positions;
    std::size_t moves_given_variances;
    std::size_t aim;
    std::size_t size;
};

class Walker {
public:
    // Bursts in the data may be jumps, or outliers. It starts in the reading that is clearly the likelier.
    // If neither is, the chain carries one after the other until the first warm-up round has ended.
    static Chain start(const Path& path, Random& random);

    Walker(const Path& path, Chain& chain, Random& random);
    void save();

    // From one kept draw to the next.
    void advance();
    void write_state(std::span<double> state);

    // For warm-up. Fits the moves of θ afresh, and climbs to the modes of its conditional densities.
    void search();
    // For warm-up. Advances, and records the draws for tuning.
    void learn(std::size_t draws);

private:
    using HyperUpdate = std::function<void(HyperMoves&, const LogDensity&)>;

    static Chain start_in(const Path& path, bool bursts_are_outliers, Random& random);
    void settle();
    bool is_far_from(const Walker& other);
    double log_posterior_on_grid(std::size_t cells);
    void iterate(const HyperUpdate& update_hyper);
    std::vector<double> snapshot();

    const Path& path_;
    Chain& chain_;
    Random& random_;
    CarriedLayout layout_;
    HyperDensities densities_;

    HyperPoint point_;
    std::span<double> steps_;
    HyperMoves moves_given_positions_;
    HyperMoves moves_given_variances_;
    Aim aim_;
    std::vector<AimedRun> runs_;
};

} // namespace bip::markov
