// What it costs to compute values. It is counted, in scalar multiply-adds, so that a seed repeats.
#pragma once

#include "runtime/graph/value.hpp"

namespace bip {

// A step whose cost does not follow from its size, such as a solver.
class CostlyStep : public Step {
public:
    virtual double cost() const = 0;
};

double counted_cost(std::span<const Value> roots);

} // namespace bip
