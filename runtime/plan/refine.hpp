// The test by which a plan refines its meshes, for quantities that are asked for later.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

inline constexpr unsigned most_mesh_levels = 8;

// Whether the finer model moves each saved entry by less than a tenth of its spread over these states.
bool saved_values_agree(const DiscreteModel& coarse, const DiscreteModel& fine, std::vector<Buffer> states);

} // namespace bip
