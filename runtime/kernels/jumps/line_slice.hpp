// Slice sampling along a line, by shrinking a window that is placed at random about the present point.
#pragma once

#include "runtime/laws/random.hpp"

#include <cmath>

namespace bip {

// `moves_to` tries the point at an offset, and says whether it is in the slice.
void slice_line(double window, Random& random, const auto& moves_to) {
    constexpr int most_tries = 50;
    double lower = -window * random.uniform();
    double upper = lower + window;
    for (int tries = 0; tries < most_tries; ++tries) {
        const double offset = std::lerp(lower, upper, random.uniform());
        if (moves_to(offset))
            return;
        (offset < 0 ? lower : upper) = offset;
    }
}

} // namespace bip
