// The likelihood of θ with the path and its variances integrated out, by a filter on a grid. It is
// approximate, so it serves only to choose starts.
#pragma once

#include "runtime/kernels/markov/path.hpp"

namespace bip::markov {

// Its logarithm, over the paths that stay near the range of `positions`.
double log_likelihood_on_grid(const Path& path, const Terms& terms, std::span<const double> positions,
                              std::size_t cells);

} // namespace bip::markov
