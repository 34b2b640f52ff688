// The heat equation with a constant diffusivity, solved in the eigenbasis of its boundary condition.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

// The solution after each duration, which is a time multiplied by the diffusivity.
std::vector<Field> heat_flow(const Field& initial, Eigenbasis kind, const Value& durations,
                             Quadrature& quadrature);

} // namespace bip
