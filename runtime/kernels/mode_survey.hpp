// Finds the modes of a density by climbing from many starts. Each chain surveys, and the surveys are merged.
#pragma once

#include "runtime/kernels/mode_search.hpp"
#include "runtime/kernels/packing.hpp"
#include "runtime/laws/random.hpp"

#include <numeric>

namespace bip {

// Up to so many, a climb by values alone is cheap, and starts can cover the prior.
constexpr std::size_t few_dimensions = 12;

inline double squared_distance(std::span<const double> first, std::span<const double> second) {
    return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0, std::plus{},
                                 [](double a, double b) { return (a - b) * (a - b); });
}

// A local maximum.
struct Summit {
    HyperPoint top;
    Matrix factor;         // as from `climb_to_mode`; empty if the shape is not known
    std::size_t finds = 1; // the independent starts that led here

    // Laplace's estimate, up to a constant. Without a shape, the height.
    double log_mass() const;
};

using Summits = std::vector<Summit>;

void pack(const Summits& summits, Packer packer);
Summits unpack_summits(std::span<const double> numbers);

struct Landscape {
    // Up to a constant, with the prior raised to a power.
    std::function<double(std::span<const double> point, double prior_power)> log_density;
    std::function<void(Random&, std::span<double>)> draw_from_prior;

    // The rest are optional.
    // In place of `climb_to_mode`. Adds to `evaluations`, and is false if it has not reached a top.
    std::function<bool(HyperPoint&, double prior_power, std::size_t& evaluations)> climb;
    // The factor at a top that `climb` reached, which it may raise.
    std::function<Matrix(HyperPoint&)> shape;
    // Replaces a point by its mirror image nearest to the reference, if changes of sign or order keep the
    // density.
    std::function<void(std::span<double> point, std::span<const double> reference)> align;
    // Where each unknown's coordinates begin, then their number.
    std::vector<std::size_t> offsets;

    LogDensity density(double prior_power = 1) const {
        return [this, prior_power](std::span<const double> point) { return log_density(point, prior_power); };
    }
};

// A survey ends after its least climbs if they all reach one summit. Otherwise it goes on until few climbs
// find anything new, or the evaluations run out.
struct SurveyEffort {
    std::size_t least_climbs = 1;
    std::size_t most_evaluations = 0;
    double new_share = 0.04; // of climbs, that counts as few
};

// The first climb is from `start`, which must be possible. The highest summit comes first.
Summits survey(const Landscape& landscape, HyperPoint start, const SurveyEffort& effort, Random& random);

// What the surveys have found together.
struct ModeMap {
    std::size_t maxima = 0; // however slight
    Summits modes;          // those that may hold some of the mass, the heaviest first
    std::size_t heavy = 0;  // how many of them probably do
    // Whether there are more than can be listed, or so many were found only once that others must be missing.
    bool is_crowded = false;
};

ModeMap merge_surveys(const Landscape& landscape, Summits all);

} // namespace bip
