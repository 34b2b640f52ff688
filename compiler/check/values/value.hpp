// What the check knows of an array or a field, and the arithmetic of that knowledge.
#pragma once

#include "compiler/check/numbers/growth.hpp"
#include "compiler/check/numbers/range.hpp"
#include "compiler/check/values/regularity.hpp"

#include <functional>
#include <span>
#include <vector>

namespace bip::checking {

// How a value responds when the data of a potential move, or when modes are dropped.
struct Response {
    bool varies = false;
    bool continuous = true;            // with probability 1
    Growth slope = Growth::bounded(0); // of its local Lipschitz constant
};

// Arrays of more entries keep one range for all.
inline constexpr std::size_t most_entries = 64;

struct Value {
    std::vector<Range> entries{
        Range{}};     // one for each entry, or one for all. For a field: at each fixed point
    Growth above;     // of max(f, 0)
    Growth below;     // of max(−f, 0)
    Growth inverse;   // of 1 / |f|
    Real moments = 0; // E|f|^r < ∞ for r < moments
    Real inverse_moments = 0;
    Regularity regularity = Regularity::constant();
    Rates rates;
    Response to_data;
    Response to_modes;

    Unknowns depends = 0;
    Unknowns diffuse = 0;         // given all but one of these, no entry has an atom
    Unknowns full = 0;            // given all but one of these, each entry's support is the whole line
    Unknowns local = 0;           // each entry is a function of the matching entry of this one unknown
    bool linear = false;          // a field for which `diffuse` and `full` hold of its weighted means too
    bool positive_inside = false; // a field that may vanish only on the boundary

    bool positive_unless_coarse = false; // a solution whose sign only the mesh can spoil

    static Value of(const Range& range);
    static Value number(const Real& value) { return of(Range::point(value)); }
    static Value coordinate(const Range& range);

    Range range() const;
    const Range& entry(std::size_t index) const { return entries[entries.size() == 1 ? 0 : index]; }
    Growth size() const { return max(above, below); }
    // But on a null set of points.
    bool nonzero_almost_everywhere() const { return range().nonzero() || regularity.inverse.power > 0; }
    void loosen();
    // Lets each fact sharpen the others.
    Value& tighten();
};

// The facts that hold of any continuous function of these values.
Value function_of(std::span<const Value* const> inputs);

// Sets the result's slopes from bounds on its derivatives in each input. Missing ones are unknown.
void chain(Value& result, std::span<const Value* const> inputs, std::span<const Growth> derivatives);

std::vector<Range> each_entry(const Value& a, const Value& b, Range (*operation)(const Range&, const Range&));

// The start of f(a) for a smooth, piecewise strictly monotone f with this bound on its derivative.
Value mapped(const Value& a, const std::function<Range(const Range&)>& image, const Growth& derivative);

Value operator-(const Value& a);
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value abs(const Value& a);
Value max(const Value& a, const Value& b);
Value exp(const Value& a);
Value log(const Value& a);
Value pow(const Value& base, const Value& exponent);
// 1 where a > 0, or where a ≥ 0 if the step is closed; else 0.
Value step(const Value& a, bool closed);

} // namespace bip::checking
