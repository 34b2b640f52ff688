#include "compiler/check/numbers/expansion.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

constexpr std::size_t kept_terms = 4;

Order operator*(const Order& a, const Order& b) {
    Order result;
    std::ranges::transform(a.parts, b.parts, result.parts.begin(),
                           [](const Range& x, const Range& y) { return x + y; });
    return result;
}

Order raised(Order order, const Range& exponent) {
    for (Range& part : order.parts)
        part = part * exponent;
    return order;
}

bool same(const Range& a, const Range& b) {
    return a.is(b.low) && b.is(a.low);
}

// A range that holds everything near a compact subset of this one.
Range widened(Range range) {
    if (range.avoids_zero && !range.positive() && !range.negative() && !range.low.finite() &&
        !range.high.finite())
        return range;
    const Real step = Real::fraction(1, 1'000'000'000);
    const auto lowered = [&](const Real& end) { return end - step * (end > 0 || end < 0 ? abs(end) : 1); };
    if (!range.low_open && range.low.finite() && (!range.positive() || range.low > 0))
        range.low = lowered(range.low);
    if (!range.high_open && range.high.finite() && (!range.negative() || range.high < 0))
        range.high = -lowered(-range.high);
    return range;
}

// One term for the sum of two whose orders cannot be told apart.
Term merged(const Term& a, const Term& b) {
    Term result;
    if (a.coefficient.positive() && b.coefficient.positive())
        result.coefficient = Range::above(0);
    if (a.coefficient.negative() && b.coefficient.negative())
        result.coefficient = -Range::above(0);
    bool decided = false;
    for (std::size_t i = 0; i < result.order.parts.size(); ++i) {
        const Range& x = a.order.parts[i];
        const Range& y = b.order.parts[i];
        result.order.parts[i] = decided ? hull(x, y) : max(x, y);
        decided = decided || !same(x, y);
    }
    return result;
}

void add_term(std::vector<Term>& terms, Term term) {
    if (term.coefficient.is(0))
        return;
    for (auto place = terms.begin(); place != terms.end(); ++place) {
        const Relation relation = compare(term.order, place->order);
        if (relation == Relation::smaller)
            continue;
        if (relation == Relation::larger) {
            terms.insert(place, term);
            return;
        }
        if (relation == Relation::equal)
            term.coefficient = term.coefficient + place->coefficient;
        else
            term = merged(term, *place);
        terms.erase(place);
        add_term(terms, term);
        return;
    }
    terms.push_back(term);
}

Expansion shortened(Expansion a) {
    if (a.terms.size() > kept_terms) {
        a.terms.resize(kept_terms);
        a.terms.back().coefficient = {};
    }
    const auto sound = [](const Term& term) { return term.coefficient.defined && term.coefficient.finite; };
    return std::ranges::all_of(a.terms, sound) ? a : Expansion::unknown();
}

// O(second term / first term). Where the exponents are only enclosed, it still tends to 0.
Expansion relative_error(const Expansion& a) {
    if (a.terms.size() < 2)
        return {};
    const Order ratio = a.terms[1].order * raised(a.terms[0].order, Range::point(-1));
    return {{{Range{}, compare(ratio, Order()) == Relation::smaller ? ratio : Order()}}};
}

// coefficient · order · (1 + error), for an error that tends to 0.
Expansion with_error(const Term& term, const Expansion& error) {
    Expansion first = shortened({{term}});
    if (error.is_zero())
        return first;
    const Expansion result = first + first * error;
    const bool precise = error.vanishes() && result.terms.size() == 2;
    return precise ? result : shortened({{{widened(term.coefficient), term.order}}});
}

// The part of exp(term) that a term larger than 1 gives.
std::optional<Order> exponential_order(const Term& term) {
    const auto against = [&](Order::Part part) { return compare(term.order, Order::of(part)); };
    const Range sign = term.coefficient * Range::above(0);
    if (against(Order::power) == Relation::larger)
        return Order::of(Order::beyond, sign);
    if (against(Order::power) == Relation::equal)
        return Order::of(Order::rate, term.coefficient);
    if (against(Order::power) == Relation::smaller && against(Order::logs) == Relation::larger)
        return Order::of(Order::between, sign);
    if (against(Order::logs) == Relation::equal)
        return Order::of(Order::power, term.coefficient);
    if (against(Order::loglogs) == Relation::equal)
        return Order::of(Order::logs, term.coefficient);
    // Of the rest, only that they are smaller than log k is kept.
    if (against(Order::logs) == Relation::smaller)
        return Order::of(Order::power, {-sliver, sliver});
    return std::nullopt;
}

Expansion constant_power(const Expansion& base, const Range& exponent) {
    if (base.is_zero())
        return exponent.positive() ? base : Expansion::unknown();
    const Term& first = base.terms.front();
    const Order order = raised(first.order, exponent);
    if (!base.two_sided())
        return exponent.positive() ? Expansion{{{Range{}, order}}} : Expansion::unknown();
    return with_error({pow(first.coefficient, exponent), order}, relative_error(base));
}

} // namespace

Order Order::of(Part part, const Range& exponent) {
    Order order;
    order.parts[part] = exponent;
    return order;
}

Relation compare(const Order& a, const Order& b) {
    for (std::size_t i = 0; i < a.parts.size(); ++i) {
        if (same(a.parts[i], b.parts[i]))
            continue;
        const Range difference = a.parts[i] - b.parts[i];
        if (difference.positive())
            return Relation::larger;
        return difference.negative() ? Relation::smaller : Relation::unknown;
    }
    return Relation::equal;
}

