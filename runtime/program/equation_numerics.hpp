// The numerics of differential equations, and of users' own solvers.
#pragma once

#include "runtime/program/discretiser.hpp"

namespace bip {

std::vector<Numerics> equation_numerics();

} // namespace bip
