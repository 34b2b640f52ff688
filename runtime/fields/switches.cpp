// Cutting segments where a part of a formula changes sign.
#include "runtime/fields/adaptive.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace bip {
namespace {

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

} // namespace bip
