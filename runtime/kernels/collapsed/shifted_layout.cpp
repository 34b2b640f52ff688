// Each rung's log density touches the law's at one point, and is narrower by some factor than the widest that
// would lie under it everywhere. Wide rungs let a latent move far without changing its rung.
#include "runtime/kernels/collapsed/layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bip::collapsed {
namespace {

constexpr double depth = 700; // of the log density, to which the tails are followed
constexpr std::size_t most_rungs = 800;

// The log density on a grid.
struct Profile {
    std::vector<double> places;
    std::vector<double> heights;
};

struct Rung {
    double mean = 0;
    double variance = 0;
    double gap = 0; // to the next point of contact
};

// By ternary search over the quantiles.
double mode_of(const StandardLaw& law) {
    double low = -8;
    double high = 8;
    while (high - low > 1e-3) {
        const double third = (high - low) / 3;
        if (law.log_density(law.from_normal(low + third)) < law.log_density(law.from_normal(high - third)))
            low += third;
        else
            high -= third;
    }
    return law.from_normal(low);
}

// The distance from the centre within which no detail is fitted.
double core_of(const StandardLaw& law, double centre) {
    double core = 1e-6;
    while (core > 1e-100 && law.cdf(centre + core) - law.cdf(centre - core) > 1e-6)
        core /= 2;
    return core;
}

// Returns the distance at which this side ends.
double add_side(const StandardLaw& law, double centre, double step, Profile& profile) {
    for (double offset = step;; offset *= 1.04) {
        const double place = centre + offset;
        const double height = law.log_density(place);
        profile.places.push_back(place);
        profile.heights.push_back(height);
        const double beyond = step > 0 ? law.survival(place) : law.cdf(place);
        const double distance = std::abs(offset);
        if ((beyond < 1e-12 && (!(height > -depth) || distance > 1e10)) || distance > 1e100)
            return distance;
    }
}

// The curvature of the log density, where it ends, is well above that at half the distance.
bool is_lighter_than_normal(const StandardLaw& law, double centre, double end) {
    return !(law.slope(centre + end) / law.slope(centre + end / 2) < 2.6);
}

Rung rung_at(const StandardLaw& law, const Profile& profile, double place, double distance,
             double narrowing) {
    const double height = law.log_density(place);
    const double slope = law.slope(place);
    const double step = 0.01 * distance;
    const double curvature = (law.slope(place - step) - law.slope(place + step)) / (2 * step);
    double precision = 0;
    for (std::size_t i = 0; i < profile.places.size(); ++i) {
        const double run = profile.places[i] - place;
        const double excess = height + slope * run - profile.heights[i]; // of the tangent
        if (excess > 1e-3)
            precision = std::max(precision, 2 * excess / (run * run));
    }
    precision = narrowing * std::max(precision, 1.8 * curvature);
    // Given the value, the mean of a rung has the variance v · (1 − v · curvature), and moves at that rate.
    return {place + slope / precision, 1 / precision,
            (1 + 0.5 / narrowing) / std::sqrt(precision - std::min(curvature, 0.0))};
}

} // namespace

std::expected<Layout, std::string> shifted_layout(const StandardLaw& law, double narrowing) {
    Layout layout{.centre = law.is_symmetric() ? 0 : mode_of(law)};
    const double centre = layout.centre;
    const double core = core_of(law, centre);
    if (core < std::max(1e-99, 1e-12 * std::abs(centre)))
        return std::unexpected("a prior law has too sharp a peak to compute with");
    Profile profile;
    const std::array ends{-add_side(law, centre, -core, profile), add_side(law, centre, core, profile)};
    // Every wide rung adds to the fit in a hole, so each must stay well under the law there.
    if (law.log_density(centre + 10 * core) > law.log_density(centre + core) + 1e-3 && law.is_symmetric()) {
        profile.places.push_back(centre);
        profile.heights.push_back(law.log_density(centre + core) - 7);
    }
    for (const double end : ends) {
        if (is_lighter_than_normal(law, centre, end))
            return std::unexpected("a prior law has a lighter tail than any mixture of normals");
        const auto place_at = [&](double distance) { return centre + std::copysign(distance, end); };
        const auto at = [&](double distance) {
            return rung_at(law, profile, place_at(distance), distance, narrowing);
        };
        double distance = 3 * core;
        while (at(distance).gap > 2 * distance)
            distance *= 1.1;
        layout.points.push_back(place_at(distance / 2));
        while (distance < std::abs(end) && layout.means.size() < most_rungs) {
            const Rung rung = at(distance);
            layout.means.push_back(rung.mean);
            layout.variances.push_back(rung.variance);
            const double gap = at(distance + rung.gap / 2).gap;
            for (int third = 0; third < 3; ++third)
                layout.points.push_back(place_at(distance + third * gap / 3));
            distance += gap;
        }
    }
    if (layout.means.size() >= most_rungs)
        return std::unexpected("a prior law needs too many normals to imitate it");
    std::ranges::sort(layout.points);
    return layout;
}

} // namespace bip::collapsed
