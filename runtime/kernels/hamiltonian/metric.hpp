// The linear map L that turns a standard normal into something shaped like the posterior:
//     L = diag(scales) · (I + Σ (stretch − 1) · direction · directionᵀ),  with orthonormal directions.
// With no directions it is diagonal, and with as many as there are entries it is any dense one.
#pragma once

#include "runtime/operators/matrix.hpp"

namespace bip::hamiltonian {

struct Ellipsoid {
    Buffer scales;
    Buffer stretches;
    Matrix directions; // a row for each stretch
};

// Each thread has its own.
class Metric {
public:
    explicit Metric(Ellipsoid ellipsoid);

    // out = L · momentum
    void velocity(std::span<const double> momentum, std::span<double> out);
    // out = Lᵀ · gradient
    void force(std::span<const double> gradient, std::span<double> out);

private:
    void multiply_out();
    void leave_out_untouched();
    void stretch(std::span<double> vector);

    Ellipsoid ellipsoid_;
    Matrix dense_;                     // L, where that is quicker than its factors
    std::vector<std::size_t> touched_; // the entries that the directions keep; empty if they keep all
    Buffer gathered_;
    Buffer shares_;
};

// metric_fit.cpp: the ellipsoid that best turns each row of `steps` into the same row of `changes`, the falls
// of the gradient over those steps. For a normal density, L Lᵀ is its covariance, however the steps were
// chosen. `scales` is the earlier estimate, which is kept where the rows say nothing against it.
Ellipsoid fitted_ellipsoid(Matrix steps, Matrix changes, const Buffer& scales, std::size_t most_directions);

} // namespace bip::hamiltonian
