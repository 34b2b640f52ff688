// The pixels on which fields in the plane, sinograms and large matrices are drawn.
#pragma once

#include "runtime/sketch/drawn_form.hpp"

namespace bip {

struct Field;

// Steps on their own cells, and any other field on at least 96 pixels a side.
DrawnForm drawn_plane(const Field& field);

// None unless this call lays its entries out on a grid, as `radon` and `u(grid(xs, ys))` do.
std::optional<Places> pixels_of_call(Discretiser& discretiser, const Node& node);

// By its indexes; none unless it is a matrix with too many rows and columns to be read entry by entry.
std::optional<Places> pixels_of_matrix(Shape shape);

} // namespace bip
