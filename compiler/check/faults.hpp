// Refutations that are slips in the model or its data, not answers about the problem.
#pragma once

#include "compiler/check/certificate.hpp"

namespace bip {

// A scale that is infinite at some index, or data that the likelihood cannot produce. No --force gets past
// these.
Diagnostics faults_in(const Certificate& certificate);

} // namespace bip
