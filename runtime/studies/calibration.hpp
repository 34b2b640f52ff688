// Simulation-based calibration. Unknowns are drawn from the prior, and data from them. If the sampler is
// right, their ranks among draws from the posterior of those data are uniform.
#pragma once

#include "runtime/studies/study.hpp"
#include "runtime/studies/uniformity.hpp"

namespace bip::studies {

// A rank is among one draw fewer than this.
inline constexpr std::size_t rank_bins = 32;

struct Replicate {
    std::vector<double> result; // each rank, then whether its chains converged; empty if it failed
    std::string failure;
};

// Of `parts` shares, share i has the replicates i, i + parts, i + 2 · parts, and so on.
using ReplicateShare = std::vector<Replicate>;
ReplicateShare replicate_share(const Study& study, std::size_t count, std::size_t part, std::size_t parts,
                               Doubts& doubts);

struct CalibrationRequest {
    std::size_t replicates = 200;
    double false_alarm_rate = 0.01; // for all the quantities together
    std::size_t parts = 1;
    std::function<std::vector<ReplicateShare>()> other_shares; // all but the first, made elsewhere meanwhile
};

struct RankedQuantity {
    std::string label;
    std::vector<std::size_t> ranks; // one for each replicate
    double p_value = 1;
    bool is_uniform = true;
};

struct Calibration {
    std::vector<RankedQuantity> quantities; // the log likelihood, then entries of the unknowns and reports
    RankBand band;                          // for each of them
    bool is_uniform = true;
    Doubts doubts;
};

Calibration calibrate(const Study& study, const CalibrationRequest& request);

} // namespace bip::studies
