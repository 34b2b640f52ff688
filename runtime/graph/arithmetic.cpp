// Arithmetic on values, brought to a few forms (linear maps, sums, products, powers) that the plan can read.
#include "runtime/graph/value.hpp"

namespace bip {
namespace {

Value binary(std::string_view name, const Value& left, const Value& right) {
    return stepped(scalar_function(name), {left, right}, std::max(left->size, right->size));
}

// factors ∘ value, as a linear map of the value.
Value times_constant(const Value& factors, const Value& value) {
    const std::size_t size = std::max(factors->size, value->size);
    if (is_all(factors, 0))
        return filled(0, size);
    if (is_all(factors, 1) && value->size == size)
        return value;
    const Value spread_factors = spread(factors, size);
    if (value->size == size)
        return mapped(diagonal_operator(spread_factors->entries), value);
    return mapped(dense_operator(Matrix(MatrixView::of(spread_factors->entries, size, 1))), value);
}

} // namespace

Value spread(const Value& value, std::size_t size) {
    if (value->size == size)
        return value;
    return value->is_constant ? filled(value->entries.front(), size) : times_constant(filled(1, size), value);
}

Value add(const Value& left, const Value& right) {
    if (is_all(left, 0))
        return spread(right, std::max(left->size, right->size));
    if (is_all(right, 0))
        return spread(left, std::max(left->size, right->size));
    return binary("+", left, right);
}

Value subtract(const Value& left, const Value& right) {
    return add(left, multiply(filled(-1), right));
}

Value multiply(const Value& left, const Value& right) {
    if (left->is_constant == right->is_constant)
        return binary("*", left, right);
    return left->is_constant ? times_constant(left, right) : times_constant(right, left);
}

Value divide(const Value& left, const Value& right) {
    if (left->is_constant && right->is_constant)
        return binary("/", left, right);
    return multiply(left, power(right, -1));
}

Value power(const Value& base, double exponent) {
    return exponent == 1 ? base : binary("^", base, filled(exponent));
}

Value total(const Value& value) {
    return mapped(dense_operator(Matrix(MatrixView::of(Buffer(value->size, 1), 1, value->size))), value);
}

Value entrywise(std::string_view name, const std::vector<Value>& inputs) {
    const Value& first = inputs.front();
    const Value& last = inputs.back();
    if (name == "+")
        return add(first, last);
    if (name == "-")
        return subtract(first, last);
    if (name == "*")
        return multiply(first, last);
    if (name == "/")
        return divide(first, last);
    if (name == "negate")
        return first->is_constant ? subtract(filled(0), first) : multiply(filled(-1), first);
    if (name == "sqrt")
        return power(first, 0.5);
    return stepped(scalar_function(name), inputs, std::max(first->size, last->size));
}

} // namespace bip
