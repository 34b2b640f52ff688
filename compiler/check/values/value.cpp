// The facts common to all values, and those of sums and products.
#include "compiler/check/values/value.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

Growth within(const Growth& growth, const Real& bound) {
    if (bound <= 0 || bound.finite())
        return Growth::bounded(max(bound, 0));
    return growth;
}

Integrability product(const Integrability& a, const Integrability& b) {
    return {reciprocal(reciprocal(a.power) + reciprocal(b.power)), a.bounded && b.bounded};
}

Integrability better(const Integrability& a, const Integrability& b) {
    return {max(a.power, b.power), a.bounded || b.bounded};
}

Real product_moments(const Real& a, const Real& b, bool independent) {
    return independent ? min(a, b) : reciprocal(reciprocal(a) + reciprocal(b));
}

Regularity product_regularity(const Value& a, const Value& b) {
    if (a.regularity.flat && !b.regularity.flat)
        return product_regularity(b, a);
    const Regularity& x = a.regularity;
    const Regularity& y = b.regularity;
    Regularity result = y.flat ? x : meet(x, y);
    if (!y.flat) {
        result.spectral = false;
        result.size = product(x.size, y.size);
        if (!result.size.bounded)
            result = result.roughened(false);
    }
    result.coordinate = x.coordinate && y.flat && b.range().nonzero();
    result.inverse = product(x.inverse, y.inverse);
    return result;
}

// Those of `a` that `b` does not disturb.
Unknowns undisturbed(Unknowns of_a, const Value& b) {
    return of_a & ~b.depends;
}

} // namespace

Value Value::of(const Range& range) {
    return Value{.entries = {range}}.tighten();
}

Value Value::coordinate(const Range& range) {
    Value result{.entries = {range}, .regularity = Regularity::smooth()};
    result.regularity.coordinate = true;
    return result.tighten();
}

Range Value::range() const {
    return std::ranges::fold_left(entries, entries.front(), hull);
}

void Value::loosen() {
    for (Growth* growth : {&above, &below, &inverse})
        *growth = growth->loosened();
    local = 0;
}

Value& Value::tighten() {
    if (diffuse != 0 && !regularity.pinned)
        for (Range& one : entries)
            one.avoids_zero = true;
    const Range all = range();
    const Real least = std::ranges::fold_left(
        entries, infinity, [](const Real& so_far, const Range& one) { return min(so_far, abs(one).low); });
    above = within(above, all.high);
    below = within(below, -all.low);
    inverse = within(inverse, reciprocal(least));
    if (depends == 0 && all.finite) {
        above = slower(above, Growth::bounded());
        below = slower(below, Growth::bounded());
    }
    if (all.bounded())
        regularity.size = Integrability::uniform();
    if (least > 0 || (regularity.flat && all.nonzero()))
        regularity.inverse = Integrability::uniform();
    else if (regularity.coordinate || (diffuse != 0 && !regularity.flat))
        regularity.inverse.power = max(regularity.inverse.power, regularity.coordinate ? 1 : sliver * sliver);
    if (size().is_bounded())
        moments = infinity;
    if (inverse.is_bounded())
        inverse_moments = infinity;
    if (regularity.size.power > 2)
        regularity.sobolev = max(regularity.sobolev, 0);
    return *this;
}

Value function_of(std::span<const Value* const> inputs) {
    Value result;
    result.local = ~Unknowns{0};
    for (const Value* input : inputs) {
        result.regularity = meet(result.regularity, input->regularity);
        result.rates = min(result.rates, input->rates);
        result.depends |= input->depends;
        if (input->depends != 0)
            result.local &= input->local;
        for (const auto response : {&Value::to_data, &Value::to_modes}) {
            const Response& given = input->*response;
            if (given.varies)
                result.*response = {true, (result.*response).continuous && given.continuous, Growth{}};
        }
    }
    result.local &= result.depends;
    return result;
}

