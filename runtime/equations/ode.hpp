// Initial value problems, solved with error control. The gradient is that of the steps taken.
#pragma once

#include "runtime/equations/rate_program.hpp"

namespace bip {

struct OdeAccuracy {
    double tolerance;        // relative, of one step
    std::size_t least_steps; // from the start to the furthest time
};

// A row of state for each time. It is NaN at the times that the solution does not reach.
Value ode_solution(RateProgram rate, const Value& initial, const Value& start, const Value& times,
                   OdeAccuracy accuracy);

} // namespace bip
