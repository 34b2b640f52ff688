// A move updates some latents of a position, and leaves the density at the walk's power exactly invariant.
// A sweep of moves is a kernel (sweep_kernel.hpp), and is also how tempered particles are moved.
#pragma once

#include "runtime/kernels/general/posterior.hpp"
#include "runtime/kernels/kernel.hpp"

#include <expected>

namespace bip {

// A chain or a particle, while it is being moved.
struct Walk {
    std::span<double> position;
    Height height;    // at the position, and finite; each move keeps it so
    double power = 1; // of the likelihood
    Random* random = nullptr;
    Chain* counts = nullptr; // only its counters may change
};

// One thread's means of making a move, for one round. It may serve many walks in turn.
class Mover {
public:
    virtual ~Mover() = default;
    // Other moves may have changed the position since the last step.
    virtual void step(Walk& walk) = 0;
};

// It is immutable and shared. What it learns is in its `tuning`, a fixed number of doubles that the chain
// carries.
class Move {
public:
    virtual ~Move() = default;

    virtual std::vector<double> first_tuning() const { return {}; }
    // It may change the tuning only in a round of warm-up, and does so in place, step by step.
    virtual std::unique_ptr<Mover> mover(std::span<double> tuning, const Round& round) const = 0;
    // After each round of warm-up, the tunings of all the chains, in their order.
    virtual void pool(std::span<const std::span<double>> /*tunings*/, const Round& /*finished*/) const {}
    // The iterations of each round of warm-up that it needs, if it tunes. A sweep takes the longest list.
    virtual std::vector<std::size_t> warm_up_rounds() const { return {}; }

    // A phrase for the user: "elliptical slices of u".
    virtual std::string description() const = 0;
};

using MoveRef = std::shared_ptr<const Move>;
using MoveOrReason = std::expected<MoveRef, std::string>;
using Moves = std::vector<MoveRef>;

} // namespace bip
