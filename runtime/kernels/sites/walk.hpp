// One round of up to four chains. An iteration is some steps, and a step is three sweeps and moves of θ.
#pragma once

#include "runtime/kernels/sites/member.hpp"

namespace bip::sites {

// In warm-up, it adds to the chains' watch on these sites.
void walk(const Problem& problem, std::span<Lane> group, const Round& round,
          std::span<const std::size_t> watched);

// Between one iteration and the next, of the watched sites that moved, in rising order.
std::vector<double> watched_correlations(std::span<const Carried> states);

} // namespace bip::sites
