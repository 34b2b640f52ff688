#include "runtime/fields/adaptive.hpp"

#include "compiler/fault.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace bip {
namespace {

constexpr std::size_t node_count = smooth_degree + 1;

// The Gauss nodes, then places that test their polynomial: just inside each end, and between nodes.
struct Probes {
    std::vector<double> places = gauss_rule(node_count).nodes;
    Matrix predictions{5, node_count};

    Probes() {
        for (const double t : {0.0, 1.0, 0.23, 0.5, 0.84}) {
            gauss_rule(node_count).lagrange(t, predictions.row(places.size() - node_count));
            places.push_back(t);
        }
    }
};

Value probed(std::span<const Segment> segments, std::span<const double> places, double inset,
             const TaggedFunction& function) {
    Buffer tags;
    Buffer points;
    for (const Segment& segment : segments) {
        const double margin = std::min(inset, (segment.to - segment.from) / 1000);
        for (const double t : places) {
            tags.push_back(segment.tag);
            points.push_back(std::clamp(std::lerp(segment.from, segment.to, t), segment.from + margin,
                                        segment.to - margin));
        }
    }
    return function(constant(std::move(tags)), constant(std::move(points)));
}

// If the values follow c · distance^−a from one end, the integral of that.
std::optional<double> pole_mass(const Segment& segment, std::span<const double> values) {
    const std::vector<double>& nodes = gauss_rule(node_count).nodes;
    const bool on_left = std::abs(values[0]) > std::abs(values[node_count - 1]);
    const auto value = [&](std::size_t node) { return values[on_left ? node : node_count - 1 - node]; };
    const auto order = [&](std::size_t near, std::size_t far) {
        return std::log(value(near) / value(far)) / std::log(nodes[far] / nodes[near]);
    };
    const double outer = order(7, node_count - 1);
    const bool power_law = outer > 0.01 && std::abs(order(2, 7) - outer) < 0.02;
    if (!power_law)
        return std::nullopt;
    if (outer > 0.995)
        return std::numeric_limits<double>::infinity() * value(0);
    return (segment.to - segment.from) * value(node_count - 1) * std::pow(nodes.back(), outer) / (1 - outer);
}

// Infinite if the values fall off about as 1 / distance, or faster, on both sides of the sliver; NaN if they
// have both signs too.
std::optional<double> inner_pole_mass(const Segment& sliver, std::span<const double> values,
                                      const Mesh& whole, const TaggedFunction& function) {
    constexpr double widths = 1000;
    const double reach = widths * (sliver.to - sliver.from);
    const Segment around{std::max(sliver.from - reach, whole.breaks.front()),
                         std::min(sliver.to + reach, whole.breaks.back()), sliver.tag};
    const Buffer far = probed({&around, 1}, std::array{0.0, 1.0}, 0, function)->entries;
    const double floor = widths / 2 * std::max(std::abs(far[0]), std::abs(far[1]));
    if (!std::ranges::all_of(values, [&](double value) { return std::abs(value) > floor; }))
        return std::nullopt;
    const auto [least, most] = std::ranges::minmax(values);
    return least * std::numeric_limits<double>::infinity() + most * std::numeric_limits<double>::infinity();
}

// A typical large value: poles and outliers do not count.
double size_of(Buffer values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value) || value == 0; });
    if (values.empty())
        return 0;
    const auto rank = values.begin() + static_cast<std::ptrdiff_t>(values.size() * 9 / 10);
    std::ranges::nth_element(values, rank, {}, [](double value) { return std::abs(value); });
    return std::abs(*rank);
}

// Each bracket holds a change of sign, and is halved until its ends meet. Their upper ends are the roots.
Buffer roots_in(std::vector<Segment> brackets, const TaggedFunction& function) {
    constexpr int halvings = 52;
    const Buffer first = probed(brackets, std::array{0.0}, 0, function)->entries;
    for (int halving = 0; halving < halvings; ++halving) {
        const Buffer middles = probed(brackets, std::array{0.5}, 0, function)->entries;
        for (std::size_t i = 0; i < brackets.size(); ++i) {
            Segment& bracket = brackets[i];
            const double middle = std::midpoint(bracket.from, bracket.to);
            ((middles[i] < 0) == (first[i] < 0) ? bracket.from : bracket.to) = middle;
        }
    }
    Buffer roots(brackets.size());
    std::ranges::transform(brackets, roots.begin(), &Segment::to);
    return roots;
}

} // namespace

