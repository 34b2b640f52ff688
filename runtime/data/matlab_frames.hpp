// The outer frames of a level 5 MAT-file. matio reads one that is cut short or fails its checksum as if
// whole.
#pragma once

#include "grammar/diagnostic.hpp"

namespace bip::formats {

// Refuses such a file, and one that unpacks to too much. Files of other levels pass.
Result<void> check_matlab_frames(std::string_view bytes, const std::string& name);

} // namespace bip::formats
