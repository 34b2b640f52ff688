// Waste-free sequential Monte Carlo (Dau and Chopin, 2022). At each power a few ancestors are resampled, each
// makes a short chain of moves, and all the chains' positions are the next particles.
#pragma once

#include "runtime/kernels/tempered/landmarks.hpp"
#include "runtime/kernels/tempered/population.hpp"

namespace bip::tempered {

// Raising one factor of the density from the power 0 to 1. The last leg raises the likelihood. If the prior
// ties latents together, a first one raises that factor, and so measures the prior's constant.
struct Leg {
    Leg(PosteriorRef target, MoveRef its_move);

    PosteriorRef posterior;
    MoveRef move;
    BlockHeight height;
    Flips flips;
};

struct Stage {
    std::size_t leg = 0;
    double power = 0;
    std::size_t steps = 0;  // of each ancestor's chain
    std::size_t tuning = 0; // its place in the ladder's list. Stages of like powers share one
};

struct Ladder {
    std::vector<Stage> stages; // none if no draw from the prior was possible
    std::vector<std::vector<double>> tunings;
    std::size_t ancestors = 0;
    double draws_each = 0;   // from the prior, for each ancestor
    double log_evidence = 0; // as the run that made the ladder found it

    void pack(Packer packer) const;
    static Ladder unpack(Unpacker& packed);
};

// The exponential of each is an unbiased estimate, if the ladder was fixed beforehand.
struct LogIntegrals {
    double prior = 0;
    double posterior = 0;
};

// One thread's means of running populations, in one round.
class Annealer {
public:
    // Moves that warm the particles add only their count of non-finite values to `counts`.
    Annealer(std::span<const Leg> legs, const Landmarks& landmarks, Random& random, Chain& counts);

    // Runs one population, and chooses the powers, tunings and steps as it goes.
    Ladder make_ladder(std::size_t ancestors, std::size_t most_draws);

    // The ladder must outlive the calls that follow.
    void follow(Ladder& ladder);
    LogIntegrals run();
    // Equally weighted positions from the last run, which must have given a positive estimate.
    void pick(std::span<double> positions);
    // At the power 1. Gives the image that is to be reported.
    void refresh(std::span<const double> particle, std::span<double> image);

private:
    std::unique_ptr<Mover> mover(const Stage& stage, std::span<double> tuning) const;
    double next_power(const Stage& stage, double log_evidence);
    void tune(const Stage& stage, std::size_t ancestors, std::span<double> tuning);
    double spread(const Stage& stage, std::size_t ancestors, Mover& mover);

    std::span<const Leg> legs_;
    const Landmarks& landmarks_;       // of the last leg
    std::vector<BlockHeight> heights_; // for each leg
    Random& random_;
    Chain& counts_;
    Population population_;
    Population next_;
    const Ladder* ladder_ = nullptr;
    std::vector<std::unique_ptr<Mover>> movers_; // for each tuning
};

} // namespace bip::tempered
