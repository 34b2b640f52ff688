// Data files, by their format.
#pragma once

#include "compiler/ir/data.hpp"
#include "grammar/diagnostic.hpp"

#include <filesystem>

namespace bip {

// The bytes of a file, or why they cannot be had.
Result<std::string> read_bytes(const std::filesystem::path& path);

// Messages call the file `name`. They give its line and column in words, and have no span.
Result<DataFile> read_data(const std::filesystem::path& path, const std::string& name);

} // namespace bip
