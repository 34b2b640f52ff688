// Exact draws of a path whose steps and noises are all normal.
#pragma once

#include "runtime/kernels/gaussian/solver.hpp"
#include "runtime/kernels/markov/path.hpp"

namespace bip::markov {

std::unique_ptr<gaussian::Solver> kalman_solver(Path path);

} // namespace bip::markov
