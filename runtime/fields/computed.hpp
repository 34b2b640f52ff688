// Fields that are given by their values at any points: formulas, and pointwise maps of other fields.
#pragma once

#include "runtime/fields/adaptive.hpp"
#include "runtime/fields/field.hpp"

namespace bip {

struct Recipe {
    Formula formula;             // its tags mean nothing
    std::vector<Field> operands; // whose breaks it shares
    bool breaks = false;         // it may jump, though they do not
    // Set if it is a convolution, which does not jump: a length on which it is smooth, or 0 if none is known.
    std::optional<double> smooth_over;
    // Its degree where the operands have these degrees, if it is a polynomial there.
    std::function<std::optional<std::size_t>(std::span<const std::size_t>)> degree;
    std::vector<Value> places; // of breaks of its own that depend on unknowns
};

// A known field is cut into pieces by bisection. Any other, unless it is a polynomial, as the quadrature
// says.
FieldSourceRef computed(const Domain& domain, Recipe recipe, Quadrature& quadrature);

// An operator or scalar function, point by point: on any domain (plane/dispatch.cpp), and on a line.
Field pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature);
Field line_pointwise(std::string_view function, const std::vector<Field>& operands, Quadrature& quadrature);

Value pointwise_at(std::string_view function, std::span<const Field> operands, const Value& points);

// Whether this scalar function jumps.
bool is_discontinuous(std::string_view function);

} // namespace bip
