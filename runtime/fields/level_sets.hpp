// Where an unknown continuous field is above 0. Integrals see the share of each cell in which the field's
// linear interpolant is so. That is accurate to second order, and samples of the step only to first.
// The code, for a line too, is in plane/level_sets.cpp.
#pragma once

#include "runtime/fields/field.hpp"

namespace bip {

// Takes the place of `indicator`, the function of the operands point by point, if that is such a set.
Field as_level_set(Field indicator, std::string_view function, std::span<const Field> operands,
                   Quadrature& quadrature);

// Whether one of its terms is a level set on a line. Its pieces are then constant, though it is not.
bool has_level_set(const Field& field);

// Whether the vertex takes such shares. They have no adjoint: their slope has no bound where a part of the
// set is born, and slices sample them far better than paths do.
bool takes_shares(const Vertex& vertex);

} // namespace bip
