// The right side of an `observe`, brought to the form data = location + scale · noise.
#pragma once

#include "compiler/builtins/call.hpp"
#include "compiler/ir/model.hpp"

namespace bip {

// Of `observe y = right`, where `right` must be affine in its one noise.
Likelihood likelihood_of_equation(Builder& builder, const NodeRef& right, Span span);
// Of `observe y ~ law`.
Likelihood likelihood_of_law(Builder& builder, const NodeRef& law);

Shape predicted_shape(const Likelihood& likelihood);

void require_matching_shapes(const Likelihood& likelihood, Span data_span);
void require_density(const NodeRef& law, Span span);
void require_no_noise(const NodeRef& node, Span span);

} // namespace bip