std::vector<Segment> cut_at_switches(std::vector<Segment> segments, const Formula& formula, unsigned level) {
    constexpr std::array places{0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0};
    for (const TaggedFunction& function : formula.switches) {
        const Value values = probed(segments, places, 0, function);
        std::vector<Segment> brackets;
        for (std::size_t i = 1; i < values->entries.size(); ++i) {
            const Segment& segment = segments[i / places.size()];
            const std::size_t place = i % places.size();
            if (place > 0 && (values->entries[i - 1] < 0) != (values->entries[i] < 0))
                brackets.push_back({std::lerp(segment.from, segment.to, places[place - 1]),
                                    std::lerp(segment.from, segment.to, places[place]), segment.tag});
        }
        if (brackets.empty())
            continue;
        const Buffer roots = roots_in(std::move(brackets), function);
        Mesh mesh = merged(mesh_of(segments), {{roots.begin(), roots.end()}});
        if (!formula.known)
            for (const double root : roots)
                mesh = mesh.graded_towards(root, level);
        segments = segments_between(mesh.breaks, segments.front().tag);
    }
    return segments;
}

Mesh mesh_of(std::span<const Segment> segments) {
    Mesh mesh{{segments.front().from}, smooth_degree};
    for (const Segment& segment : segments)
        mesh.breaks.push_back(segment.to);
    return mesh;
}

std::vector<Segment> resolved(std::vector<Segment> segments, const TaggedFunction& function) {
    static const Probes probes;
    const Mesh whole{{segments.front().from, segments.back().to}};
    const double length = whole.width(0);
    const double sliver = std::max(1e-10 * length, 1e3 * whole.tolerance());
    const double inset = 4 * whole.tolerance();
    const std::size_t budget = 20'000 + 64 * segments.size();
    std::optional<double> size;
    std::vector<Segment> done;
    while (!segments.empty()) {
        const Buffer all = probed(segments, probes.places, inset, function)->entries;
        size = size ? size : size_of(all);
        std::vector<Segment> halves;
        for (std::size_t i = 0; i < segments.size(); ++i) {
            Segment& segment = segments[i];
            const auto values = std::span(all).subspan(i * probes.places.size(), probes.places.size());
            const auto at_nodes = values.first(node_count);
            const double width = segment.to - segment.from;
            const auto [least, most] = std::ranges::minmax(at_nodes);
            // Rounding in the places moves the values by their slope; a short piece may be rougher.
            const double allowed = 1e-12 * std::max({*size, std::abs(least), std::abs(most)}) +
                                   1e-14 * *size * length / width + (most - least) * 4 * inset / width;
            bool rough = false;
            for (std::size_t probe = 0; probe < probes.predictions.rows; ++probe)
                rough = rough || std::abs(dot(probes.predictions.row(probe), at_nodes) -
                                          values[node_count + probe]) > allowed;
            if (rough && width > sliver) {
                const double middle = std::midpoint(segment.from, segment.to);
                halves.push_back({segment.from, middle, segment.tag});
                halves.push_back({middle, segment.to, segment.tag});
                continue;
            }
            if (rough)
                segment.mass = pole_mass(segment, at_nodes);
            if (rough && !segment.mass && std::max(-least, most) > 1e3 * *size)
                segment.mass = inner_pole_mass(segment, at_nodes, whole, function);
            done.push_back(segment);
        }
        if (done.size() + halves.size() > budget)
            fail(fmt::format("this function varies too quickly near {:.6g} to be integrated",
                             halves.empty() ? done.back().from : halves[halves.size() / 2].from));
        segments = std::move(halves);
    }
    std::ranges::sort(done, {}, &Segment::from);
    return done;
}

std::vector<Segment> segments_between(std::span<const double> breaks, double tag) {
    std::vector<Segment> segments;
    for (std::size_t i = 0; i + 1 < breaks.size(); ++i)
        segments.push_back({breaks[i], breaks[i + 1], tag});
    return segments;
}

} // namespace bip
