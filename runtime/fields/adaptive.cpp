#include "runtime/fields/adaptive.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/mesh.hpp"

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

Buffer probed(std::span<const Segment> segments, const Probes& probes, double inset,
              const TaggedFunction& function) {
    Buffer tags;
    Buffer points;
    for (const Segment& segment : segments) {
        const double margin = std::min(inset, (segment.to - segment.from) / 1000);
        for (const double t : probes.places) {
            tags.push_back(segment.tag);
            points.push_back(std::clamp(std::lerp(segment.from, segment.to, t), segment.from + margin,
                                        segment.to - margin));
        }
    }
    return function(constant(std::move(tags)), constant(std::move(points)))->entries;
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

// A typical large value: poles and outliers do not count.
double size_of(Buffer values) {
    std::erase_if(values, [](double value) { return !std::isfinite(value) || value == 0; });
    if (values.empty())
        return 0;
    const auto rank = values.begin() + static_cast<std::ptrdiff_t>(values.size() * 9 / 10);
    std::ranges::nth_element(values, rank, {}, [](double value) { return std::abs(value); });
    return std::abs(*rank);
}

} // namespace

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
        const Buffer all = probed(segments, probes, inset, function);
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
