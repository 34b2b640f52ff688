// The reader of each format. Messages call the file `name`.
#pragma once

#include "compiler/ir/data.hpp"
#include "grammar/diagnostic.hpp"

#include <filesystem>

namespace bip::formats {

// CSV, TSV and whitespace text.
Result<Data> read_text(std::string_view bytes, const std::string& name);

// Stan's JSON.
Result<Data> read_json(std::string_view bytes, const std::string& name);

Result<Data> read_npy(std::string_view bytes, const std::string& name);
Result<Data> read_npz(std::string_view bytes, const std::string& name);
Result<Data> read_matrix_market(std::string_view bytes, const std::string& name);
Result<Data> read_png(std::string_view bytes, const std::string& name);

// The libraries behind these two open the file themselves.
Result<Data> read_matlab(const std::filesystem::path& path, std::string_view bytes, const std::string& name);
Result<Data> read_tiff(const std::filesystem::path& path, std::string_view bytes, const std::string& name);

} // namespace bip::formats
