// The greatest size of a known function, by branch and bound.
#include "runtime/fields/trace.hpp"

#include <limits>
#include <queue>

namespace bip {
namespace {

struct Candidate {
    std::pair<double, double> promise; // the bound, then the size at the centre
    Region region;

    bool operator<(const Candidate& other) const { return promise < other.promise; }
};

// Whether the trace is unbounded there, and the function still grows on the last stretch of the way to it.
bool is_pole(const Trace& trace, const Region& whole, std::array<double, 2> place, double size) {
    const auto rounding = [&](std::size_t axis) {
        return rounding_between(whole[axis].low, whole[axis].high);
    };
    const auto around = [](double centre, double margin) { return Bounds{centre, centre}.widened(margin); };
    if (std::isfinite(
            trace.over({around(place[0], 8 * rounding(0)), around(place[1], 8 * rounding(1))}).range.size()))
        return false;
    for (const double across : {-618.0, 618.0}) {
        for (const double along : {-1000.0, 1000.0}) {
            const double x = place[0] + across * rounding(0);
            const double y = place[1] + along * rounding(1);
            if (x >= whole[0].low && x <= whole[0].high && y >= whole[1].low && y <= whole[1].high &&
                std::abs(trace.over({around(x, 0), around(y, 0)}).centre) > (1 - 1e-6) * size)
                return false;
        }
    }
    return true;
}

} // namespace

double searched_supremum(const TaggedFunction& function, const Region& region) {
    constexpr int most_halvings = 10'000;
    const Trace trace(function);
    if (trace.empty())
        return 0;
    double best = 0;
    std::array place{region[0].middle(), region[1].middle()};
    std::priority_queue<Candidate> open;
    const auto visit = [&](const Region& part) {
        const Enclosure own = trace.over(part);
        const double size = std::fmax(std::abs(own.centre), 0);
        if (size > best) {
            const std::array centre{part[0].middle(), part[1].middle()};
            const double rounding = trace.over({{{centre[0], centre[0]}, {centre[1], centre[1]}}}).rounding;
            if (const double sure = std::isinf(size) ? size : size - rounding; sure > best) {
                best = sure;
                place = centre;
            }
        }
        open.push({{std::fmax(own.range.size(), size), size}, part});
    };
    visit(region);
    for (int halving = 0; halving < most_halvings && !open.empty(); ++halving) {
        const auto [promise, part] = open.top();
        open.pop();
        if (promise.first <= (1 + 1e-12) * best)
            break;
        const auto roundings = [&](std::size_t axis) {
            return std::fmax(part[axis].width() / rounding_between(region[axis].low, region[axis].high), 0);
        };
        const std::size_t axis = roundings(0) > roundings(1) ? 0 : 1;
        if (roundings(axis) <= 1)
            continue;
        std::array halves{part, part};
        halves[0][axis].high = halves[1][axis].low = part[axis].middle();
        std::ranges::for_each(halves, visit);
    }
    if (std::isinf(best) || is_pole(trace, region, place, best))
        return std::numeric_limits<double>::infinity();
    return std::fmax(std::abs(function(filled(place[0]), filled(place[1]))->entries.front()), 0);
}

} // namespace bip
