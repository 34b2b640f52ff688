// The sheet of a compound Poisson law.
#pragma once

#include "runtime/fields/plane/plane.hpp"

namespace bip {

// It rises by sizes[k] wherever x ≥ xs[k] and y ≥ ys[k].
Field quadrants(const Domain& domain, const std::array<Value, 2>& corners, const Value& sizes, CellGrid grid,
                Quadrature& quadrature);

struct QuadrantJumps {
    std::array<Value, 2> corners;
    Value sizes;
};

// None unless `quadrants` made the source.
std::optional<QuadrantJumps> jumps_of(const FieldSource& source);

} // namespace bip
