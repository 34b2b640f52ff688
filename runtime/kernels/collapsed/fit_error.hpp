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
    FitError(LawRef law, Ladder ladder);

    double exact(double latent) const;
    Bounded bounded_sum(std::span<const double> latents, std::span<const std::size_t> sites) const;

private:
    struct Cell {
        double value = 0; // at its lower end
        double margin = 0;
    };

    LawRef law_;
    Ladder ladder_;
    std::vector<Cell> cells_; // equal steps of log |ξ|
};

} // namespace bip::collapsed
