// `bip help` and `bip fmt`.
#pragma once

#include "cli/commands.hpp"

namespace bip {

struct ToolArguments {
    std::vector<std::string> models;
    bool check = false;
    std::string topic;
    std::string shell;
};

// The usage of each command, and under "" that of the program.
using CommandManual = std::map<std::string, std::string>;

Exit help_command(const std::string& topic, const CommandManual& commands);
Exit format_command(std::span<const std::string> models, bool check_only);

} // namespace bip
