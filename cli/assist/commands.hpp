// `bip help` and `bip fmt`.
#pragma once

#include "cli/commands.hpp"
#include "cli/flags/parser.hpp"

namespace bip {

Exit help_command(const std::string& topic, const CommandParser& program);
Exit format_command(std::span<const std::filesystem::path> models, bool check_only);

} // namespace bip
