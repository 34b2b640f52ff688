// Up to four chains during one round. An iteration sweeps forwards, moves θ, sweeps backwards and draws the
// path. That is reversible under the approximate posterior, and is accepted with the ratio of exact to
// approximate.
#pragma once

#include "runtime/kernels/banded/carried.hpp"

namespace bip::banded {

void walk(const Problem& problem, std::span<Lane> group, const Round& round);

} // namespace bip::banded
