// The general kernel: each iteration makes every move once, in turn.
#pragma once

#include "runtime/kernels/general/move.hpp"

namespace bip {

// Moves in turn, as one move. Its tuning is theirs, one after another.
MoveRef in_turn(Moves moves);

// A draw from the prior at which the density is positive, or else a point that a search finds.
// Throws std::runtime_error if there is none. `height` is of all the latents.
Buffer possible_position(const Posterior& posterior, BlockHeight& height, Random& random);

// Turns positions into the model's states. A copy shares the program, and has its own workspace.
class StateWriter {
public:
    explicit StateWriter(const Posterior& posterior);
    // In place, for any number of them, one after another.
    void operator()(std::span<double> positions);

private:
    std::size_t size_;
    Evaluator evaluator_;
};

// A chain carries its position, then the move's tuning.
KernelRef sweep_kernel(PosteriorRef posterior, MoveRef move);

} // namespace bip
