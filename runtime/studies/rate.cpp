#include "runtime/studies/rate.hpp"

#include "compiler/limits.hpp"

#include <fmt/format.h>

#include <ranges>

namespace bip::studies {
namespace {

bool is_falling(const PowerLaw& law) {
    return law.exponent <= -2 * law.error;
}

} // namespace

// On the finest four rungs that can be trusted, since the law holds only in the limit.
void fit_rate(Refinement& result, const FiniteReference& reference) {
    std::vector<SizedDistance> points;
    std::vector<std::size_t> doubtful;
    for (const Rung& rung : std::views::reverse(result.rungs)) {
        const Distance& distance = *rung.distance;
        const double most = points.size() < 2 ? farthest_distance : asymptotic_distance;
        if (distance.rests_on_few_draws())
            doubtful.insert(doubtful.begin(), rung.count);
        else if (points.size() < 4 && !distance.is_zero() && distance.hellinger.value() < most)
            points.push_back({static_cast<double>(rung.count), distance.hellinger});
    }
    std::vector<std::string>& reasons = result.doubts.reasons;
    if (!doubtful.empty())
        reasons.push_back(
            fmt::format("at {}, a few rare draws make up the distance, so its error is no guide",
                        fmt::join(doubtful, ", ")));
    result.ends_at_zero = result.rungs.back().distance->is_zero();
    if (result.ends_at_zero)
        return;
    if (points.size() >= 2)
        result.law = fit_power_law(points, reference);
    // Large distances that hardly fall say nothing of the limit.
    if (result.law && points.front().hellinger.value() >= asymptotic_distance && !is_falling(*result.law))
        result.law.reset();
    if (!result.law) {
        reasons.push_back(fmt::format("no rate is fitted: that takes two distances that can be trusted, are "
                                      "below {} and fall; a larger --reference may give them",
                                      farthest_distance));
        return;
    }
    if (points.back().hellinger.value() >= asymptotic_distance)
        reasons.push_back(
            fmt::format("the rate is fitted to distances above {}, and may not be that of the limit",
                        asymptotic_distance));
}

void advise(Refinement& result, const Resolutions& resolutions, const FiniteReference& reference,
            double tolerance) {
    for (const Rung& rung : std::views::reverse(result.rungs)) {
        const double share =
            result.law ? reference.share_seen(static_cast<double>(rung.count), result.law->exponent) : 1;
        if (unsaturated(rung.distance->hellinger.value()) / share > unsaturated(tolerance))
            break;
        result.enough = rung.count;
    }
    // Far from the limit, the law is not to be carried further.
    if (result.enough || !result.law || !is_falling(*result.law) ||
        result.rungs.back().distance->hellinger.value() >= asymptotic_distance)
        return;
    const double needed = std::pow(unsaturated(tolerance) / result.law->factor, 1 / result.law->exponent);
    if (needed > limits::count)
        return;
    std::size_t resolution = resolutions.with_count(static_cast<double>(result.rungs.back().count)) * 2;
    while (static_cast<double>(resolutions.count(resolution)) < needed)
        resolution *= 2;
    result.enough = resolutions.count(resolution);
    result.is_extrapolated = true;
}

} // namespace bip::studies