Expansion Expansion::constant(const Range& value) {
    return value.is(0) ? Expansion{} : shortened({{{value, Order()}}});
}

bool Expansion::bounded() const {
    return vanishes() || (known && compare(terms.front().order, Order()) == Relation::equal);
}

bool Expansion::vanishes() const {
    return is_zero() || (known && compare(terms.front().order, Order()) == Relation::smaller);
}

bool Expansion::diverges() const {
    return two_sided() && compare(terms.front().order, Order()) == Relation::larger;
}

Range Expansion::eventually() const {
    if (is_zero())
        return Range::point(0);
    if (bounded() && !vanishes())
        return terms.size() == 1 ? terms.front().coefficient : widened(terms.front().coefficient);
    Range result = vanishes() ? widened(Range::point(0)) : Range{};
    const Real least = diverges() ? 1'000'000 : 0;
    if (positive())
        result.low = least;
    if (negative())
        result.high = -least;
    return result;
}

Expansion operator-(const Expansion& a) {
    return a * Expansion::constant(Range::point(-1));
}

Expansion operator+(const Expansion& a, const Expansion& b) {
    if (!a.known || !b.known)
        return Expansion::unknown();
    Expansion result = a;
    for (const Term& term : b.terms)
        add_term(result.terms, term);
    return shortened(result);
}

Expansion operator-(const Expansion& a, const Expansion& b) {
    return a + -b;
}

Expansion operator*(const Expansion& a, const Expansion& b) {
    if (!a.known || !b.known)
        return Expansion::unknown();
    if (a.is_zero() || b.is_zero())
        return {};
    Expansion result;
    for (const Term& x : a.terms)
        for (const Term& y : b.terms)
            add_term(result.terms, {x.coefficient * y.coefficient, x.order * y.order});
    // With enclosed exponents the smaller terms may have merged into the first, which leads all the same.
    const Term first{a.terms[0].coefficient * b.terms[0].coefficient, a.terms[0].order * b.terms[0].order};
    if (first.coefficient.nonzero() && !result.two_sided())
        result.terms = {{widened(first.coefficient), first.order}};
    return shortened(result);
}

Expansion abs(const Expansion& a) {
    if (a.terms.empty() || a.positive() || a.negative())
        return a.negative() ? -a : a;
    const Term& first = a.terms.front();
    return {{{abs(a.terms.size() == 1 ? first.coefficient : widened(first.coefficient)), first.order}}};
}

Expansion max(const Expansion& a, const Expansion& b) {
    const Expansion difference = a - b;
    if (difference.is_zero() || difference.positive() || difference.negative())
        return difference.negative() ? b : a;
    if (a.bounded() && b.bounded() && !(a.vanishes() && b.vanishes()))
        return Expansion::constant(max(a.eventually(), b.eventually()));
    if (a.positive() && b.positive())
        return (a + b) * Expansion::constant({half, 1});
    return (abs(a) + abs(b)) * Expansion::constant({-1, 1});
}

Expansion step(const Expansion& a, bool closed) {
    if (a.is_zero() || a.positive() || a.negative())
        return Expansion::number(a.positive() || (a.is_zero() && closed) ? 1 : 0);
    return Expansion::constant({0, 1});
}

Expansion exp(const Expansion& a) {
    if (!a.known)
        return a;
    Term result{Range::point(1), Order()};
    for (const Term& term : a.terms) {
        const Relation relation = compare(term.order, Order());
        if (relation == Relation::smaller)
            return with_error(result, {{{Range{}, term.order}}});
        if (relation == Relation::equal) {
            result.coefficient = exp(term.coefficient);
            continue;
        }
        const auto order = exponential_order(term);
        if (!order)
            return Expansion::unknown();
        result.order = result.order * *order;
        // The size of such a term is not kept, so it absorbs all that follow.
        if ((*order)[Order::beyond].nonzero() || (*order)[Order::between].nonzero())
            return {{{Range::above(0), result.order}}};
    }
    return shortened({{result}});
}

Expansion log(const Expansion& a) {
    if (!a.positive())
        return Expansion::unknown();
    const auto& [coefficient, order] = a.terms.front();
    if (!order[Order::beyond].is(0) || !order[Order::between].is(0) || !order[Order::loglogs].is(0))
        return Expansion::unknown();
    if (coefficient.is(1) && a.bounded() && !a.vanishes() && a.terms.size() > 1) {
        const Expansion small{{a.terms.begin() + 1, a.terms.end()}};
        return small + small * small * Expansion::constant({});
    }
    Expansion result;
    add_term(result.terms, {order[Order::rate], Order::of(Order::power)});
    add_term(result.terms, {order[Order::power], Order::of(Order::logs)});
    add_term(result.terms, {order[Order::logs], Order::of(Order::loglogs)});
    add_term(result.terms, {log(coefficient), Order()});
    return result + relative_error(a);
}

Expansion pow(const Expansion& base, const Expansion& exponent) {
    if (!base.known || !exponent.known)
        return Expansion::unknown();
    if (exponent.is_zero())
        return Expansion::constant(Range::point(1));
    if (exponent.terms.size() > 1 || !exponent.bounded() || exponent.vanishes())
        return exp(exponent * log(base));
    const Range& value = exponent.terms.front().coefficient;
    return value.is(2) && base.two_sided() ? abs(base) * abs(base) : constant_power(base, value);
}

} // namespace bip::checking
