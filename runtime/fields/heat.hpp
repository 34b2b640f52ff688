// The heat equation with a constant diffusivity, solved in the eigenbasis of its boundary condition.
#pragma once

#include "runtime/fields/bases.hpp"

namespace bip {

// Past this index, every mode has decayed by exp(−40) in the shortest positive duration.
std::size_t highest_living_index(const Basis& basis, const Value& durations, Quadrature& quadrature);

// The solution after each duration, which is a time multiplied by the diffusivity.
std::vector<Field> heat_flow(const Field& initial, Eigenbasis kind, const Value& durations,
                             Quadrature& quadrature);

} // namespace bip
