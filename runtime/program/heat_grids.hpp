// The grids in space and time on which `heat` is marched, and the maps to and from them.
#pragma once

#include "grammar/source.hpp"
#include "runtime/equations/flows.hpp"
#include "runtime/fields/field.hpp"

namespace bip {

// Finer towards both ends, where the temperature changes first. A few sensors get nodes of their own.
Mesh line_elements(const Domain& domain, std::size_t count, std::span<const double> sensors);

// Times in whole ticks, so that equal steps are exactly equal. Steps double after each `per_doubling`, from a
// length that takes as many to reach the fraction `earliest`, until `count` of them would span the whole.
Buffer ticks_of(std::size_t count, std::size_t per_doubling, double earliest);

// From the nodes to the points.
OperatorRef sensors_at(const Network& network, std::span<const double> coordinates);

// From a row of readings at each of the mesh's times to one at each wanted time, by the cubic through the
// nearest four after the start. The row of a time 0 is left at 0.
OperatorRef between_times(const Mesh& mesh, std::span<const double> wanted, std::size_t sensors);

// The same for times that depend on unknowns, along straight lines.
Value between_unknown_times(const Mesh& mesh, const Value& readings, const Value& wanted);

// An end's value at both stages of each step. Where it can be, that is the nearest straight line on the step,
// so that a short pulse gives its whole heat.
Value at_stages(const Field& history, const Mesh& fractions, const Value& duration, Span span);

} // namespace bip
