// Whether the site kernel is the better one for a problem with no lattice. Only counted costs decide.
#pragma once

#include "runtime/kernels/sites/problem.hpp"

namespace bip::sites {

bool beats_collapsed(const Problem& problem);
bool beats_general(const Problem& problem);

} // namespace bip::sites
