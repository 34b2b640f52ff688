// Where a posterior's density ends.
#pragma once

#include "runtime/kernels/general/posterior.hpp"

namespace bip {

// Of the noise. The density is 0 or undefined wherever an entry of one is negative: they are the guards, the
// residuals' distances from the ends of their noise, and the arguments of logarithms and roots.
std::vector<Value> clearances_of(const Posterior& posterior);

} // namespace bip
