// X-ray transforms: line integrals, averaged over each bin of a detector.
#pragma once

#include "runtime/fields/plane/plane.hpp"

namespace bip {

// Places are measured from the domain's centre.
struct Scanner {
    Buffer angles;
    std::size_t bins = 0;
    double extent = 0;
    double offset = 0;
    std::optional<double> source; // its distance; none for parallel beams
    double detector = 0;          // its distance, on the other side
};

// The shadow of a rectangle in parallel beams, scaled to a height of 1.
struct Trapezoid {
    double ramp;   // the shorter of the shadows of its two sides
    double length; // the longer
    double bend;

    Trapezoid(double shorter, double longer)
        : ramp(shorter), length(longer), bend(ramp > 0 ? 0.5 / ramp : 0) {}

    // From its start.
    double area_to(double place) const {
        const auto within = [](double value, double most) { return std::min(std::max(value, 0.0), most); };
        const double rise = within(place, ramp);
        const double fall = within(place - length, ramp);
        return (rise - fall) * (rise + fall) * bend + within(place - ramp, length - ramp) + fall;
    }
};

// A row for each angle. It is exact for a field that is constant on equal cells.
Value sinogram(const Field& field, const Scanner& scanner, Quadrature& quadrature);

// quadrant_rays.cpp: the same for parallel beams through a field of `quadrants`, for which it is exact.
Value quadrant_sinogram(const Domain& domain, const std::array<Value, 2>& corners, const Value& sizes,
                        const Scanner& scanner);

} // namespace bip
