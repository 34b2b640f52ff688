// A command and its flags as plain data, for help, completion and the manual page.
#pragma once

#include <string>
#include <vector>

namespace bip {

// A flag, an option, or a positional argument, which has no names.
struct OptionDescription {
    std::vector<std::string> names; // with their dashes
    std::string purpose;
    std::string value; // its placeholder, such as MODEL, DIR, FILE or N; empty for a flag
    std::vector<std::string> choices;
    bool repeats = false;
};

struct CommandDescription {
    std::string name;
    std::string purpose;
    std::vector<OptionDescription> options;
    std::vector<CommandDescription> commands;
};

} // namespace bip
