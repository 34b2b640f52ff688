// The facts of powers, exponentials, logarithms, kinks and steps.
#include "compiler/check/values/value.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

Integrability raised(const Integrability& a, const Real& exponent) {
    // A power below the sliver only marks a function that is finite almost everywhere.
    return {a.power < sliver && exponent < 1 ? a.power : a.power / exponent, a.bounded};
}

// A pole on a null set of points leaves a finite function that has no value at some points.
void allow_poles(Value& result, const Value& a) {
    if (a.regularity.inverse.bounded || a.regularity.flat)
        return;
    result.regularity = result.regularity.roughened(false);
    result.rates.set_from(Rates::square, 0);
    if (a.range().nonzero())
        return;
    result.regularity.point_derivatives = -1;
    if (a.nonzero_almost_everywhere())
        for (Range& entry : result.entries)
            entry.finite = a.range().finite;
}

Value inverted(const Value& a) {
    Value result = mapped(a, [](const Range& range) { return reciprocal(range); }, pow(a.inverse, 2));
    result.above = result.below = a.inverse;
    result.inverse = a.size();
    result.moments = a.inverse_moments;
    result.inverse_moments = a.moments;
    result.regularity.size = a.regularity.inverse;
    result.regularity.inverse = a.regularity.size;
    allow_poles(result, a);
    return result.tighten();
}

// For an exponent that is one positive number.
Value raised(const Value& base, const Range& range) {
    const Real exponent = range.value();
    const bool whole = exponent.whole().has_value();
    const Growth derivative =
        exponent >= 1 ? pow(base.size(), exponent - 1) : pow(base.inverse, abs(1 - exponent));
    const bool near_one = !(exponent >= 1) && !(exponent <= 1);
    Value result = mapped(
        base, [&](const Range& entry) { return pow(entry, range); },
        near_one ? Growth{} : derivative * Growth::bounded());
    const bool odd = whole && *exponent.whole() % 2 == 1;
    result.above = pow(odd ? base.above : base.size(), exponent);
    result.below = pow(base.below, exponent);
    result.inverse = pow(base.inverse, exponent);
    result.moments = base.moments / exponent;
    result.inverse_moments = base.inverse_moments / exponent;
    if (!whole && !base.regularity.inverse.bounded)
        result.regularity = exponent >= 1 ? result.regularity.kinked() : result.regularity.roughened(true);
    result.regularity.size = raised(base.regularity.size, exponent);
    result.regularity.inverse = raised(base.regularity.inverse, exponent);
    result.regularity.sequence = base.regularity.sequence / exponent;
    result.full = odd ? base.full : 0;
    result.positive_inside = base.positive_inside;
    return result.tighten();
}

// Where the base may vanish, the logarithm is of no use.
Value raised_by_range(const Value& base, const Value& exponent) {
    const std::array inputs{&base, &exponent};
    Value result = function_of(inputs);
    result.regularity = result.regularity.roughened(exponent.range().positive());
    result.regularity.size = {};
    result.regularity.sequence = infinity;
    result.rates = Rates(0);
    const bool whole = std::ranges::all_of(exponent.entries, [](const Range& entry) {
        return entry.is(entry.low) && entry.low.whole() && entry.low >= 0;
    });
    if (exponent.range().positive() || whole) {
        result.above = result.below = pow(Growth::bounded(1) + base.size(), exponent.range().high);
        if (base.regularity.size.bounded && exponent.regularity.size.bounded)
            result.regularity.size = Integrability::uniform();
    } else {
        result.to_data.continuous = !result.to_data.varies;
        result.to_modes.continuous = !result.to_modes.varies;
    }
    result.entries = each_entry(base, exponent, pow);
    result.loosen();
    return result.tighten();
}

Range step_range(const Range& a, bool closed) {
    Range result{.low = 0, .high = 1, .defined = a.defined};
    if (closed ? a.low >= 0 : a.positive())
        result.low = 1;
    if (closed ? a.negative() : a.high <= 0)
        result.high = 0;
    return result;
}

} // namespace

