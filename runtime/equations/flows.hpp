// Steady and unsteady flow in a network, as values of the graph. Each is linear in all but the conductances,
// and is a linear map of the rest if those are known. It is NaN where a conductivity is negative.
#pragma once

#include "runtime/equations/network.hpp"
#include "runtime/graph/value.hpp"

namespace bip {

struct FlowInputs {
    NetworkRef network;
    Value conductances;
    Value loads;       // the source's integral against each node's function
    Value held_values; // at the held nodes; null if there are none
};

// The nodal values p with K p = loads.
Value steady_flow(const FlowInputs& inputs);

// Each step of time has two stages: at this fraction of it, and at its end.
inline constexpr double first_stage = 1 - 0.7071067811865476;

// unsteady_flow.cpp: M u′ + K u = loads, by Alexander's L-stable method of order 2. The held values are
// fixed, or are given for each stage in turn. With `sensors`, gives their readings at each of the rising
// times; else the last nodal values.
Value unsteady_flow(const FlowInputs& inputs, const Value& initial, Buffer times, OperatorRef sensors);

} // namespace bip
