// Completion in the shell. Its script only asks `bip --complete WORD…`, so it never goes stale.
#pragma once

#include "cli/flags/description.hpp"

#include <span>

namespace bip {

// For bash, zsh or fish.
std::string_view completion_script(std::string_view shell);

// The answer for the last of the words after `bip`. Its first line is `models`, `files` or `folders`, which
// the shell lists itself, or `words`: then each other line has a word, a tab and what the word is for.
std::string shell_candidates(const CommandDescription& program, std::span<const std::string> words);

} // namespace bip
