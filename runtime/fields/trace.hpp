// Interval arithmetic on a known function. It tells where samples could miss a peak, an edge or a pole.
#pragma once

#include "runtime/fields/adaptive.hpp"

#include <array>
#include <cmath>

namespace bip {

struct Bounds {
    double low = 0;
    double high = 0;

    double width() const { return high - low; }
    double middle() const { return low + width() / 2; }
    double size() const { return std::max(std::abs(low), std::abs(high)); }
    // A negative margin narrows it.
    Bounds widened(double margin) const { return {low - margin, high + margin}; }
};

// Of the tags and of the points; in the plane, of x and of y.
using Region = std::array<Bounds, 2>;

// What a function does on a region. Rounding is not directed, so this guides a search and proves nothing.
struct Enclosure {
    double centre = 0; // the value there
    Bounds range;
    std::array<Bounds, 2> slopes{};
    double hidden = 0;   // the height of what may be too narrow for samples to show
    double rounding = 0; // of the value, if the region is a point
};

// One number of a trace, from earlier ones.
struct TraceLine {
    enum class Kind : std::uint8_t { coordinate, sum, product, function, wrapping, opaque };
    enum class Shape : std::uint8_t { smooth, kink, jump, wave, tangent };

    Kind kind = Kind::sum;
    std::vector<std::size_t> inputs;
    std::vector<double> weights; // of a sum's inputs
    double number = 0;           // that a sum adds, or that a function takes as its second input
    StepRef step;
    Shape shape = Shape::smooth;
    double turn = 0;       // unless it is a wave, a function and its slope are monotone on each side of this
    Value vertex;          // if it is opaque
    std::size_t entry = 0; // of that vertex, or which coordinate
};

class Trace {
public:
    Trace() = default;
    // It is empty unless the function is known, and is arithmetic on its arguments and on values of fields.
    explicit Trace(const TaggedFunction& function);

    bool empty() const { return lines_.empty(); }
    // With the tags and the points exchanged.
    Trace transposed() const;
    // enclosure.cpp: all zeros if it is empty.
    Enclosure over(const Region& region) const;

private:
    std::vector<TraceLine> lines_; // the last is the result
    mutable std::vector<Enclosure> enclosures_;
};

// Points that stand for any, so that a function of them is a graph to be read.
Value new_probe(std::size_t size);
bool depends_on_probe(const Value& value);

// supremum.cpp: the greatest size of a known function that a search of its trace finds; infinite at a pole.
double searched_supremum(const TaggedFunction& function, const Region& region);

// slopes.cpp: the exact derivative in the tags (axis 0) or the points (1); empty if a step has no rule.
TaggedFunction slope_of(const TaggedFunction& function, std::size_t axis);

} // namespace bip
