// What the movers that only evaluate the height have in common.
#pragma once

#include "runtime/kernels/general/move.hpp"

#include <cmath>

namespace bip {

class BlockMover : public Mover {
public:
    BlockMover(const Posterior& posterior, const Block& block, BlockHeight height)
        : part(posterior.size_of(block)), trial(part.size()), posterior_(&posterior), block_(&block),
          height_(std::move(height)) {}

    void step(Walk& walk) final {
        height_.hold(walk.position);
        posterior_->gather(*block_, walk.position, part);
        move_part(walk);
        posterior_->scatter(*block_, part, walk.position);
    }

protected:
    // Moves to the trial if the logarithm of the height there is above the level. A height that is NaN or +∞
    // is counted, and never is.
    bool moves_if_above(double level, Walk& walk) {
        const Height height = height_(trial);
        const double value = height.at(walk.power);
        const bool is_defined = value < std::numeric_limits<double>::infinity();
        walk.counts->not_finite += is_defined ? 0 : 1;
        if (!is_defined || !(value > level))
            return false;
        std::swap(part, trial);
        walk.height = height;
        return true;
    }

    Buffer part; // the block's entries
    Buffer trial;

private:
    virtual void move_part(Walk& walk) = 0;

    const Posterior* posterior_;
    const Block* block_;
    BlockHeight height_;
};

} // namespace bip
