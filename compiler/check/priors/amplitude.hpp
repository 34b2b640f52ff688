// A bound on the late scales of a series.
#pragma once

#include "compiler/check/priors/series.hpp"

namespace bip::checking {

// Of |scale| at every index from `first` on. It also serves where a rising factor meets a falling one.
Real scale_bound_from(Analysis& analysis, const Series& series, const Real& first);

} // namespace bip::checking