Value mapped(const Value& a, const std::function<Range(const Range&)>& image, const Growth& derivative) {
    const std::array inputs{&a};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{derivative});
    result.entries.resize(a.entries.size());
    std::ranges::transform(a.entries, result.entries.begin(), image);
    result.diffuse = a.diffuse;
    if (a.regularity.flat)
        return result;
    Regularity& regularity = result.regularity;
    regularity.spectral = false;
    if (!a.regularity.size.bounded) {
        regularity = regularity.roughened(false);
        regularity.size = {};
    }
    const bool lipschitz = a.regularity.size.bounded || derivative.is_bounded();
    result.rates.set_from(Rates::square, lipschitz ? a.rates[Rates::square] : 0);
    return result;
}

Value abs(const Value& a) {
    if (a.range().low >= 0 || a.range().high <= 0)
        return a.range().low >= 0 ? a : -a;
    Value result = mapped(a, [](const Range& range) { return abs(range); }, Growth::bounded(1));
    result.above = a.size();
    result.inverse = a.inverse;
    result.moments = a.moments;
    result.inverse_moments = a.inverse_moments;
    result.regularity = a.regularity.kinked();
    return result.tighten();
}

Value max(const Value& a, const Value& b) {
    const std::array inputs{&a, &b};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded(1), Growth::bounded(1)});
    result.entries = each_entry(a, b, max);
    result.above = max(a.above, b.above);
    result.below = slower(a.below, b.below);
    result.moments = min(a.moments, b.moments);
    result.regularity = result.regularity.kinked();
    for (const Value* input : inputs) {
        if (!input->range().positive())
            continue;
        result.inverse = slower(result.inverse, input->inverse);
        result.inverse_moments = max(result.inverse_moments, input->inverse_moments);
        if (input->regularity.inverse.bounded)
            result.regularity.inverse = Integrability::uniform();
    }
    if (!result.regularity.flat)
        result.rates.set_from(Rates::square, result.rates[Rates::square]);
    return result.tighten();
}

Value exp(const Value& a) {
    Value result = mapped(a, [](const Range& range) { return exp(range); }, exp(a.above));
    result.above = exp(a.above);
    result.inverse = exp(a.below);
    if (a.regularity.size.bounded)
        result.regularity.inverse = Integrability::uniform();
    return result.tighten();
}

Value log(const Value& a) {
    Value result = mapped(a, [](const Range& range) { return log(range); }, a.inverse);
    result.above = log(a.above);
    result.below = log(a.inverse);
    if (a.moments > 0 && a.inverse_moments > 0)
        result.moments = infinity;
    // The pole that a random field has where it crosses 0 is not known to be a power.
    const bool integrable = a.regularity.size.power > 0 && a.regularity.inverse.power >= sliver;
    result.regularity.size = {integrable ? infinity : 0,
                              a.regularity.size.bounded && a.regularity.inverse.bounded};
    allow_poles(result, a);
    return result.tighten();
}

Value pow(const Value& base, const Value& exponent) {
    const Range range = exponent.range();
    if (exponent.depends == 0 && !exponent.to_data.varies && exponent.regularity.flat && range.thin() &&
        range.finite) {
        if (range.is(1))
            return base;
        if (range.positive())
            return raised(base, range);
        if (range.negative())
            return inverted(range.is(-1) ? base : raised(base, -range));
    }
    if (!base.range().positive())
        return raised_by_range(base, exponent);
    Value result = exp(exponent * log(base));
    result.entries = each_entry(base, exponent, pow);
    return result.tighten();
}

Value step(const Value& a, bool closed) {
    Value result =
        mapped(a, [&](const Range& range) { return step_range(range, closed); }, Growth::bounded(0));
    result.diffuse = 0;
    const bool settled =
        std::ranges::all_of(a.entries, [](const Range& entry) { return entry.low > 0 || entry.high < 0; });
    if (settled && a.regularity.flat)
        return result.tighten();
    result.regularity = result.regularity.roughened(false);
    if (a.regularity.coordinate)
        result.regularity = Regularity::piecewise_constant();
    if (a.to_data.varies)
        result.to_data = {true, a.to_data.continuous && a.diffuse != 0, Growth{}};
    if (a.to_modes.varies) {
        result.to_modes = {true, a.to_modes.continuous && a.diffuse != 0, Growth{}};
        result.rates = Rates(0);
    }
    return result.tighten();
}

} // namespace bip::checking
