// Completion in the shell. Its script only asks `bip --complete WORD…`, so it never goes stale.
#pragma once

#include <span>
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

// For bash, zsh or fish.
std::string_view completion_script(std::string_view shell);

// The answer for the last of the words after `bip`. Its first line is `models`, `files` or `folders`, which
// the shell lists itself, or `words`: then each other line has a word, a tab and what the word is for.
std::string shell_candidates(const CommandDescription& program, std::span<const std::string> words);

} // namespace bip
