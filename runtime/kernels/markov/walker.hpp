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
    // Starts at a fit of the model in which every variance is 1, or at a smoother path.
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
