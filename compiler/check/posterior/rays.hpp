// The directions in which a prior has a tail.
#pragma once

#include "compiler/check/values/analysis.hpp"

namespace bip::checking {

// One coordinate s → ∞ of an unknown.
struct Ray {
    enum class Kind { entry, constant_mode, hidden_mode, some_mode };

    NodeRef unknown;
    Kind kind = Kind::entry;
    Tail tail;                      // a lower bound, for s
    Range length = Range::point(1); // of the direction, in L², with its sign where that is known
    std::size_t entry = 0;
};

std::vector<Ray> rays_of(Analysis& analysis, const Prior& prior);

} // namespace bip::checking
