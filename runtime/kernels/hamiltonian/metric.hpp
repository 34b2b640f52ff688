// The linear map L that turns a standard normal into something shaped like the posterior:
//     L = diag(scales) · (I + Σ (stretch − 1) · direction · directionᵀ),  with orthonormal directions.
// With no directions it is diagonal, and with as many as there are entries it is any dense one. It may act in
// the units of a base, another such map: then the whole is base · L.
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

    // The base has no base of its own, and outlives this.
    void set_base(const Metric& base) { base_ = &base; }

    // out = base · L · momentum
    void velocity(std::span<const double> momentum, std::span<double> out);
    // out = Lᵀ · baseᵀ · gradient
    void force(std::span<const double> gradient, std::span<double> out);
    // Puts a secant into the base's units, given the way travelled along it.
    void to_base(std::span<const double> travelled, std::span<double> step, std::span<double> change);

private:
    struct Room {
        Buffer gathered;
        Buffer shares;
    };

    void apply(std::span<const double> in, std::span<double> out, Room& room) const;
    void apply_transposed(std::span<const double> in, std::span<double> out, Room& room) const;
    void multiply_out();
    void leave_out_untouched();
    void stretch(std::span<double> vector, Room& room) const;

    Ellipsoid ellipsoid_;
    Matrix dense_;                     // L, where that is quicker than its factors
    std::vector<std::size_t> touched_; // the entries that the directions keep; empty if they keep all
    const Metric* base_ = nullptr;
    Room room_;
    Buffer between_;
};

// metric_fit.cpp: the ellipsoid that best turns each row of `steps` into the same row of `changes`, the falls
// of the gradient over those steps. For a normal density, L Lᵀ is its covariance, however the steps were
// chosen. `scales` is the earlier estimate, which is kept where the rows say nothing against it.
Ellipsoid fitted_ellipsoid(Matrix steps, Matrix changes, const Buffer& scales, std::size_t most_directions);

} // namespace bip::hamiltonian
