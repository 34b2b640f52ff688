// Lets smooth latents make up for a change of jumps, as a Brownian increment does for a new jump in its cell.
//
// With the standardised residuals r(jumps) + J z, normal noise and z ~ N(0, I), the mean of z given the jumps
// is −M r(jumps), where M = (I + β JᵀJ)⁻¹ β Jᵀ. Jumps are moved with z + M r(jumps) held. That is a shear, so
// it is exact in any model; in a linear normal one it accepts as if z had been integrated out.
#pragma once

#include "runtime/graph/program.hpp"

namespace bip {

// A copy shares the programs and the matrix.
class Absorber {
public:
    // The residuals are affine in the smooth inputs.
    Absorber(const Value& residuals, const std::vector<Value>& jumps, const std::vector<Value>& smooth,
             const std::vector<Value>& held);

    // The share of steps that can afford it: M is made again whenever the held inputs change it.
    double affordable_share() const { return affordable_share_; }

    // False if there is no M at these held entries.
    bool prepare(std::span<const double> held, double power);
    // smooth += sign · M r(jumps)
    void add(double sign, std::span<const double> jumps, std::span<double> smooth);

private:
    Buffer probe(std::span<const double> held);
    Matrix jacobian();

    Evaluator of_jumps_;
    Evaluator of_smooth_;
    std::size_t data_;
    std::size_t smooth_ = 0;
    double affordable_share_ = 1;
    // What M was made for.
    Buffer probed_;
    double power_ = 0;
    std::shared_ptr<const Matrix> map_;
};

} // namespace bip
