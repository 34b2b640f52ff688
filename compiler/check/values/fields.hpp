// Bounds on fields and on the numbers that are read off them, from which operators' transfers are made.
#pragma once

#include "compiler/check/values/transfer.hpp"

namespace bip::checking {

// A domain's length or area.
Real measure(const Domain& domain);

// The range of one coordinate of a domain.
Range extent(const Domain& domain, std::size_t axis);

// Whether each of these points is away from the boundary.
bool interior(Analysis& analysis, const NodeRef& points, const Domain& domain);

// The range of an integral against weights that are not negative.
Range same_sign(const Range& range, bool strictly);

// Bounded values do not bound a field's derivatives or a sequence's sums. Only an affine image of the
// unknowns grows as they do in every norm that it has.
Growth in_any_norm(const NodeRef& field, const Value& value);

// The numbers read off a field vary with a formula's parameter only through that field or their places.
Regularity of_numbers(const Step& step, bool bounded);

// The point values of a field.
Value at_points(Step& step, const Value& field, const NodeRef& subject, const NodeRef& points);

// The start of a linear functional of a field against test functions of this kind, with the condition that it
// exists. The other inputs only choose the test functions, and these stay bounded in that sense.
Value integrated(Step& step, const NodeRef& field, Rates::Sense sense);

// kernels.cpp
// ∫ kernel · (the first input), for a kernel whose bounds hold for every place at which it is read.
Value against_kernel(Step& step, const Value& kernel, Rates::Sense sense);

// Drops the bounds on its size and on its slopes.
void forget_growth(Value& value);

// Whether a formula is bounded as its last parameter runs from 0 to `reach`, the others being 0. At 0 the
// expansion sees cancellation, as in sin(s)/s.
bool bounded_beside_origin(Analysis& analysis, const NodeRef& formula, const Real& reach);

} // namespace bip::checking
