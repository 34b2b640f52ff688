// The lengths of an operator's columns, from random probes.
#pragma once

#include "runtime/operators/operator.hpp"

namespace bip {

// Of the columns, with each row divided by its unit. Each has a relative error of about √(2 / probes).
Buffer squared_lengths(const Operator& map, std::span<const double> units, std::size_t probes);

} // namespace bip
