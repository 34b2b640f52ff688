// The commands that read runs again: `bip summary` and `bip plot`.
#pragma once

#include "cli/commands.hpp"

namespace bip {

struct PlotArguments {
    std::filesystem::path folder;
    std::vector<std::string> names;
    std::vector<std::string> kinds;
    std::optional<std::filesystem::path> svg; // a file, if it ends in .svg, or else a folder
    std::optional<std::filesystem::path> png; // likewise, for images alone
    std::optional<std::size_t> width;
    bool grey = false;
};

std::vector<std::string> plot_kinds();

Exit summary_command(std::span<const std::filesystem::path> folders);
Exit plot_command(const PlotArguments& arguments);

// A small picture of a run's answer, if standard output is a terminal.
void show_answer(const std::filesystem::path& folder);

} // namespace bip
