// The local maxima of a density: telling them apart, and weighing them.
#pragma once

#include "runtime/kernels/mode_search.hpp"
#include "runtime/kernels/packing.hpp"
#include "runtime/laws/random.hpp"

#include <numeric>

namespace bip {

// A summit lower than the highest by more than this is unlikely to hold mass, whatever its width.
constexpr double contending = 20;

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

inline double height_of(const Summit& summit) {
    return summit.top.log_density;
}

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

// True if the summit is new.
bool add_summit(Summits& known, Summit found, const Landscape& landscape);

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
