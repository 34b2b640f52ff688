// Writing over a user's own file.
#pragma once

#include "grammar/diagnostic.hpp"

#include <filesystem>

namespace bip {

// The file gets the whole text or keeps its old one, and keeps its owner, permissions and links. It is made
// if it is missing; a read-only file is refused.
Result<void> replace_file(const std::filesystem::path& path, std::string_view text);

} // namespace bip
