// What the rungs of a refinement show: the rate, and the resolution that is enough.
#pragma once

#include "runtime/studies/refinement.hpp"

namespace bip::studies {

inline constexpr double farthest_distance = 0.98;  // that a rate is fitted to
inline constexpr double asymptotic_distance = 0.5; // above this, a power law is not to be expected

// Sets the law and `ends_at_zero`, and adds its doubts.
void fit_rate(Refinement& result, const FiniteReference& reference);

// Sets `enough` and `is_extrapolated`, once the rate is fitted.
void advise(Refinement& result, const Resolutions& resolutions, const FiniteReference& reference,
            double tolerance);

} // namespace bip::studies