void chain(Value& result, std::span<const Value* const> inputs, std::span<const Growth> derivatives) {
    for (const auto response : {&Value::to_data, &Value::to_modes}) {
        Growth slope = Growth::bounded(0);
        for (std::size_t i = 0; i < inputs.size(); ++i)
            slope =
                slope + (i < derivatives.size() ? derivatives[i] : Growth{}) * (inputs[i]->*response).slope;
        (result.*response).slope = slope.loosened();
    }
}

std::vector<Range> each_entry(const Value& a, const Value& b,
                              Range (*operation)(const Range&, const Range&)) {
    std::vector<Range> entries(std::max(a.entries.size(), b.entries.size()));
    for (std::size_t i = 0; i < entries.size(); ++i)
        entries[i] = operation(a.entry(i), b.entry(i));
    return entries;
}

Value operator-(const Value& a) {
    Value result = a;
    for (Range& entry : result.entries)
        entry = -entry;
    std::swap(result.above, result.below);
    result.positive_inside = false;
    return result;
}

Value operator+(const Value& a, const Value& b) {
    const std::array inputs{&a, &b};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{Growth::bounded(1), Growth::bounded(1)});
    result.entries = each_entry(a, b, operator+);
    result.above = a.above + b.above;
    result.below = a.below + b.below;
    result.moments = min(a.moments, b.moments);
    const Range x = a.range();
    const Range y = b.range();
    if ((x.low >= 0 && y.low >= 0) || (x.high <= 0 && y.high <= 0)) {
        result.inverse = slower(a.inverse, b.inverse);
        result.inverse_moments = max(a.inverse_moments, b.inverse_moments);
        result.regularity.inverse = better(a.regularity.inverse, b.regularity.inverse);
        result.positive_inside = a.positive_inside || b.positive_inside;
    }
    result.regularity.sequence = max(a.regularity.sequence, b.regularity.sequence);
    result.regularity.coordinate =
        (a.regularity.coordinate && b.regularity.flat) || (b.regularity.coordinate && a.regularity.flat);
    result.diffuse = undisturbed(a.diffuse, b) | undisturbed(b.diffuse, a);
    result.full = undisturbed(a.full, b) | undisturbed(b.full, a);
    const auto keeps_means = [](const Value& term) {
        return term.linear || term.regularity.flat || (term.diffuse | term.full) == 0;
    };
    result.linear = keeps_means(a) && keeps_means(b);
    return result.tighten();
}

Value operator-(const Value& a, const Value& b) {
    return a + -b;
}

Value operator*(const Value& a, const Value& b) {
    const std::array inputs{&a, &b};
    Value result = function_of(inputs);
    chain(result, inputs, std::array{b.size(), a.size()});
    result.entries = each_entry(a, b, operator*);
    result.above = max(a.above * b.above, a.below * b.below);
    result.below = max(a.above * b.below, a.below * b.above);
    result.inverse = a.inverse * b.inverse;
    const bool independent = (a.depends & b.depends) == 0;
    result.moments = product_moments(a.moments, b.moments, independent);
    result.inverse_moments = product_moments(a.inverse_moments, b.inverse_moments, independent);
    result.regularity = product_regularity(a, b);
    for (const auto& [x, y] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
        if (!y->range().nonzero())
            continue;
        result.diffuse |= undisturbed(x->diffuse, *y);
        result.full |= undisturbed(x->full, *y);
        result.positive_inside = result.positive_inside || (x->positive_inside && y->range().positive());
    }
    const Value& field = a.regularity.flat ? b : a;
    const Value& factor = a.regularity.flat ? a : b;
    result.linear = field.linear && factor.regularity.flat;
    if (result.linear) {
        result.diffuse &= field.diffuse;
        result.full &= field.full;
    }
    if (!factor.regularity.flat) {
        const bool bounded = result.regularity.size.bounded;
        result.rates.set_from(Rates::square, bounded ? result.rates[Rates::square] : 0);
    }
    return result.tighten();
}

} // namespace bip::checking
