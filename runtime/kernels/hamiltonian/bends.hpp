// Each coordinate x may be bent into u = x − bend · (√((x − centre)² + width²) − width), whose slope passes
// from 1 + bend to 1 − bend. That evens out a skewed marginal, and straightens a ridge along which a product
// is known.
#pragma once

#include "runtime/operators/matrix.hpp"

#include <optional>

namespace bip::hamiltonian {

struct Bend {
    double bend = 0; // between −1 and 1
    double centre = 0;
    double width = 0;

    // Each moves a place, and turns the gradient of the log density there into that in the other coordinate.
    void apply(double& place, double& gradient) const;
    void undo(double& place, double& gradient) const;
};

// Each thread has its own.
class Bends {
public:
    explicit Bends(std::span<const Bend> bends = {});

    void apply(std::span<double> place) const;
    // The result lasts until the next call.
    std::span<const double> undone(std::span<const double> place);

    // At the last place undone: turns a slope in x into one in u, or does so to the gradient of a log density
    // and returns the logarithm of the Jacobian.
    void pull_slope(std::span<double> slope) const;
    double pull_density(std::span<double> gradient) const;

private:
    std::vector<Bend> bends_; // none if all are straight
    Buffer undone_;
    Buffer slopes_;     // dx/du
    Buffer log_slopes_; // the derivatives of their logarithms
};

// The bends under which the columns are likeliest to be draws of one normal law. None unless they gain more
// than chance would.
std::optional<std::vector<Bend>> fitted_bends(Matrix rows);

} // namespace bip::hamiltonian
