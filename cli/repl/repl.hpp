// `bip repl`: the prompt on a terminal, or a script from any other input.
#pragma once

#include "cli/assist/shell.hpp"
#include "cli/studies/commands.hpp"

namespace bip {

// The flags of a command, for its twin at the prompt.
template <typename Arguments>
struct Flags {
    std::function<Result<Arguments>(const std::string& words, std::uint64_t default_seed)> parse;
    CommandDescription description;
};

struct PromptFlags {
    Flags<RunArguments> run;
    std::map<std::string_view, Flags<StudyArguments>> studies;

    const CommandDescription& description_of(std::string_view command) const {
        return command == "run" ? run.description : studies.at(command).description;
    }
};

// The model's path may be empty.
Exit repl_command(const ModelArguments& model, PromptFlags flags);

} // namespace bip
