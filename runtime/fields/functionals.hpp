// Linear functionals of a field: for each row, ∫ weight(s) · u(s) ds.
#pragma once

#include "runtime/fields/adaptive.hpp"
#include "runtime/fields/field.hpp"

namespace bip {

struct Functionals {
    std::size_t rows = 0;
    std::size_t degree = 0; // that holds the weight on each segment
    // Where a row's weight is smooth and not 0. What lies outside the domain is ignored.
    std::function<std::vector<Segment>(std::size_t row)> segments;
    TaggedFunction weight;
    bool known = true; // or else the weight depends on unknowns

    Value of(const FieldSource& source) const;
    Value of(const Field& field) const;
};

// Raises a Fault past the limit on the entries of an array.
void require_few_weights(std::size_t count);

// The segments of all rows, cut off at the domain's ends.
struct RowSegments {
    std::vector<Segment> segments;
    std::vector<std::size_t> starts{0}; // of each row, then the end
};

// step_integrals.cpp: for pieces of degree 0, given the weights at each segment's Gauss nodes.
Value integrals_of_steps(const RowSegments& rows, const Value& weights, const MovingPieces& steps);

Functionals cell_averages(const Domain& domain, std::size_t count);
// plane/dispatch.cpp: on any domain.
Value integral(const Field& field);

// Weights sin(rate · (s − origin)), or cos, one row for each.
struct Oscillation {
    double rate = 0;
    bool is_sine = false;
};
Functionals oscillations(const Domain& domain, const std::vector<Oscillation>& rows, double origin);

} // namespace bip
