// Moves of the hyperparameters θ, on any log density in up to a few dozen dimensions.
//
// A kernel keeps a HyperMoves in its chain's carried numbers. In warm-up it calls `search` once, `observe`
// after its moves, and `pool` between rounds. Only `search` and `pool` change how the moves behave.
//
// A point's `log_density` must be that of the density given with it. Afterwards, the point is not always the
// last one at which the density was evaluated.
#pragma once

#include "runtime/kernels/hyper_proposal.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/linear_model.hpp"

namespace bip {

// A draw from the prior at which the density is positive. Throws std::runtime_error if none is found.
HyperPoint draw_possible_hyper(Conditioner& conditioner, std::size_t dimension, const LogDensity& density,
                               Random& random);

class HyperMoves {
public:
    explicit HyperMoves(std::span<const double> start);
    // Between all these modes, which have shapes.
    explicit HyperMoves(const Summits& modes);

    // `saved` has at least saved_size() numbers. Moves that were made from a start never need over the first.
    static std::size_t saved_size(std::size_t dimension);
    std::size_t saved_size() const;
    HyperMoves(std::size_t dimension, std::span<const double> saved);
    void save(std::span<double> saved) const;

    // Each of these three is reversible.
    // An independent proposal from the fitted approximation: one evaluation. True if it is accepted.
    bool jump(HyperPoint& point, const LogDensity& density, Random& random);
    // A slice step along one of the fitted axes: about three evaluations, even if the fit is poor.
    void slice(HyperPoint& point, const LogDensity& density, Random& random);
    // One of the two, at random: mostly jumps, if warm-up saw them accepted.
    void move(HyperPoint& point, const LogDensity& density, Random& random);

    // A jump to the far side of the approximation's centre, for which that must fit closely: about two
    // evaluations. It is not reversible. With one for each kept draw, the draws' errors cancel in a mean.
    void cross(HyperPoint& point, const LogDensity& density, Random& random);
    bool fits_closely() const;

    // Of jumps, in the last round of warm-up.
    double acceptance() const { return acceptance_; }
    // About the share of θ that one `move` draws afresh, from 0 to 1.
    double renewal() const;
    // The number that gives most effective draws for the work, if keeping a draw costs as much as so many
    // evaluations of the density.
    std::size_t moves_per_draw(double draw_cost) const;
    // Adds the jumps made since construction to the chain's counts.
    void count_jumps(Chain& chain) const;

    // Climbs from the point to a mode, and adds that to the approximation. Several starts find several modes.
    void search(HyperPoint& point, const LogDensity& density);
    // Surveys with so many climbs, the first from the point. Ends at the highest mode.
    void search_widely(HyperPoint& point, const LogDensity& density, Conditioner& conditioner,
                       std::size_t starts, Random& random);
    void observe(std::span<const double> hyper);
    // Refits the moves saved at `offset` in each chain's carried numbers, to all that the chains have seen.
    static void pool(std::span<Chain> chains, std::size_t dimension, std::size_t offset);

private:
    struct Tally {
        double tried = 0;
        double accepted = 0;
    };

    double jump_chance() const;
    bool take_trial(HyperPoint& point, const LogDensity& density, Random& random);

    HyperProposal proposal_;
    double acceptance_ = 0.5;
    Tally earlier_; // from the last `pool` to construction
    Tally recent_;

    std::vector<double> trial_;
    std::vector<double> direction_;
    HyperPoint proposed_at_; // the proposal's log density, at the point where it was last needed
};

} // namespace bip
