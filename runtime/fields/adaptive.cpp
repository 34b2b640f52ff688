#include "runtime/fields/adaptive.hpp"

#include "compiler/fault.hpp"
#include "runtime/fields/poles.hpp"
#include "runtime/fields/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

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

const Probes& probes() {
    static const Probes only;
    return only;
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

// The function's polynomial on a segment, through its values at the nodes.
struct Fit {
    Segment segment;
    std::span<const double> values;

    double at(double point) const {
        std::array<double, node_count> shares{};
        gauss_rule(node_count).lagrange((point - segment.from) / (segment.to - segment.from), shares);
        return dot(shares, values);
    }
};

class Bisection {
public:
    Bisection(const Segment& whole, const TaggedFunction& function, const Trace& trace, Fineness fineness)
        : whole_(whole), function_(&function), trace_(&trace), error_(fineness.error),
          length_(whole.to - whole.from), inset_(4 * rounding_between(whole.from, whole.to)),
          sliver_(std::max(fineness.sliver * length_, 250 * inset_)) {}

    // A pole's mass is found only if it is at the end of a sliver, so the search is repeated with such cuts.
    std::vector<Segment> of(const std::vector<Segment>& segments) {
        halve(segments);
        const Mesh given = mesh_of(segments);
        Mesh cuts;
        for (const double place : pole_places(slivers_, whole_, *function_))
            if (std::ranges::none_of(given.breaks,
                                     [&](double end) { return std::abs(place - end) <= sliver_ / 1000; }))
                cuts.breaks.push_back(place);
        if (!cuts.breaks.empty())
            halve(segments_between(merged(given, cuts).breaks, whole_.tag));
        for (const Sliver& sliver : slivers_) {
            done_.push_back(sliver.segment);
            done_.back().mass = pole_mass(sliver, whole_, *function_, *size_);
        }
        std::ranges::sort(done_, {}, &Segment::from);
        return done_;
    }

private:
    void halve(std::vector<Segment> segments) {
        const std::size_t count = probes().places.size();
        const std::size_t budget = 20'000 + 64 * segments.size();
        done_.clear();
        slivers_.clear();
        while (!segments.empty()) {
            const Buffer all = probed(segments, probes().places, inset_, *function_)->entries;
            size_ = size_ ? size_ : size_of(all);
            std::vector<Segment> halves;
            for (std::size_t i = 0; i < segments.size(); ++i) {
                const Segment& segment = segments[i];
                const auto values = std::span(all).subspan(i * count, count);
                const double middle = std::midpoint(segment.from, segment.to);
                if (!is_rough({segment, values.first(node_count)}, values.subspan(node_count)))
                    done_.push_back(segment);
                else if (segment.to - segment.from > sliver_)
                    halves.insert(halves.end(),
                                  {{segment.from, middle, segment.tag}, {middle, segment.to, segment.tag}});
                else
                    slivers_.push_back({segment, {std::from_range, values.first(node_count)}});
            }
            if (!halves.empty() && done_.size() + slivers_.size() + halves.size() > budget)
                fail(fmt::format("this function varies too quickly near {:.6g} to be integrated",
                                 halves[halves.size() / 2].from));
            segments = std::move(halves);
        }
        std::ranges::sort(slivers_, {}, [](const Sliver& sliver) { return sliver.segment.from; });
    }

    bool is_rough(const Fit& fit, std::span<const double> tests) {
        const double width = fit.segment.to - fit.segment.from;
        const auto [least, most] = std::ranges::minmax(fit.values);
        const double height = std::max(-least, most);
        // Rounding in the places moves the values by their slope; a short piece may be rougher.
        const double allowed = error_ * (std::max(*size_, height) + *size_ * length_ / width / 100) +
                               (most - least) * 4 * inset_ / width + 1e-300;
        double misfit = 0;
        for (std::size_t test = 0; test < tests.size(); ++test) {
            const double own = std::abs(dot(probes().predictions.row(test), fit.values) - tests[test]);
            if (own > allowed && !is_rounding(own, fit, probes().places[node_count + test], height))
                return true;
            misfit = own < 1e-3 * height ? std::max(misfit, own) : misfit;
        }
        return width > sliver_ && hides_something(fit, std::max(allowed, misfit));
    }

    // Whether a test's misfit is only rounding: that of the nodes, or that of an end, as in (1 − cos x) / x².
    bool is_rounding(double misfit, const Fit& fit, double fraction, double height) const {
        const Segment& segment = fit.segment;
        if (misfit < 1e-3 * height && misfit < rounding_at(std::midpoint(segment.from, segment.to)))
            return true;
        return (fraction == 0 || fraction == 1) &&
               misfit < rounding_at(fraction == 0 ? segment.from + inset_ : segment.to - inset_) / 4;
    }

    double rounding_at(double point) const { return 16 * over({point, point}).rounding; }
    Enclosure over(Bounds points) const { return trace_->over({{{whole_.tag, whole_.tag}, points}}); }

    // Halves the stretches where the trace allows the most, in search of a point that the fit misses.
    bool hides_something(const Fit& fit, double allowed) {
        constexpr int most_halvings = 256;
        const Bounds inside = Bounds{fit.segment.from, fit.segment.to}.widened(-inset_);
        const double first = over(inside).hidden;
        if (!(first > allowed))
            return false;
        std::priority_queue<std::array<double, 3>> open;
        open.push({first, inside.low, inside.high});
        double gap = 100 * allowed;
        std::optional<Bounds> found;
        for (int halving = 0; halving < most_halvings && !open.empty() && open.top()[0] > 2 * gap;
             ++halving) {
            const Bounds stretch{open.top()[1], open.top()[2]};
            open.pop();
            for (const Bounds half :
                 {Bounds{stretch.low, stretch.middle()}, {stretch.middle(), stretch.high}}) {
                const Enclosure own = over(half);
                if (const double miss = std::abs(own.centre - fit.at(half.middle()));
                    miss > gap && miss > rounding_at(half.middle())) {
                    gap = miss;
                    found = half;
                }
                if (half.width() > sliver_ && own.hidden > gap)
                    open.push({own.hidden, half.low, half.high});
            }
        }
        if (!found)
            return false;
        // The trace reads other fields from their pieces, so the function itself has the last word.
        const double miss =
            std::abs((*function_)(filled(whole_.tag), filled(found->middle()))->entries.front() -
                     fit.at(found->middle()));
        if (std::isfinite(miss))
            size_ = std::max(*size_, miss * found->width() / length_);
        return miss > 100 * allowed;
    }

    Segment whole_;
    const TaggedFunction* function_;
    const Trace* trace_;
    double error_;
    double length_;
    double inset_;
    double sliver_;
    std::optional<double> size_;
    std::vector<Segment> done_;
    std::vector<Sliver> slivers_;
};

} // namespace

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

Mesh mesh_of(std::span<const Segment> segments) {
    Mesh mesh{{segments.front().from}, smooth_degree};
    for (const Segment& segment : segments)
        mesh.breaks.push_back(segment.to);
    return mesh;
}

std::vector<Segment> resolved(const std::vector<Segment>& segments, const TaggedFunction& function,
                              const Trace& trace, Fineness fineness) {
    const Segment whole{segments.front().from, segments.back().to, segments.front().tag};
    return Bisection(whole, function, trace, fineness).of(segments);
}

Value with_poles(Buffer values, std::span<const Segment> segments) {
    for (std::size_t i = 0; i < segments.size(); ++i)
        if (const Segment& segment = segments[i]; segment.mass)
            std::ranges::fill(std::span(values).subspan(i * node_count, node_count),
                              *segment.mass / (segment.to - segment.from));
    return constant(std::move(values));
}

std::vector<Segment> segments_between(std::span<const double> breaks, double tag) {
    std::vector<Segment> segments;
    for (std::size_t i = 0; i + 1 < breaks.size(); ++i)
        segments.push_back({breaks[i], breaks[i + 1], tag});
    return segments;
}

} // namespace bip
