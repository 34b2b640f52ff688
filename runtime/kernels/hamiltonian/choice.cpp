// Chooses each entry's coordinate from the survey's sums.
#include "runtime/kernels/hamiltonian/survey.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace bip::hamiltonian {
namespace {

using enum Survey::Sum;

// Of all the chains together, so that it is not taken for small where they are stuck.
double variance_of(std::span<const double> sums, Survey::Sum values, Survey::Sum squares) {
    constexpr double rounding = 1e-13;
    return sums[squares] / sums[paths] * (1 - rounding) - std::pow(sums[values] / sums[paths], 2);
}

// What the sums say of one entry.
struct Findings {
    Findings(std::span<const double> sums, bool is_correlated, double step)
        : scale(std::exp(sums[log_scales] / sums[paths])), slope(std::exp(sums[log_slopes] / sums[paths])),
          mean(sums[places] / sums[paths]), sd(std::sqrt(std::max(sums[step_squares] / sums[strides],
                                                                  variance_of(sums, places, place_squares)))),
          is_clear(sums[paths] >= 8 && sd > 0 && sums[gaps] / sums[paths] > 3.5 * sd) {
        // A bend matters only if it is stiff enough to have shortened the step.
        const double stiffness =
            std::exp(sums[log_curvatures] / sums[paths]) * variance_of(sums, noises, noise_squares);
        is_bent = (sums[bends] > 0.4 * sums[paths] || stiffness > 3) && stiffness * step * step > 0.25;
        // The regression is blurred by the pull of other entries. Then θ must have stayed well within its
        // prior.
        const double regressed = sums[products] / sums[step_squares];
        const double error = std::sqrt(
            std::max(sums[change_squares] / sums[step_squares] - regressed * regressed, 0.0) / sums[paths]);
        const double width = scale * slope;
        if (regressed > 4 * error) {
            precision = regressed;
            mean += sums[gradients] / sums[paths] / regressed;
        } else if (!is_correlated && 3 * sd < width) {
            precision = 1 / (sd * sd);
        }
        information = precision * width * width;
        is_clear = is_clear && std::isfinite(information + mean);
    }

    double scale; // typical, as is the slope
    double slope;
    double mean; // of θ, by the data
    double sd;
    bool is_clear; // of walls and poles, so that it could have its own coordinate
    bool is_bent = false;
    double precision = 0;   // of θ, by the data
    double information = 0; // that, over the prior's
};

constexpr double some_information = 0.1;
constexpr double much_information = 8;

// The noise of a normal entry is as straight as the entry, so only a hierarchy gives it its own coordinate.
// Other laws give up theirs, which tames their tails and kinks, only for strong data or a ridge that it
// bends.
std::vector<bool> wanted_own(const Part& part, std::span<const Findings> findings, bool is_slow,
                             std::span<const double> was_own) {
    const auto is_informed = [](const Findings& entry) { return entry.information > some_information; };
    const auto can_straighten = [](const Findings& entry) { return entry.is_bent && entry.is_clear; };
    const bool is_bent = is_slow && std::ranges::any_of(findings, can_straighten);
    const bool is_linked = part.is_in_hierarchy() || part.laws.fixed.empty();
    // Centring through a factor takes a second factorisation at each step.
    const bool may_pay = !part.factor || is_slow || was_own.front() != 0;
    std::vector<bool> is_own(findings.size(),
                             part.is_normal() && may_pay && std::ranges::any_of(findings, is_informed));
    for (std::size_t i = 0; i < findings.size() && !part.is_normal(); ++i) {
        const Findings& entry = findings[i];
        is_own[i] = entry.is_clear &&
                    (((is_linked || is_bent) && entry.information > much_information) ||
                     (entry.is_bent && (is_slow || was_own[i] != 0)) || (!is_linked && was_own[i] != 0));
    }
    return is_own;
}

} // namespace

bool choose_coordinates(const BlockGraph& graph, std::span<const double> sums, bool is_slow, double step,
                        const Choices& choices, std::span<double> scales) {
    bool has_changed = false;
    for (const Part& part : graph.parts | std::views::filter(&Part::has_choices)) {
        std::vector<Findings> findings;
        findings.reserve(part.size());
        for (std::size_t i = 0; i < part.size(); ++i)
            findings.emplace_back(sums.subspan((part.offset + i) * sum_count, sum_count),
                                  part.factor != nullptr, step);
        const std::vector<bool> is_own =
            wanted_own(part, findings, is_slow, choices.is_own.subspan(part.offset, part.size()));
        for (std::size_t i = 0; i < part.size(); ++i) {
            const Findings& entry = findings[i];
            const std::size_t at = part.offset + i;
            const bool is_centred = is_own[i] && entry.is_clear && part.is_in_hierarchy();
            // Where the law is wider than a standard normal, its entry is centred sooner.
            const double precision =
                is_centred ? entry.precision * std::max(entry.slope * entry.slope, 1.0) : 0;
            if (is_own[i] == (choices.is_own[at] != 0) && precision == choices.precision[at])
                continue;
            has_changed = true;
            choices.is_own[at] = is_own[i] ? 1 : 0;
            choices.precision[at] = precision;
            choices.pull[at] = precision > 0 ? precision * entry.mean : 0;
            const double own_sd =
                entry.sd / entry.scale * std::sqrt(1 + precision * entry.scale * entry.scale);
            const double in_noise = is_own[i] ? own_sd / entry.slope : entry.sd / (entry.scale * entry.slope);
            const double scale = std::min(in_noise, 1.0) * (is_own[i] ? entry.slope : 1);
            scales[at] = std::isnormal(scale) ? scale : 1;
        }
    }
    return has_changed;
}

} // namespace bip::hamiltonian
