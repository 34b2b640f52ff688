// Kernels whose iterations can be so costly that a run must be capped by its work.
#pragma once

#include "runtime/kernels/kernel.hpp"

namespace bip {

class CostedKernel : public Kernel {
public:
    // Of one iteration of a chain after warm-up, roughly, as Operator::cost counts it.
    virtual double iteration_cost(const Chain& chain) const = 0;
};

KernelRef with_cost(KernelRef kernel, double iteration_cost);

} // namespace bip
