// Refusing a run that the disk cannot hold, before its model is discretised.
#pragma once

#include "compiler/ir/model.hpp"
#include "runtime/run/run.hpp"

namespace bip {

// It counts only the saved entries that the priors' `modes` show. The run itself counts all.
Result<void> check_disk_room(const Model& model, const RunOptions& options);

} // namespace bip
