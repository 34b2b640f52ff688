#pragma once

#include "runtime/laws/law.hpp"

namespace bip {

// N(0, 2)
LawRef double_normal_law();

// Σ Poisson(n; rate) · N(0, n): a spike at exactly 0, and a slab. Null unless 0 ≤ rate ≤ 10¹².
LawRef poisson_normal_law(double rate);

} // namespace bip
