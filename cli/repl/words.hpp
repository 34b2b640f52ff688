// Reading the words of a command.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bip::repl {

std::string_view trimmed(std::string_view text);

// A comment must follow a blank here, since a file's name may hold a `#`.
std::string without_comments(std::string_view text);

// The parts between the commas that no bracket encloses. A last comma is allowed.
std::vector<std::string> split_at_commas(std::string_view text);

// It may be in double quotes, and may start with `~/`.
std::filesystem::path path_in(std::string_view text);

// Each line made printable, and ended.
std::string printable_lines(std::string_view text);

} // namespace bip::repl
