// Spectra, integral equations and heat flow in the plane. Points and frequencies are pairs (x, y).
#pragma once

#include "runtime/fields/plane/plane.hpp"

namespace bip {

// The real and the imaginary part for each frequency.
Value plane_spectrum(const Field& field, std::span<const double> frequencies);

// The kernel at many pairs of points, given by their coordinates; a number spreads.
using PointKernel = std::function<Value(const std::array<Value, 2>& x, const std::array<Value, 2>& s)>;
Value plane_fredholm(const Field& field, const PointKernel& kernel, bool is_known,
                     std::span<const double> places, Quadrature& quadrature);

// As `heat_flow`, with a boundary condition for each axis.
std::vector<Field> plane_heat_flow(const Field& initial, std::array<Eigenbasis, 2> kinds,
                                   const Value& durations, Quadrature& quadrature);

} // namespace bip
