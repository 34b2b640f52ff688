// The parts of a normal linear model that do not change with θ.
#pragma once

#include "runtime/kernels/linear_model.hpp"

#include <optional>

namespace bip::gaussian {

// At every θ, entry members[k] is pattern[k] times entry `leader`, which is the largest in size.
struct Group {
    std::size_t leader = 0;
    std::vector<std::size_t> members;
    std::vector<double> pattern;
};

struct Grouping {
    std::vector<Group> groups; // the largest first
    std::vector<std::size_t> loose;
};

struct Structure {
    LinearModelRef model;
    Grouping scales;
    Grouping weights;              // the reciprocals of the noise scales
    Matrix matrix;                 // see `centred_matrix`; unless the model's matrix varies
    std::vector<double> residuals; // data − offsets, unless the offsets vary
};

// Reads the patterns off the model at draws from the prior. Empty if it is undefined at all of them.
std::optional<Structure> find_structure(const LinearModelRef& model);

// Subtracts its mean from each range of `zero_sums`. This projection P turns free normal latents into
// conditioned ones, so the solvers work on free latents and the matrix A · P.
void centre(std::span<double> latents, const LinearModel& model);
Matrix centred_matrix(Conditioner& conditioner, const LinearModel& model);

} // namespace bip::gaussian
