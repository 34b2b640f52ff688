#include "compiler/check/values/entries.hpp"

#include <algorithm>

namespace bip::checking {
namespace {

// Σ|u_i|^p ≤ n^(1 − p/2)·‖u‖^p, where each term is bounded through its own entry of u.
Growth summed(Growth growth, const Real& count, bool local) {
    if (growth.level == Growth::Level::power && local)
        return growth * Growth::bounded(pow(count, max(1 - growth.exponent * half, 0)));
    return growth * Growth::bounded(count);
}

} // namespace

Value any_entry(std::span<const Value* const> inputs) {
    Value result = function_of(inputs);
    chain(result, inputs, std::vector(inputs.size(), Growth::bounded(1)));
    result.entries = {inputs.front()->range()};
    result.above = result.below = result.inverse = Growth::bounded(0);
    result.moments = result.inverse_moments = infinity;
    result.regularity.inverse = Integrability::uniform();
    result.diffuse = result.full = ~Unknowns{0};
    result.local = 0;
    for (const Value* input : inputs) {
        result.entries.front() = hull(result.entries.front(), input->range());
        result.above = max(result.above, input->above);
        result.below = max(result.below, input->below);
        result.inverse = max(result.inverse, input->inverse);
        result.moments = min(result.moments, input->moments);
        result.inverse_moments = min(result.inverse_moments, input->inverse_moments);
        result.diffuse &= input->diffuse;
        result.full &= input->full;
        if (!input->regularity.inverse.bounded)
            result.regularity.inverse = {};
    }
    return result;
}

Value sum_of(const Value& terms, std::size_t count, bool all) {
    Value result = any_entry(std::array{&terms});
    const Range range = terms.range();
    result.entries = {Range{all ? count_of(count) : 1, count_of(count)} * range};
    if (all && terms.entries.size() == count)
        result.entries = {std::ranges::fold_left(terms.entries, Range::point(0), std::plus{})};
    result.above = summed(terms.above, count_of(count), terms.local != 0);
    result.below = summed(terms.below, count_of(count), terms.local != 0);
    if (!(range.low >= 0) && !(range.high <= 0)) {
        result.entries.front().avoids_zero = false;
        result.inverse = {};
        result.inverse_moments = 0;
        result.regularity.inverse = {};
    }
    result.diffuse = result.full = 0;
    return result;
}

} // namespace bip::checking
