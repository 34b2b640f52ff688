#include "runtime/laws/stable/integral.hpp"

#include "runtime/operators/gauss_rule.hpp"
#include "runtime/operators/not_finite.hpp"
#include "runtime/operators/vector_math.hpp"

#include <algorithm>
#include <numbers>

namespace bip::stable {
namespace {

using std::numbers::pi;

constexpr double range = 512; // of t
constexpr double integral_tolerance = 1e-11;
constexpr double narrowest = 0x1p-12;

// The greatest value of g · exp(least − g) between two values of g.
double peak_between(double low, double high, double least) {
    const double nearest = std::min(std::max(low, 1.0), high);
    return nearest < 1e300 ? nearest * std::exp(least - nearest) : 0;
}

} // namespace

Integral::Integral(const Triangle& triangle, double flat) : triangle_(triangle), flat_(flat) {}

Integral::Edge Integral::edge(double place) const {
    const double odds = std::exp(place);
    const double after = triangle_.length() / (1 + odds);
    return {place, after * odds, after, triangle_.bend(after * odds, after)};
}

Integral::Panel* Integral::new_panel(const Edge& low, const Edge& high) {
    const double length =
        -std::expm1(low.place - high.place) * (high.before / triangle_.length()) * low.after;
    return &panels_.emplace_back(low, high, length);
}

const std::array<Integral::Panel*, 2>& Integral::halves(Panel& panel) {
    if (panel.halves[0] == nullptr) {
        const Edge middle = edge((panel.low.place + panel.high.place) / 2);
        panel.halves = {new_panel(panel.low, middle), new_panel(middle, panel.high)};
    }
    return panel.halves;
}

const Integral::Nodes& Integral::nodes(Panel& panel) {
    if (panel.nodes != nullptr)
        return *panel.nodes;
    const GaussRule& rule = gauss_rule(node_count);
    const double first = panel.low.place;
    const double width = panel.high.place - first;
    const double length = triangle_.length();
    std::array<double, node_count> before;
    std::array<double, node_count> after;
    Nodes& made = nodes_.emplace_back();
#pragma omp simd
    for (std::size_t i = 0; i < node_count; ++i) {
        const double odds = std::exp(first + width * rule.nodes[i]);
        after[i] = length / (1 + odds);
        before[i] = after[i] * odds;
        made.weights[i] = width * rule.weights[i] * before[i] / (1 + odds);
    }
    triangle_.bends(before, after, made.bends);
    panel.nodes = &made;
    return made;
}

// Where log g is steep in t, each integral is its value at the mean of log g, which is −γ. The relative
// error is the square of the peak's width.
bool Integral::sum_narrow_peak(Sums& sums) {
    const double target = -std::numbers::egamma - sums.level;
    const auto is_steep = [&](const Panel& panel) {
        return panel.low.bend <= target && target <= panel.high.bend && panel.high.bend - panel.low.bend > 12;
    };
    Panel* panel = &panels_.front();
    while (is_steep(*panel) && panel->high.place - panel->low.place > narrowest) {
        const auto [lower, upper] = halves(*panel);
        panel = target < lower->high.bend ? lower : upper;
    }
    if (!is_steep(*panel))
        return false;

    constexpr double step = narrowest / 16;
    const double run = narrowest / (panel->high.bend - panel->low.bend);
    double place = panel->low.place + (target - panel->low.bend) * run;
    place += (target - edge(place).bend) * run;
    const Edge peak = edge(place);
    const Edge left = edge(place - step);
    const Edge right = edge(place + step);
    sums.small = peak.before;
    sums.large = peak.after;
    sums.density =
        peak.before / triangle_.length() * peak.after * (right.place - left.place) / (right.bend - left.bend);
    return true;
}

// Of exp(−g) and 1 − exp(−g), the lesser is integrated, and the other is the rest of the panel's length.
void Integral::sum_nodes(Panel& panel, Sums& sums) {
    const Nodes& at = nodes(panel);
    const double level = sums.level;
    const double least = sums.least;
    double density = 0;
    double lesser = 0;
    if (level + at.bends[node_count / 2] > 0) {
#pragma omp simd reduction(+ : density, lesser)
        for (std::size_t i = 0; i < node_count; ++i) {
            const double g = std::exp(std::min(level + at.bends[i], 20.0));
            const double term = at.weights[i] * std::exp(std::max(least - g, -600.0));
            density += term * g;
            lesser += term;
        }
        sums.density += density;
        sums.small += lesser;
        sums.large += panel.length - (least < 1e-17 ? lesser : lesser * std::exp(-least));
        return;
    }
#pragma omp simd reduction(+ : density, lesser)
    for (std::size_t i = 0; i < node_count; ++i) {
        const double g = std::exp(std::clamp(level + at.bends[i], -700.0, 6.0));
        const double drop = -std::expm1(-g);
        density += at.weights[i] * g * (1 - drop);
        lesser += at.weights[i] * drop;
    }
    const double unit = least < 1e-17 ? 1 : std::exp(least);
    sums.density += density * unit;
    sums.small += (panel.length - lesser) * unit;
    sums.large += lesser;
}

// `low` and `high` are g at the panel's ends, and `bound` is the most that it can add to the density.
// The half that may add more goes first, so that the other can be judged against a sum that is nearly whole.
void Integral::sum(Panel& panel, double low, double high, double bound, Sums& sums) {
    const double allowed = integral_tolerance * sums.density;
    if (!(bound > allowed)) {
        if (high < 1)
            sums.small += panel.length * std::exp(sums.least);
        else
            sums.large += panel.length;
        return;
    }
    // The rule's relative error is about exp(−25 / coarseness).
    const double width = panel.high.place - panel.low.place;
    const double rise = panel.high.bend - panel.low.bend;
    const double coarseness = std::max({width / 2, rise / (high < 0.01 ? 12 : 3), (high - low) / 16});
    if (coarseness <= 1 || width < narrowest / 64 ||
        (coarseness < 8 && bound * std::exp(-25 / coarseness) < allowed)) {
        sum_nodes(panel, sums);
        return;
    }
    const auto [lower, upper] = halves(panel);
    const double middle = std::exp(sums.level + lower->high.bend);
    const double lower_bound = lower->length * peak_between(low, middle, sums.least);
    const double upper_bound = upper->length * peak_between(middle, high, sums.least);
    if (lower_bound > upper_bound)
        sum(*lower, low, middle, lower_bound, sums);
    sum(*upper, middle, high, upper_bound, sums);
    if (!(lower_bound > upper_bound))
        sum(*lower, low, middle, lower_bound, sums);
}

Point Integral::at(double offset) {
    const bool ends_at_pivot = triangle_.length_below() == 0;
    if (triangle_.length() == 0)
        return {-infinity, infinity};
    if (ends_at_pivot && triangle_.height(offset) <= 0)
        return {-infinity, -infinity};
    Panel& whole = panels_.empty() ? *new_panel(edge(-range), edge(range)) : panels_.front();

    const Triangle::Level level = triangle_.level(offset, ends_at_pivot ? 0 : flat_);
    const double log_least = level.value + whole.low.bend;
    Sums sums{.level = level.value, .least = std::exp(log_least)};
    double log_density = 0;
    if (sums.least > 1e6) { // far in a light tail, where g = least · (1 + α · before² / 2 + …)
        sums.small = std::sqrt(pi / (2 * triangle_.alpha() * sums.least));
        sums.large = triangle_.length();
        log_density = (std::log(pi / (2 * triangle_.alpha())) + std::min(log_least, 1e3)) / 2;
    } else {
        if (!sum_narrow_peak(sums))
            sum(whole, sums.least, std::exp(level.value + whole.high.bend), infinity, sums);
        log_density = std::log(sums.density);
    }
    log_density += level.log_slope - std::log(pi) - sums.least;

    const double log_small = std::log(sums.small) - sums.least;
    if (!triangle_.is_bounded_below())
        return {log_density, std::log(triangle_.length_below() + sums.large) - log_small};
    const double log_below =
        ends_at_pivot ? log_small : std::log(triangle_.length_below() + std::exp(log_small));
    return {log_density, log_below - std::log(sums.large)};
}

} // namespace bip::stable
