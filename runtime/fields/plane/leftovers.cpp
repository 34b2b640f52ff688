#include "runtime/fields/plane/leftovers.hpp"

#include "compiler/fault.hpp"

#include <ranges>

namespace bip {
namespace {

// What bisection finds on lines through a few of the rectangles.
struct Findings {
    std::size_t tried = 0;
    std::size_t poles = 0;
    std::size_t jumps = 0;
    std::size_t ridges = 0; // lines that rise and fall in a way that the Gauss rule misses
    double error = 0;       // of that rule on all the rectangles, if those lines are typical

    bool matter(double mass) const { return poles > 0 || (4 * ridges >= tried && error > 1e-6 * mass); }
};

void try_line(Findings& findings, const TracedFunction& function, const Region& region, std::size_t nodes,
              double repeats) {
    const double x = std::lerp(region[0].low, region[0].high, 0.43);
    const Mesh line{{region[1].low, region[1].high}, nodes - 1};
    const std::vector<Segment> segments =
        resolved(segments_between(line.breaks, x), function.at, function.trace, {1e-7, 1e-6});
    const auto values_on = [&](const Mesh& mesh) {
        const Value ys = constant(mesh.nodes());
        return function.at(filled(x, ys->size), ys)->entries;
    };
    const Mesh mesh = mesh_of(segments);
    const Buffer values = values_on(mesh);
    const auto [least, most] = std::ranges::minmax(values);
    double variation = 0;
    for (const auto [before, after] : values | std::views::pairwise)
        variation += std::abs(after - before);
    const double error = std::abs(dot(values, mesh.weights()) - dot(values_on(line), line.weights()));
    ++findings.tried;
    if (std::ranges::any_of(segments, [](const Segment& segment) { return segment.mass.has_value(); }))
        ++findings.poles;
    if (std::ranges::any_of(segments,
                            [&](const Segment& part) { return part.to - part.from < 1e-5 * line.width(0); }))
        ++findings.jumps;
    if (variation > 1.5 * (most - least) && error > 1e-6 * (most - least) * line.width(0)) {
        ++findings.ridges;
        findings.error += repeats * error * region[0].width();
    }
}

Findings findings_on(std::span<const Region> regions, const TracedFunction& function, bool is_transposed,
                     std::size_t nodes) {
    const std::size_t count = std::min(regions.size(), 24UZ);
    const TracedFunction turned = is_transposed ? function.transposed() : function;
    Findings findings;
    for (std::size_t i = 0; i < count; ++i) {
        // By the golden ratio, so that the picks fall in with no pattern of the list.
        const double place = std::fmod(0.6180339887 * static_cast<double>(i), 1);
        Region region = regions[count == regions.size()
                                    ? i
                                    : static_cast<std::size_t>(place * static_cast<double>(regions.size()))];
        if (is_transposed)
            std::swap(region[0], region[1]);
        try_line(findings, turned, region, nodes,
                 static_cast<double>(regions.size()) / static_cast<double>(count));
    }
    return findings;
}

// The ends of the stretches of one axis that the rectangles cover, so that a small feature is not passed by.
Mesh shadow_ends(std::vector<Region> regions, std::size_t axis) {
    constexpr std::size_t most_ends = 32;
    std::ranges::sort(regions, {}, [axis](const Region& region) { return region[axis].low; });
    Mesh ends;
    for (const Region& region : regions) {
        if (ends.breaks.empty() || region[axis].low > ends.breaks.back())
            ends.breaks.insert(ends.breaks.end(), {region[axis].low, region[axis].high});
        ends.breaks.back() = std::max(ends.breaks.back(), region[axis].high);
    }
    return ends.breaks.size() <= most_ends ? ends : Mesh();
}

} // namespace

std::optional<Transects> Leftovers::transects(const TracedFunction& function, std::array<Mesh, 2> lines,
                                              std::size_t nodes, double mass) const {
    bool has_poles = need_lines;
    bool has_jumps = false;
    std::array<std::size_t, 2> crossed{}; // by lines along y, and along x
    for (const bool is_transposed : {false, true}) {
        for (const std::vector<Region>* regions : {&unbounded, &bounded}) {
            const Findings findings = findings_on(*regions, function, is_transposed, nodes);
            has_poles = has_poles || findings.poles > 0;
            has_jumps = has_jumps || findings.jumps > 0;
            crossed[is_transposed ? 1 : 0] += findings.matter(mass) ? findings.poles + findings.ridges : 0;
        }
    }
    if (!has_poles && crossed[0] + crossed[1] == 0)
        return std::nullopt;
    const bool is_transposed = crossed[1] > 2 * crossed[0];
    const std::size_t outer = is_transposed ? 1 : 0;
    lines[outer] = merged(lines[outer], shadow_ends(bounded, outer));
    Transects found(function, lines, is_transposed);
    if (found.is_complete())
        return found;
    if (has_poles || !has_jumps)
        fail("this function varies too quickly to be integrated");
    return std::nullopt;
}

} // namespace bip
