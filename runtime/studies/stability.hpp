// How far the posterior moves when the data do.
#pragma once

#include "runtime/studies/distance.hpp"
#include "runtime/studies/probes.hpp"

namespace bip::studies {

struct Perturbed {
    double size = 0;            // the Euclidean norm of the change
    std::vector<double> change; // of the data of all the observations, in order
    Distance distance;
    bool is_bridged = false; // sampled at the changed data too; else the draws were reweighted
    std::vector<Move> moves; // of each probe
};

struct Stability {
    std::vector<Perturbed> steps; // in rising size
    std::vector<Probe> probes;
    std::optional<PowerLaw> law; // of the Hellinger distance against the size
    Doubts doubts;
};

// Without `sizes`, they halve from the largest at which the posteriors still overlap well.
Stability measure_stability(const Study& study, std::span<const double> sizes = {});

} // namespace bip::studies
