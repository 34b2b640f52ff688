// What tempering makes of the modes that a search has found. A narrow mode can hold next to no mass until the
// power is high, and by then no particle would walk to it.
#pragma once

#include "runtime/kernels/tempered/terrain.hpp"

namespace bip::tempered {

class Landmarks {
public:
    // There may be no modes.
    Landmarks(const Posterior& posterior, const Terrain& terrain, Summits modes);

    // The sweep, followed by jumps between the modes as they are at this power, and the prior.
    std::unique_ptr<Mover> with_jumps(std::unique_ptr<Mover> sweep, double power) const;

    // The highest power to go to next, if no mode is to grow from unseen to heavy in one stage. The log
    // evidence is that at this power, and `slope` is how fast the particles say that it rises.
    double highest_next(double power, double log_evidence, double slope) const;

private:
    const Posterior& posterior_;
    const Terrain& terrain_;
    Summits modes_;
};

} // namespace bip::tempered
