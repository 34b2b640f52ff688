#include "runtime/fields/poles.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

namespace bip {
namespace {

constexpr double far_widths = 1000;

double height_of(const Sliver& sliver) {
    const auto [least, most] = std::ranges::minmax(sliver.values);
    return std::max(-least, most);
}

Segment widened_by(const Segment& segment, double widths, const Segment& whole) {
    const double reach = widths * (segment.to - segment.from);
    return {std::max(segment.from - reach, whole.from), std::min(segment.to + reach, whole.to), segment.tag};
}

double far_height(const Segment& sliver, const Segment& whole, const TaggedFunction& function) {
    const Segment around = widened_by(sliver, far_widths, whole);
    const Buffer far = probed({&around, 1}, std::array{0.0, 1.0}, 0, function)->entries;
    return std::max(std::abs(far[0]), std::abs(far[1]));
}

// If the values follow c · distance^−a from one end, the integral of that. Where a drifts, they are taken to
// follow c / (distance · |log distance|^k), whose integral is k / (k − 1) times as large.
std::optional<double> end_pole_mass(const Sliver& sliver) {
    constexpr std::array<std::size_t, 3> used{2, 7, smooth_degree};
    const std::vector<double>& nodes = gauss_rule(smooth_degree + 1).nodes;
    const bool on_left = std::abs(sliver.values.front()) > std::abs(sliver.values.back());
    const auto value = [&](std::size_t node) { return sliver.values[on_left ? node : smooth_degree - node]; };
    const auto span = [&](std::size_t near, std::size_t far) { return std::log(nodes[far] / nodes[near]); };
    const auto order = [&](std::size_t near, std::size_t far) {
        return std::log(value(near) / value(far)) / span(near, far);
    };
    const double outer = order(used[1], used[2]);
    const double gap = order(used[0], used[1]) - outer;
    if (!(outer > 0.01 && std::abs(gap) < 0.02))
        return std::nullopt;
    const double drift = std::abs(gap) < 2e-4 ? 0 : 2 * gap / span(used[0], used[2]);
    const double decay = 1 - outer + drift * span(used[1], used[2]) / 2;
    const double inverse_k = drift / (decay * decay);
    if (outer > 0.995 || inverse_k > 0.85)
        return std::numeric_limits<double>::infinity() * value(0);
    return (sliver.segment.to - sliver.segment.from) * value(smooth_degree) * std::pow(nodes.back(), outer) /
           (decay * (1 - inverse_k));
}

} // namespace

Buffer pole_places(std::span<const Sliver> slivers, const Segment& whole, const TaggedFunction& function) {
    constexpr std::size_t parts = 16;
    constexpr int zooms = 12;
    const auto adjacent = [](const Sliver& left, const Sliver& right) {
        return left.segment.to == right.segment.from;
    };
    Buffer fractions;
    for (std::size_t part = 0; part <= parts; ++part)
        fractions.push_back(static_cast<double>(part) / parts);
    Buffer places;
    for (const auto run : slivers | std::views::chunk_by(adjacent)) {
        const Sliver& highest = *std::ranges::max_element(run, {}, height_of);
        if (!(height_of(highest) > 1.05 * far_height(highest.segment, whole, function)))
            continue;
        Segment around = widened_by(highest.segment, 0.25, whole);
        double place = 0;
        for (int zoom = 0; zoom < zooms; ++zoom) {
            const Buffer values = probed({&around, 1}, fractions, 0, function)->entries;
            const auto best = std::ranges::max_element(
                values, {}, [](double value) { return std::fmax(std::abs(value), 0); });
            const double step = (around.to - around.from) / parts;
            place = around.from + step * static_cast<double>(best - values.begin());
            around = {std::max(place - step, around.from), std::min(place + step, around.to), around.tag};
            if (step < rounding_between(whole.from, whole.to) / 32)
                break;
        }
        places.push_back(place);
    }
    return places;
}

// A pole inside counts if the values fall off about as 1 / distance, or faster, on both sides of the sliver.
// Its mass is NaN if they have both signs.
std::optional<double> pole_mass(const Sliver& sliver, const Segment& whole, const TaggedFunction& function,
                                double size) {
    if (const std::optional<double> mass = end_pole_mass(sliver); mass || height_of(sliver) <= 1e3 * size)
        return mass;
    const double floor = far_widths / 2 * far_height(sliver.segment, whole, function);
    if (!std::ranges::all_of(sliver.values, [&](double value) { return std::abs(value) > floor; }))
        return std::nullopt;
    const auto [least, most] = std::ranges::minmax(sliver.values);
    return least * std::numeric_limits<double>::infinity() + most * std::numeric_limits<double>::infinity();
}

} // namespace bip
