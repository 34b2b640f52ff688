// Ways to integrate out normal latents, and to draw them, at a given θ.
#pragma once

#include "runtime/kernels/gaussian/structure.hpp"
#include "runtime/kernels/tuned.hpp"

namespace bip::gaussian {

// Counts of arithmetic operations, at the speed of a matrix product.
struct Cost {
    double set_up = 0;
    double evaluation = 0;
    double draw = 0;
};

// An operation outside a matrix product, and a logarithm or a random number, count as so many.
constexpr double plain_operation = 8;
constexpr double special_operation = 60;

// One thread's. Copies share what is large.
class Solver {
public:
    virtual ~Solver() = default;
    virtual std::unique_ptr<Solver> copy() const = 0;

    // The log marginal likelihood, up to a constant. `conditions` came from `conditioner`.
    virtual double condition(Conditioner& conditioner, const Conditions& conditions) = 0;

    // Orders draws of the latents under the last conditions, which must have been possible.
    virtual void order_draws(std::size_t count, Random& random) = 0;
    // Completes all the draws on order at once, one in each row.
    virtual void collect_draws(Matrix& latents, Random& random) = 0;

    virtual Cost cost() const = 0;
    virtual std::string description() const = 0;
};

// Samples θ on the solver's marginal likelihood, and has it draw the latents.
KernelOrReason marginal_kernel(const LinearModelRef& model, std::unique_ptr<Solver> solver);

// Diagonalises the largest group of latents once. It needs a fixed matrix, and noise scales in one group.
std::optional<Cost> spectral_cost(const Structure& structure);
std::unique_ptr<Solver> spectral_solver(Structure structure);

// Factorises a matrix at each θ. It serves any model.
Cost dense_cost(const Structure& structure);
std::unique_ptr<Solver> dense_solver(Structure structure);

} // namespace bip::gaussian
