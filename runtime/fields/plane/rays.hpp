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

// A row for each angle. It is exact for a field that is constant on equal cells.
Value sinogram(const Field& field, const Scanner& scanner, Quadrature& quadrature);

} // namespace bip
