// Integrals of a step function whose breaks move, where all the rows' antiderivatives are smooth on one mesh.
// A break then takes one small dense product, on vector instructions.
#pragma once

#include "runtime/fields/functionals.hpp"
#include "runtime/fields/moving.hpp"

namespace bip {

// Each row's weight, integrated from the domain's left end to the point.
using RowAntiderivatives = std::function<Buffer(double point)>;

// Null if no mesh of a moderate size holds them.
Value integrals_on_shared_mesh(const RowSegments& rows, const RowAntiderivatives& exact,
                               const MovingPieces& steps);

} // namespace bip
