// The kernel for large sparse linear maps. It moves one latent, or site, at a time.
#pragma once

#include "runtime/graph/program.hpp"
#include "runtime/kernels/tuned.hpp"

namespace bip {

// Sites whose prior ties each to its neighbours, in place of their own laws. With u for the sites:
//
//     Π law((u[after] − u[before] − location) / scale) · |scale|^−rank · level((mean u − its location) / its
//     scale)
//
// The two locations and scales depend on θ. The rank is the count of sites, less 1 if there is a level.
struct Lattice {
    static constexpr std::size_t outside = -1; // a neighbour whose u is 0

    enum Parameter : std::size_t { location, scale, level_location, level_scale, parameter_count };

    struct Pair {
        std::size_t after = 0; // from the first of `sites`
        std::size_t before = 0;
    };

    IndexRange sites;
    std::vector<Pair> pairs; // a site is in at most four
    LawRef law;
    LawRef level;   // null if the border is tied to 0
    Support bounds; // of each site

    // From modes of about unit variance to u at a scale of 1, and back. Null if the scale is fixed.
    OperatorRef colouring;
    OperatorRef whitening;
};

// Poisson counts, whose rates or log rates are the prediction. The linear model's own data and noise are then
// a rough likeness, and all sites are cells of lattices.
struct Counts {
    static constexpr double first_guess = 0.5; // of a rate, less its count

    bool is_logarithmic = false;
    std::vector<double> values;
};

// The latents of `linear` may have any laws. Its scales are followed by each lattice's parameters.
struct SiteModel {
    LinearModelRef linear;
    OperatorRef map;               // A
    std::vector<Lattice> lattices; // in the order of their sites
    ProgramRef to_stated; // from a state of `linear` to the one that is logged; null if they are the same
    std::optional<Counts> counts;
};

// With fewer, it is chosen only if it does well in a trial.
inline constexpr std::size_t many_sites = 1000;

// What it is to beat: the collapsed kernel and the general ones, only the general ones, or none.
enum class SiteStanding { rivalled, last_tuned, asked_for };

KernelOrReason site_kernel(SiteModel model, SiteStanding standing);

} // namespace bip
