// How the posterior settles as `modes` or `mesh` grows.
#pragma once

#include "runtime/studies/distance.hpp"
#include "runtime/studies/probes.hpp"
#include "runtime/studies/resolution.hpp"

namespace bip::studies {

struct RefinementRequest {
    std::optional<Against> against; // by default, the first that the model has
    std::vector<double> counts;     // of modes or elements; by default they halve
    std::optional<double> reference;
    double tolerance = 0.1; // the Hellinger distance that is near enough
};

// The posterior at one resolution, beside that at the reference.
struct Rung {
    std::size_t count = 0;
    std::optional<Distance> distance; // none between grids, whose priors differ
    std::vector<Move> moves;          // of each probe
};

struct Refinement {
    Against against = Against::modes;
    std::size_t stated = 0;
    Rung reference;
    std::vector<Rung> rungs; // in rising count
    std::vector<Probe> probes;
    std::optional<PowerLaw> law; // of the distance from the limit; none if it is 0 in the end, or too large
    bool ends_at_zero = false;
    std::optional<std::size_t> enough; // the least count that is within the tolerance
    bool is_extrapolated = false;      // that count
    std::vector<Against> others;       // that the model could be refined against
    Doubts doubts;
};

Refinement measure_refinement(const Study& study, const RefinementRequest& request);

} // namespace bip::studies
