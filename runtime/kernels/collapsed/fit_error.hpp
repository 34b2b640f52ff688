// log(f / fit), which the correcting step sums over the latents. A table bounds it, and the bounds settle
// nearly every decision.
#pragma once

#include "runtime/kernels/collapsed/ladder.hpp"

namespace bip::collapsed {

// A number that lies within `margin` of `value`.
struct Bounded {
    double value = 0;
    double margin = 0;
};

class FitError {
public:
    // For about `count` latents.
    FitError(LawRef law, Ladder ladder, std::size_t count = 1);

    double exact(double latent) const;
    Bounded bounded_sum(std::span<const double> latents, std::span<const std::size_t> sites) const;

private:
    struct Cell {
        double value = 0; // at its lower end
        double margin = 0;
    };

    void tabulate(double sign);

    LawRef law_;
    Ladder ladder_;
    double cells_per_unit_;
    std::size_t cells_per_side_;
    // Equal steps of log |ξ − centre|, above the centre and then, unless the ladder is symmetric, below it.
    std::vector<Cell> cells_;
};

} // namespace bip::collapsed
