// `bip repl`: the prompt on a terminal, or a script from any other input.
#pragma once

#include "cli/assist/shell.hpp"
#include "cli/commands.hpp"

namespace bip {

// The flags of `bip run`, for `:run`.
struct RunFlags {
    std::function<Result<RunArguments>(const std::string& words, std::uint64_t default_seed)> parse;
    CommandDescription description;
};

// The model's path may be empty.
Exit repl_command(const ModelArguments& model, RunFlags run_flags);

} // namespace bip
