// Computing what a run saves from the states that its chains log.
#pragma once

#include "runtime/program/discrete_model.hpp"

namespace bip {

std::function<std::unique_ptr<Replay>()> replays(const std::shared_ptr<const DiscreteModel>& model);

} // namespace bip
