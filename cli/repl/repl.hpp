// `bip repl`: the prompt on a terminal, or a script from any other input.
#pragma once

#include "cli/commands.hpp"

namespace bip {

// The model's path may be empty.
Exit repl_command(const ModelArguments& model);

} // namespace bip
