// `--resume`: which run goes on, and with which flags.
#pragma once

#include "cli/run/commands.hpp"

namespace bip {

// Flags that were not given become those of the earlier run. If there is none, it says so and changes
// nothing.
Result<void> adopt_earlier_run(ModelArguments& model, RunArguments& arguments);

} // namespace bip
