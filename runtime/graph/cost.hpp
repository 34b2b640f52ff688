// What it costs to compute values. It is counted, in scalar multiply-adds, so that a seed repeats.
#pragma once

#include "runtime/graph/value.hpp"

namespace bip {

// A step whose cost does not follow from its size, such as a solver.
class CostlyStep : public Step {
public:
    virtual double cost() const = 0;
    // A cheaper value that is near the step's own, and nearer as `fineness` rises from 0; then null.
    virtual Value stand_in(const std::vector<Value>& /*inputs*/, unsigned /*fineness*/) const {
        return nullptr;
    }
};

double counted_cost(std::span<const Value> roots);

// The values, with each step that has a stand-in of this fineness replaced. Empty if none has.
std::vector<Value> with_stand_ins(std::span<const Value> roots, unsigned fineness);

} // namespace bip
