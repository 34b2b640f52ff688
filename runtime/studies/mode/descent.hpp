// Minimising a function that is smooth but for bounds on its entries, and kinks where they are 0. Steps keep
// to one orthant, so an entry that stops at a kink or a bound lies exactly there.
#pragma once

#include "runtime/kernels/quasi_newton.hpp"

namespace bip::studies {

struct Edges {
    Buffer lower;
    Buffer upper;
    Buffer kinks; // at 0, the one-sided slopes are the objective's gradient ± this
};

// In multiply-adds.
struct Work {
    double gradient_cost = 1;
    double left = 0;
    std::function<void()> poll; // called now and then
};

struct Rest {
    double value = 0;
    double residual = 0; // the steepest slope downhill along an entry, times the entry if that is above 1
    bool is_settled = false;
};

// Quasi-Newton steps, and Newton's where few enough entries are free, until the residual is within the
// tolerance, nothing more is gained, or no work is left.
Rest settle(Buffer& point, const Objective& objective, const Edges& edges, double tolerance, Work& work);

} // namespace bip::studies
