// Finds the modes of a density by climbing from many starts. Each chain surveys, and the surveys are merged.
#pragma once

#include "runtime/kernels/summits.hpp"

namespace bip {

// Up to so many, a climb by values alone is cheap, and starts can cover the prior.
constexpr std::size_t few_dimensions = 12;

// A survey ends after its least climbs if they all reach one summit. Otherwise it goes on until few climbs
// find anything new, or the evaluations run out.
struct SurveyEffort {
    std::size_t least_climbs = 1;
    std::size_t most_evaluations = 0;
    double new_share = 0.04; // of climbs, that counts as few
};

// The first climb is from `start`, which must be possible. The highest summit comes first.
Summits survey(const Landscape& landscape, HyperPoint start, const SurveyEffort& effort, Random& random);

} // namespace bip
